#include <tenure/exports/perfetto.h>

#include <tenure/analysis/scene.h>

#include <boost/json/serialize.hpp>

#include <format>

namespace tenure {
namespace {

class PerfettoWriter {
public:
    PerfettoWriter(const Trace& trace, std::size_t number, Time offset, const Sink& sink)
        : m_trace(trace), m_number(number), m_offset(offset), m_sink(sink) {}

    void write(Progress& progress) {
        const auto& history = m_trace.history;
        name("process_name", 0, formatProcess(m_trace.process));
        name("thread_name", kStepsThread, "Steps");
        // Perfetto slows down beyond a few million samples, so a long history gives each stretch's peak and end.
        constexpr std::uint64_t kMostSamples = 500'000;
        if (history.last() - history.first() > kMostSamples)
            m_stretch = (m_trace.now - history.firstTime()) / static_cast<Time>(kMostSamples / 2);
        m_moment = history.empty() ? static_cast<const Moment&>(m_trace) : history.seek(m_trace.firstMoment());

        for (const auto& [id, device] : m_moment.state.rows(Kind::Device)) noteMemory(m_moment.now, id);
        m_references = Scene(m_trace, m_moment).references();
        history.read(m_moment.events, history.last(), [&](std::uint64_t before, std::span<const Event> events) {
            progress.report(before - history.first(), history.last() - history.first());
            for (const auto& event : events) note(event, m_moment.fold(event));
            return true;
        });
        for (auto& [label, counter] : m_counters) flush(label, counter);
        endStep(m_trace.now);
        for (const auto& [id, open] : m_moment.state.rows(Kind::Span)) annotation(open, m_trace.now);
    }

private:
    static constexpr std::uint64_t kStepsThread = 1;

    struct Sample {
        Time time = 0;
        std::uint64_t value = 0;
    };
    struct Counter {
        std::optional<Sample> peak;
        Sample last;
        Time began = 0;
    };

    static std::string quoted(std::string_view text) { return boost::json::serialize(boost::json::string_view(text)); }
    static std::string microseconds(Time time) { return std::format("{}.{:03}", time / 1000, time % 1000); }

    void emit(char phase, std::string_view quotedName, Time time, std::uint64_t thread, std::string_view rest) {
        const bool isFirst = m_number == 1 && !std::exchange(m_begun, true);
        m_sink(std::format(R"({}{{"ph":"{}","name":{},"ts":{},"pid":{},"tid":{},{}}})", isFirst ? "\n" : ",\n", phase,
                           quotedName, microseconds(time + m_offset), m_number, thread, rest));
    }
    void name(std::string_view what, std::uint64_t thread, std::string_view text) {
        emit('M', quoted(what), 0, thread, R"("args":{"name":)" + quoted(text) + "}");
    }
    void slice(std::string_view text, std::uint64_t thread, Time from, Time to) {
        from = std::clamp<Time>(from, 0, to);
        emit('X', quoted(text), from, thread, "\"dur\":" + microseconds(to - from));
    }
    void endStep(Time time) {
        if (m_step) slice(std::format("Step {}", m_step->amount), kStepsThread, m_step->since, time);
    }
    void annotation(const Row& span, Time end) {
        const auto [thread, isNew] = m_threads.try_emplace(span.target, kStepsThread + 1 + m_threads.size());
        if (isNew) name("thread_name", thread->second, "Annotations");
        slice(m_trace.texts[span.label], thread->second, span.since, end);
    }

    void flush(const std::string& label, Counter& counter) {
        const auto sample = [&](Sample one) {
            emit('C', label, one.time, 0, std::format(R"("args":{{"value":{}}})", one.value));
        };
        if (counter.peak) sample(*counter.peak);
        if (counter.peak && counter.last.value != counter.peak->value) sample(counter.last);
        counter.peak.reset();
    }
    void count(const std::string& what, Time time, std::uint64_t value) {
        const auto [place, isNew] = m_counters.try_emplace(quoted(what));
        auto& counter = place->second;
        if (!isNew && counter.last.value == value) return;
        if (time - counter.began >= m_stretch) flush(place->first, counter);
        if (!counter.peak) counter.began = time;
        counter.last = {time, value};
        if (!counter.peak || value > counter.peak->value) counter.peak = counter.last;
    }
    [[nodiscard]] std::string deviceName(Id device) const {
        const auto* row = m_moment.state.find(Kind::Device, device);
        return row != nullptr ? Scene::keyOf(*row).text() : "unknown device";
    }
    void noteMemory(Time time, Id device) {
        const auto& usage = m_moment.state.usage(device);
        count(deviceName(device) + " bytes in use", time, usage.live.bytes);
        if (m_moment.observedOn(device).peakReservedBytes > 0)
            count(deviceName(device) + " bytes reserved", time, usage.reservedBytes);
    }

    void note(const Event& event, const Row& before) {
        const bool dropped = event.op == Op::Drop;
        const auto& row = dropped ? before : event.row;
        if (row.kind == Kind::Block || row.kind == Kind::Segment) {
            noteMemory(event.time, m_moment.state.deviceOf(row));
        } else if (row.kind == Kind::Hold && row.is(Role::KernelReference)) {
            count("kernel references", event.time, m_references += (dropped ? 0 : row.amount) - before.amount);
        } else if (row.kind == Kind::Counter && row.is(Metric::ResidentBytes)) {
            count("bytes resident outside tensors", event.time, row.amount);
        } else if (row.kind == Kind::Counter && (row.is(Metric::Lookups) || row.is(Metric::Misses))) {
            if (const auto* cache = m_moment.state.find(Kind::Cache, row.parent))
                count(std::string(m_trace.texts[cache->label]) + (row.is(Metric::Lookups) ? " lookups" : " misses"),
                      event.time, row.amount);
        } else if (row.kind == Kind::Span && dropped) {
            annotation(row, event.time);
        } else if (row.kind == Kind::Step) {
            endStep(event.time);
            m_step = row;
        } else if (row.kind == Kind::OutOfMemory) {
            emit('i', quoted("Out of memory"), event.time, kStepsThread,
                 std::format(R"("s":"p","args":{{"bytes":{}}})", row.amount));
        }
    }

    const Trace& m_trace;
    std::size_t m_number;
    Time m_offset;
    const Sink& m_sink;
    Moment m_moment;
    Time m_stretch = 0;
    std::optional<Row> m_step;
    std::uint64_t m_references = 0;
    bool m_begun = false;
    std::map<std::string, Counter> m_counters;
    HashMap<Id, std::uint64_t> m_threads;
};

} // namespace

void writePerfetto(const Traces& traces, const Sink& sink, Progress& progress) {
    auto earliest = std::numeric_limits<std::int64_t>::max();
    for (const auto& trace : traces) earliest = std::min(earliest, trace->process.startedUnixNanoseconds);
    sink(R"({"displayTimeUnit":"ns","traceEvents":[)");

    for (std::size_t index = 0; index < traces.size(); ++index) {
        progress.part(index, traces.size());
        const auto offset =
            std::min(traces[index]->process.startedUnixNanoseconds - earliest, EventColumns::kLatestTime);
        PerfettoWriter(*traces[index], index + 1, offset, sink).write(progress);
    }
    sink("\n]}\n");
}

} // namespace tenure
