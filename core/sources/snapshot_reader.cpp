#include <tenure/sources/snapshot_reader.h>

#include <tenure/sources/json_file.h>
#include <tenure/trace/diagnosis_json.h>
#include <tenure/trace/snapshot_schema.h>

#include <boost/json.hpp>

#include <algorithm>
#include <format>

namespace tenure {
namespace {

namespace json = boost::json;

struct Damaged {
    std::string what;
};

/// Turns a parsed snapshot into a trace, and throws Damaged at the first thing that does not fit.
class SnapshotDecoder {
public:
    explicit SnapshotDecoder(std::int64_t version) : m_version(version) {}

    Trace decode(const json::value& root) {
        const auto& process = member(root, "process");
        m_trace.snapshotName = text(member(root, "name"));
        if (m_trace.snapshotName.empty()) complain("is empty");
        m_trace.process = {std::string(text(member(process, "name"))),
                           member(process, "host").is_null() ? "" : std::string(text(member(process, "host"))),
                           zeroIfNull(member(process, "pid")), zeroIfNull(member(process, "started_unix_ns"))};
        if (m_version >= 2) {
            m_trace.process.origin = static_cast<Origin>(choice(member(process, "origin"), kOriginKeys));
            if (const auto* rank = process.get_object().if_contains("rank"); rank != nullptr && !rank->is_null())
                m_trace.process.rank = static_cast<std::uint32_t>(number(*rank));
            for (const auto& warning : list(member(root, "warnings"))) m_trace.warn(text(warning));
        }
        m_trace.liveness = static_cast<Liveness>(choice(member(process, "state"), snapshot::kLivenessNames));
        m_trace.watchedFrom = time(member(root, "watched_from_ns"));
        m_trace.now = time(member(root, "time_ns"));
        if (m_trace.watchedFrom > m_trace.now) complain("is before \"watched_from_ns\"");
        m_trace.writtenEvents = number(member(root, "written_events"));
        m_trace.untrackedRows = number(member(root, "untracked_objects"));
        const auto& objects = member(root, "objects");
        for (const auto& table : snapshot::stateTables()) {
            if (table.firstVersion > m_version) continue;
            if (table.kind == Kind::Block)
                m_trace.state.reserve(table.kind, list(member(member(objects, table.name), "rows")).size());
            readTable(objects, table, [&](const Row& row) {
                if (row.id == 0 || m_trace.state.put(row).id != 0) complain("has a row whose id is zero or repeated");
            });
        }
        readTimeline(member(root, "timeline"));
        readJournal(member(root, "journal"));
        if (m_version >= 2) readDiagnosis(member(root, "diagnosis"));
        return std::move(m_trace);
    }

private:
    [[noreturn]] void complain(std::string_view what) const { throw Damaged{std::format("\"{}\" {}", m_place, what)}; }

    const json::value& member(const json::value& object, std::string_view key) {
        const auto* found = object.is_object() ? object.get_object().if_contains(key) : nullptr;
        m_place = key;
        if (found == nullptr) complain("is missing");
        return *found;
    }
    [[nodiscard]] const json::array& list(const json::value& value, std::optional<std::size_t> size = {}) const {
        if (!value.is_array()) complain("should be a list");
        if (size && value.get_array().size() != size) complain("has a row of the wrong length");
        return value.get_array();
    }
    [[nodiscard]] std::string_view text(const json::value& value) const {
        if (!value.is_string()) complain("should hold text");
        return value.get_string();
    }
    [[nodiscard]] std::uint64_t number(const json::value& value) const {
        json::error_code error;
        const auto whole = value.to_number<std::uint64_t>(error);
        if (error) complain("should hold a whole number that is not negative");
        return whole;
    }
    [[nodiscard]] std::int64_t zeroIfNull(const json::value& value) const {
        return value.is_null() ? 0 : static_cast<std::int64_t>(number(value));
    }
    [[nodiscard]] Time time(const json::value& value) const {
        const auto nanoseconds = number(value);
        if (nanoseconds > EventColumns::kLatestTime) complain("holds an impossible time");
        return static_cast<Time>(nanoseconds);
    }
    [[nodiscard]] std::size_t choice(const json::value& value, std::span<const std::string_view> choices) const {
        const auto found = std::ranges::find(choices, text(value));
        if (found == choices.end()) complain(std::format("holds the unknown value \"{}\"", text(value)));
        return static_cast<std::size_t>(found - choices.begin());
    }
    Ref intern(const json::value& value) {
        const auto [place, isNew] = m_refs.try_emplace(text(value), 0);
        if (isNew && !place->first.empty()) place->second = m_trace.texts.add(place->first);
        return place->second;
    }

    void readField(Row& row, const snapshot::Field& field, const json::value& value) {
        m_place = field.name;
        if (snapshot::isText(field.member)) return snapshot::set(row, field.member, intern(value));
        if (field.member == snapshot::Member::Since) return snapshot::set(row, field.member, time(value));
        if (value.is_null() && field.choices.empty()) return snapshot::set(row, field.member, kUnknown);
        snapshot::set(row, field.member, field.choices.empty() ? number(value) : choice(value, field.choices));
    }

    template <typename Take> void readTable(const json::value& parent, const snapshot::Table& table, Take take) {
        const auto& object = member(parent, table.name);
        const auto& columns = list(member(object, "columns"));
        std::vector<std::size_t> places;
        for (const auto& field : table.fields) {
            if (field.firstVersion > m_version) break;
            const auto* found = std::ranges::find(columns, json::value(field.name));
            m_place = table.name;
            if (found == columns.end()) complain(std::format("lacks the column \"{}\"", field.name));
            places.push_back(static_cast<std::size_t>(found - columns.begin()));
        }
        for (const auto& entry : list(member(object, "rows"))) {
            m_place = table.name;
            const auto& cells = list(entry, columns.size());
            Row row{.kind = table.kind};
            for (std::size_t index = 0; index < places.size(); ++index)
                readField(row, table.fields[index], cells[places[index]]);
            m_place = table.name;
            take(row);
        }
    }

    void readDiagnosis(const json::value& diagnosis) {
        try {
            m_trace.diagnosis = json::value_to<Diagnosis>(diagnosis);
        } catch (const std::exception&) {
            complain("holds a value of the wrong type");
        }
    }

    void readTimeline(const json::value& timeline) {
        for (const auto& name : list(member(timeline, "holder_names")))
            m_trace.timeline.holderNames.push_back(intern(name));
        if (m_trace.timeline.holderNames.size() > Timeline::kNamedHolders) complain("is too long");
        if (m_version >= 2) {
            for (const auto& entry : list(member(timeline, "annotations"))) {
                const auto& cells = list(entry, 3);
                m_trace.timeline.spans.push_back({time(cells[0]), time(cells[1]), intern(cells[2])});
            }
        }
        for (const auto& entry : list(member(timeline, "series"))) {
            const auto track = static_cast<Track>(choice(member(entry, "track"), kTrackNames));
            auto& tiers = m_trace.timeline.series[{track, number(member(entry, "subject"))}].tiers;
            const auto& stored = list(member(entry, "tiers"));
            if (!tiers.empty() || stored.size() > Series::kTiers) complain("is repeated or too long");
            tiers.resize(stored.size());
            Time latest = 0;
            for (auto tier = stored.size(); tier-- > 0;) {
                for (const auto& bucket : list(stored[tier])) {
                    const auto& cells = list(bucket, 1 + (2 * Timeline::valuesOf(track)));
                    if (time(cells[0]) < latest) complain("is not in order of time");
                    auto& values = tiers[tier].emplace_back(Series::Bucket{latest = time(cells[0]), {}}).values;
                    for (const auto& cell : std::span(cells).subspan(1)) values.push_back(number(cell));
                }
                if (tiers[tier].empty()) complain("has an empty tier");
            }
        }
    }

    void readWhatEventsLeft(const json::value& journal) {
        for (const auto& entry : list(member(journal, "observed"))) {
            const auto& cells = list(entry, 4);
            m_trace.observed[number(cells[0])] = {number(cells[0]), number(cells[1]), 0, number(cells[2]),
                                                  number(cells[3])};
        }
        auto& recent = m_trace.recent;
        for (const auto& entry : list(member(journal, "last_events"))) {
            const auto fields = snapshot::anyRowFields();
            const auto& cells = list(entry, 5 + fields.size());
            auto& event = (recent.ring[recent.next++ % recent.ring.size()] = {number(cells[0]),
                                                                              {time(cells[1]),
                                                                               static_cast<Op>(number(cells[2]) % 3),
                                                                               {.kind = static_cast<Kind>(
                                                                                    number(cells[4]) % 32)}},
                                                                              number(cells[3]) != 0})
                              .event;
            for (std::size_t index = 0; index < fields.size(); ++index)
                readField(event.row, fields[index], cells[5 + index]);
        }
    }

    void readJournal(const json::value& object) {
        if (m_version >= 2) readWhatEventsLeft(object);
        auto& journal = m_trace.journal;
        journal.unloadedKernels = number(member(object, "unloaded_kernels"));
        journal.lostEvents = number(member(object, "lost_events"));
        readTable(object, snapshot::markTable(Kind::Step), [&](const Row& row) { journal.steps.push_back(row); });
        for (const auto& entry : list(member(object, "incidents"))) {
            constexpr std::array kKinds{Kind::OutOfMemory, Kind::Misuse, Kind::Gap};
            std::array<std::string_view, kKinds.size()> names;
            std::ranges::transform(kKinds, names.begin(), [](Kind kind) { return snapshot::markTable(kind).name; });
            Row mark{.kind = kKinds[choice(member(entry, "kind"), names)]};
            for (const auto& field : snapshot::markTable(mark.kind).fields) {
                if (field.firstVersion <= m_version) readField(mark, field, member(entry, field.name));
            }
            (mark.kind == Kind::Gap ? journal.gaps : journal.incidents)
                .push_back({mark, time(member(entry, "until_ns")), intern(member(entry, "owner_name")),
                            number(member(entry, "live_bytes")), number(member(entry, "times")),
                            m_version >= 2 ? number(member(entry, "event")) : 0});
        }
        for (const auto& entry : list(member(object, "reference_changes"))) {
            const auto& cells = list(entry, 5);
            journal.referenceChanges[number(cells[0])].push_back(
                {time(cells[1]), intern(cells[2]), number(cells[3]), number(cells[4])});
        }
        for (const auto& entry : list(member(object, "missed_keys"))) {
            const auto& cells = list(entry, 6);
            journal.missedKeys[number(cells[0])][number(cells[1])] = {intern(cells[2]), number(cells[3]),
                                                                      number(cells[4]), number(cells[5])};
        }
    }

    std::int64_t m_version;
    Trace m_trace;
    HashMap<std::string_view, Ref> m_refs;
    std::string_view m_place; ///< The key being read, for messages.
};

} // namespace

Result<Trace> readSnapshot(InputFile& file) {
    TENURE_TRY(root, readJson(file, kMaxSnapshotBytes));
    const auto* format = root.is_object() ? root.get_object().if_contains("format") : nullptr;
    const auto* stated = root.is_object() ? root.get_object().if_contains("version") : nullptr;
    if (format == nullptr || stated == nullptr || *format != json::value(snapshot::kFormat))
        return file.refuse("is JSON, but not a Tenure snapshot");
    json::error_code error;
    const auto version = stated->to_number<std::int64_t>(error);
    if (error) return file.refuse("is a damaged snapshot: \"version\" should hold a whole number");
    if (version < 1 || version > snapshot::kVersion) {
        return file.refuse(std::format("is a snapshot of version {}, and this Tenure reads up to version {}", version,
                                       snapshot::kVersion));
    }
    try {
        return SnapshotDecoder(version).decode(root);
    } catch (const Damaged& damaged) {
        return file.refuse("is a damaged snapshot: " + damaged.what);
    }
}

} // namespace tenure
