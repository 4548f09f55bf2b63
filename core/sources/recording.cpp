#include <tenure/sources/recording.h>

#include <boost/endian/conversion.hpp>

#include <format>

namespace tenure {
namespace {

constexpr std::size_t kMostRecordTextBytes = 4 << 20;

std::string wordOf(std::uint32_t number) {
    std::string bytes(sizeof number, '\0');
    boost::endian::store_little_u32(reinterpret_cast<unsigned char*>(bytes.data()), number);
    return bytes;
}

std::optional<std::uint32_t> readWord(InputFile& file) {
    std::array<char, 4> bytes{};
    if (file.read(bytes) < bytes.size()) return std::nullopt;
    return boost::endian::load_little_u32(reinterpret_cast<const unsigned char*>(bytes.data()));
}

std::string encodeHeading(const Batch& batch) {
    std::string bytes;
    for (const std::uint64_t number :
         {batch.process, static_cast<std::uint64_t>(batch.now), batch.writtenEvents, batch.untrackedRows,
          std::uint64_t{variantOf(batch.liveness)}, batch.texts.size()})
        putNumber(bytes, number);
    for (const auto& text : batch.texts) putText(bytes, text);
    std::string introduction;
    if (const auto& process = batch.introduction) {
        putText(introduction, process->name);
        putText(introduction, process->host);
        putNumber(introduction, static_cast<std::uint64_t>(process->pid));
        putNumber(introduction, static_cast<std::uint64_t>(process->startedUnixNanoseconds));
        putNumber(introduction, variantOf(process->origin));
        if (process->rank) putNumber(introduction, *process->rank);
    }
    putText(bytes, introduction);
    return bytes;
}

void decodeHeading(std::string_view bytes, Batch& batch) {
    ByteReader reader(bytes);
    const auto upTo = [](std::uint64_t number, auto most) {
        if (number > static_cast<std::uint64_t>(most)) throw Undecodable{"a record holds an impossible value"};
        return static_cast<decltype(most)>(number);
    };
    batch.process = reader.number();
    batch.now = upTo(reader.number(), EventColumns::kLatestTime);
    batch.writtenEvents = reader.number();
    batch.untrackedRows = reader.number();
    batch.liveness = upTo(reader.number(), Liveness::Died);
    batch.texts.resize(upTo(reader.number(), EventColumns::kMostEvents));
    for (auto& text : batch.texts) text = reader.text();
    batch.introduction.reset();
    if (const auto introduction = reader.text(); !introduction.empty()) {
        ByteReader fields(introduction);
        constexpr auto kLargest = std::numeric_limits<std::int64_t>::max();
        batch.introduction = {std::string(fields.text()), std::string(fields.text()), upTo(fields.number(), kLargest),
                              upTo(fields.number(), kLargest), upTo(fields.number(), Origin::UntimedTorchSnapshot)};
        if (!fields.isDone()) batch.introduction->rank = upTo(fields.number(), ~std::uint32_t{0});
    }
}

} // namespace

void decodeRecord(std::string_view packed, Batch& batch) {
    decodeHeading(EventColumns::unpack(packed, batch.events), batch);
}

RecordingWriter::RecordingWriter(std::function<void(std::string_view)> sink) : m_sink(std::move(sink)) {
    pour(std::string(kRecordingMagic) + wordOf(kRecordingVersion));
}

void RecordingWriter::pour(std::string_view bytes) {
    m_sizeBytes += bytes.size();
    m_sink(bytes);
}

void RecordingWriter::write(Pending& pending) {
    const auto packed = pending.columns.pack(encodeHeading(pending.batch));
    pour(wordOf(static_cast<std::uint32_t>(packed.size())) + packed);
    pending.batch.introduction.reset();
    pending.batch.texts.clear();
    pending.textBytes = 0;
    pending.columns.clear();
}

void RecordingWriter::add(const Batch& batch) {
    auto& pending = m_pending[batch.process];
    auto& heading = pending.batch;
    heading.process = batch.process;
    heading.now =
        batch.events.empty() ? batch.now : batch.events.front().time; // For records that the texts alone fill.
    if (batch.introduction) heading.introduction = batch.introduction;
    for (const auto& text : batch.texts) {
        heading.texts.push_back(text);
        pending.textBytes += text.size();
        if (pending.textBytes >= kMostRecordTextBytes || heading.texts.size() == EventColumns::kMostEvents)
            write(pending);
    }
    for (const auto& event : batch.events) {
        pending.columns.append(event);
        if (pending.columns.size() < EventColumns::kMostEvents) continue;
        heading.now = event.time;
        write(pending);
    }
    m_events += batch.events.size();
    heading.now = batch.now;
    heading.writtenEvents = batch.writtenEvents;
    heading.untrackedRows = batch.untrackedRows;
    heading.liveness = batch.liveness;
}

void RecordingWriter::add(const Trace& trace, std::size_t process, Progress& progress) {
    const auto& history = trace.history;
    Batch batch{.process = process,
                .introduction = trace.process,
                .now = history.firstTime(),
                .untrackedRows = trace.untrackedRows};
    for (Ref ref = kUnrecordedText + 1; ref < trace.texts.size(); ++ref) batch.texts.emplace_back(trace.texts[ref]);
    const auto append = [&](Op op, const Row& row) { batch.events.push_back({batch.now, op, row}); };
    if (history.first() > 0) {
        append(Op::Mark, {.since = batch.now, .kind = Kind::Gap});
        const auto start = history.seek(history.first());
        for (const auto& table : start.state.tables()) {
            for (const auto& [id, row] : table) append(Op::Put, row);
        }
    }
    add(batch);
    batch.introduction.reset();
    batch.texts.clear();
    history.read(history.first(), history.last(), [&](std::uint64_t before, std::span<const Event> events) {
        progress.report(before - history.first(), history.last() - history.first());
        batch.events.assign(events.begin(), events.end());
        batch.now = events.back().time;
        add(batch);
        return true;
    });

    batch.events.clear();
    batch.now = trace.now;
    for (const auto& warning : trace.warnings) {
        const auto ref = static_cast<Ref>(trace.texts.size() + batch.texts.size());
        batch.texts.push_back(warning);
        append(Op::Put, {.id = (Id{1} << 62) + ref, .label = ref, .kind = Kind::Note});
    }
    batch.writtenEvents = trace.writtenEvents;
    batch.liveness = trace.liveness;
    add(batch);
    flush();
}

void RecordingWriter::flush() {
    for (auto& [process, pending] : m_pending) write(pending);
    m_pending.clear();
}

void RecordingWriter::finish() {
    flush();
    pour(wordOf(kEndOfRecording));
}

void writeRecording(const Traces& traces, const std::function<void(std::string_view)>& sink, Progress& progress) {
    RecordingWriter writer(sink);

    for (std::size_t number = 0; number < traces.size(); ++number) {
        progress.part(number, traces.size());
        writer.add(*traces[number], number, progress);
    }
    writer.finish();
}

Result<std::string> readRecording(InputFile& file, const std::function<void(const Batch&)>& take) {
    std::string packed(kRecordingMagic.size(), '\0');
    file.read(packed);
    const auto version = readWord(file);
    if (version && *version != kRecordingVersion)
        return file.refuse(std::format("is a recording of version {}, and this Tenure reads up to version {}", *version,
                                       kRecordingVersion));

    constexpr std::uint64_t kHarmlessEvents = 1 << 22;
    constexpr std::uint64_t kMostEventsInAByte = 100;
    std::uint64_t events = 0;
    Batch batch;
    for (bool any = false;; any = true) {
        const auto start = file.position();
        std::string fault = "is cut short";
        try {
            const auto size = readWord(file);
            if (size == kEndOfRecording && any) return std::string();
            if (size == kEndOfRecording) return file.refuse("is a recording of a command that reported nothing");
            if (size > kMostRecordBytes) throw Undecodable{"a record has an impossible size"};
            packed.resize(size.value_or(0));
            if (size && file.read(packed) == packed.size()) {
                decodeRecord(packed, batch);
                events += batch.events.size();
                if (events > kHarmlessEvents && events / kMostEventsInAByte > file.position())
                    throw Undecodable{"it has more events than a real run could pack"};
                take(batch);
                continue;
            }
        } catch (const Undecodable& undecodable) {
            fault = std::format("is damaged at byte {}, where {}", start, undecodable.what);
        }
        if (!any) return file.refuse("is a recording that " + fault + ", with no whole record before that");
        return "The recording " + fault + ". It is shown up to there.";
    }
}

} // namespace tenure
