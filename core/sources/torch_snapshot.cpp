#include <tenure/sources/torch_snapshot.h>

#include <tenure/sources/torch_device.h>

#include <format>

namespace tenure::torch {
namespace {

/// Plays the devices' events and the annotations in the order of their times, and finds the steps.
class Player {
public:
    Player(const pickle::Document& document, Trace& trace, Progress& progress)
        : m_importer(document, trace), m_document(document), m_trace(trace), m_progress(progress) {}

    void play() {
        const auto root = m_document.root();
        readDevices(root);
        m_importer.mark({.kind = Kind::Gap});
        putSettings(m_document.get(root, "allocator_settings"));
        for (auto& [index, device] : m_devices) {
            device.begin(m_progress);
            const auto* first = device.next();
            if (first != nullptr && !first->microseconds) m_trace.process.origin = Origin::UntimedTorchSnapshot;
            if (first != nullptr) m_start = std::min(m_start, first->microseconds.value_or(m_start));
        }
        if (m_eventCount == 0) m_trace.process.origin = Origin::UntimedTorchSnapshot;
        if (m_trace.process.hasTimes()) {
            m_trace.process.startedUnixNanoseconds = timeOf(m_start, 0);
            readAnnotations(m_document.get(root, "external_annotations"));
        }
        playEvents();
        annotateUntil(EventColumns::kLatestTime);
        for (auto& [index, device] : m_devices) device.end();
        m_trace.writtenEvents = m_eventCount;
    }

private:
    struct Annotation {
        Time time;
        Ref name;
        bool starts;
        bool marksStep;
    };

    Device& deviceAt(std::uint64_t index) {
        constexpr std::uint64_t kMostDevices = 256;
        if (index >= kMostDevices)
            throw NotASnapshot{std::format("has a device {}, and Tenure reads up to {}", index, kMostDevices)};
        return m_devices.try_emplace(index, m_importer, index).first->second;
    }

    void readDevices(pickle::Value root) {
        using Type = pickle::Value::Type;
        const auto segments = root.type() == Type::List ? root : m_document.get(root, "segments");
        const auto all = m_importer.itemsOnce(segments);
        if (segments.type() != Type::List ||
            (segments == root && !all.empty() && !m_document.get(all.front(), "total_size")))
            throw NotASnapshot{"is a pickle of plain data, but not a PyTorch memory snapshot: it has no segments"};
        for (const auto segment : all)
            deviceAt(m_document.integer(m_document.get(segment, "device"))).addSegment(segment);
        const auto traces = m_document.items(m_document.get(root, "device_traces"));
        for (std::size_t index = 0; index < traces.size(); ++index) {
            const auto events = m_importer.itemsOnce(traces[index]);
            if (!events.empty()) deviceAt(index).setEvents(events);
            m_eventCount += events.size();
        }
    }

    void putSettings(pickle::Value settings) {
        const auto keys = m_document.keys(settings);
        for (std::size_t index = 0; index < keys.size(); ++index) {
            const auto value = m_document.spelt(m_document.items(settings)[index]);
            if (value.empty()) continue;
            m_importer.put({.label = m_importer.intern(m_document.text(keys[index])),
                            .detail = m_importer.intern(value),
                            .kind = Kind::Note,
                            .variant = variantOf(Topic::Setting)});
        }
    }

    [[nodiscard]] static Time timeOf(std::uint64_t microseconds, std::uint64_t start) {
        return static_cast<Time>(std::min<std::uint64_t>(microseconds - std::min(microseconds, start),
                                                         (EventColumns::kLatestTime / 1000) - 1) *
                                 1000);
    }
    /// The state before the first event has time zero to itself.
    [[nodiscard]] Time timeOf(std::uint64_t microseconds) const { return timeOf(microseconds, m_start) + 1000; }

    void readAnnotations(pickle::Value annotations) {
        pickle::Fields<3> fields(m_document, {"name", "stage", "time_us"});
        HashMap<Ref, std::size_t> openBefore;
        for (const auto entry : m_importer.itemsOnce(annotations)) {
            const auto [name, stage, time] = fields(entry);
            const auto microseconds = m_document.integer(time);
            const auto text = m_document.text(name).substr(0, 400);
            const bool starts = m_document.text(stage) == "START";
            const Annotation annotation{timeOf(microseconds), m_importer.intern(text), starts,
                                        !starts && text.starts_with("Optimizer.step#")};
            // Annotations outlive the events in PyTorch's ring. Of the older ones, only those still open matter.
            if (microseconds < m_start) {
                auto& open = openBefore[annotation.name];
                open = starts ? open + 1 : open - std::min<std::size_t>(open, 1);
                continue;
            }
            m_annotations.push_back(annotation);
            m_stepsAreAnnotated |= annotation.marksStep;
        }
        for (const auto& [name, count] : openBefore)
            m_annotations.insert(m_annotations.end(), count, {0, name, true, false});
        std::ranges::stable_sort(m_annotations, {}, &Annotation::time);
    }

    void annotateUntil(Time time) {
        for (; m_annotated < m_annotations.size() && m_annotations[m_annotated].time <= time; ++m_annotated) {
            const auto& annotation = m_annotations[m_annotated];
            m_trace.now = std::max(m_trace.now, annotation.time);
            auto& open = m_openSpans[annotation.name];
            if (annotation.starts) {
                open.push_back(m_importer.put({.label = annotation.name, .kind = Kind::Span}));
            } else if (!open.empty()) {
                m_importer.drop(Kind::Span, open.back());
                open.pop_back();
            }
            if (annotation.marksStep) m_importer.mark({.amount = ++m_steps, .kind = Kind::Step});
        }
    }

    void playEvents() {
        const bool timed = m_trace.process.hasTimes();
        const auto placeOf = [&](const Device* device) {
            return timed ? device->next()->microseconds.value_or(0) : device->done();
        };
        std::vector<Device*> playing;
        for (auto& [index, device] : m_devices) {
            if (device.next() != nullptr) playing.push_back(&device);
        }
        const auto* leader = playing.empty() ? nullptr : playing.front();
        bool optimising = false;
        for (std::uint64_t played = 0; !playing.empty(); ++played) {
            if (played % 65536 == 0) m_progress.report(played, m_eventCount);
            const auto device = std::ranges::min_element(playing, {}, placeOf);
            const auto time = timed ? timeOf(placeOf(*device)) : static_cast<Time>(played + 1) * kUntimedEvent;
            annotateUntil(time);
            m_trace.now = std::max(m_trace.now, time);
            // With no annotation to say so, a step ends where the optimizer's allocations give way to a forward pass.
            if (const auto category = (*device)->advance(); *device == leader && !m_stepsAreAnnotated) {
                if (category == Category::Optimizer) optimising = true;
                if (category == Category::Activations && std::exchange(optimising, false))
                    m_importer.mark({.amount = ++m_steps, .kind = Kind::Step});
            }
            if ((*device)->next() == nullptr) playing.erase(device);
        }
    }

    Importer m_importer;
    const pickle::Document& m_document;
    Trace& m_trace;
    Progress& m_progress;
    std::map<std::uint64_t, Device> m_devices;
    std::uint64_t m_eventCount = 0;
    std::uint64_t m_start = ~std::uint64_t{0}; ///< The first event's microsecond.
    std::vector<Annotation> m_annotations;
    std::size_t m_annotated = 0;
    HashMap<Ref, std::vector<Id>> m_openSpans;
    bool m_stepsAreAnnotated = false;
    std::uint64_t m_steps = 0;
};

} // namespace
} // namespace tenure::torch

tenure::Result<tenure::Trace> tenure::readTorchSnapshot(InputFile& file) {
    file.progress().stage(0, 0.6);
    TENURE_TRY(document, pickle::Document::read(file));
    file.progress().stage(0.6, 1);
    Trace trace;
    trace.process = {.name = validUtf8(file.path().filename().string()), .origin = Origin::TorchSnapshot};
    try {
        torch::Player(document, trace, file.progress()).play();
    } catch (const torch::NotASnapshot& refusal) {
        return file.refuse(refusal.why);
    }
    return trace;
}
