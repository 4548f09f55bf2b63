#include <tenure/sources/snapshot_reader.h>

#include <tenure/base/descriptor.h>
#include <tenure/trace/snapshot_schema.h>

#include <boost/json.hpp>
#include <fcntl.h>
#include <fmt/core.h>

#include <algorithm>

namespace tenure {
namespace {

namespace json = boost::json;

struct Damaged {
    std::string what;
};

/// Turns a parsed snapshot into a trace, and throws Damaged at the first thing that does not fit.
class SnapshotDecoder {
public:
    Trace decode(const json::value& root) {
        const auto& process = member(root, "process");
        m_trace.snapshotName = text(member(root, "name"));
        if (m_trace.snapshotName.empty()) complain("is empty");
        m_trace.process = {std::string(text(member(process, "name"))), std::string(text(member(process, "host"))),
                           static_cast<std::int64_t>(number(member(process, "pid"))),
                           static_cast<std::int64_t>(number(member(process, "started_unix_ns")))};
        m_trace.liveness = static_cast<Liveness>(choice(member(process, "state"), snapshot::kLivenessNames));
        m_trace.watchedFrom = time(member(root, "watched_from_ns"));
        m_trace.now = time(member(root, "time_ns"));
        if (m_trace.watchedFrom > m_trace.now) complain("is before \"watched_from_ns\"");
        m_trace.writtenEvents = number(member(root, "written_events"));
        m_trace.untrackedRows = number(member(root, "untracked_objects"));
        const auto& objects = member(root, "objects");
        for (const auto& table : snapshot::stateTables()) {
            if (table.kind == Kind::Block)
                m_trace.state.reserve(table.kind, list(member(member(objects, table.name), "rows")).size());
            readTable(objects, table, [&](const Row& row) {
                if (row.id == 0 || m_trace.state.put(row).id != 0) complain("has a row whose id is zero or repeated");
            });
        }
        readTimeline(member(root, "timeline"));
        readJournal(member(root, "journal"));
        return std::move(m_trace);
    }

private:
    [[noreturn]] void complain(std::string_view what) const { throw Damaged{fmt::format("\"{}\" {}", m_place, what)}; }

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
    /// Tools that rewrite JSON may spell a whole number as 1e9 or 5.0.
    [[nodiscard]] std::uint64_t number(const json::value& value) const {
        json::error_code error;
        const auto whole = value.to_number<std::uint64_t>(error);
        if (error) complain("should hold a whole number that is not negative");
        return whole;
    }
    [[nodiscard]] Time time(const json::value& value) const {
        const auto nanoseconds = number(value);
        if (nanoseconds > std::uint64_t{3} << 60) complain("holds an impossible time");
        return static_cast<Time>(nanoseconds);
    }
    [[nodiscard]] std::size_t choice(const json::value& value, std::span<const std::string_view> choices) const {
        const auto found = std::ranges::find(choices, text(value));
        if (found == choices.end()) complain(fmt::format("holds the unknown value \"{}\"", text(value)));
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
            const auto* found = std::ranges::find(columns, json::value(field.name));
            m_place = table.name;
            if (found == columns.end()) complain(fmt::format("lacks the column \"{}\"", field.name));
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

    void readTimeline(const json::value& timeline) {
        for (const auto& name : list(member(timeline, "holder_names")))
            m_trace.timeline.holderNames.push_back(intern(name));
        if (m_trace.timeline.holderNames.size() > Timeline::kNamedHolders) complain("is too long");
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

    void readJournal(const json::value& object) {
        auto& journal = m_trace.journal;
        journal.unloadedKernels = number(member(object, "unloaded_kernels"));
        journal.lostEvents = number(member(object, "lost_events"));
        readTable(object, snapshot::markTable(Kind::Step), [&](const Row& row) { journal.steps.push_back(row); });
        for (const auto& entry : list(member(object, "incidents"))) {
            constexpr std::array kKinds{Kind::OutOfMemory, Kind::Misuse, Kind::Gap};
            std::array<std::string_view, kKinds.size()> names;
            std::ranges::transform(kKinds, names.begin(), [](Kind kind) { return snapshot::markTable(kind).name; });
            Row mark{.kind = kKinds[choice(member(entry, "kind"), names)]};
            for (const auto& field : snapshot::markTable(mark.kind).fields)
                readField(mark, field, member(entry, field.name));
            (mark.kind == Kind::Gap ? journal.gaps : journal.incidents)
                .push_back({mark, time(member(entry, "until_ns")), intern(member(entry, "owner_name")),
                            number(member(entry, "live_bytes")), number(member(entry, "times"))});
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

    Trace m_trace;
    HashMap<std::string_view, Ref> m_refs;
    std::string_view m_place; ///< The key being read, for messages.
};

/// Parses as it reads, so a large foreign file is refused at its first bytes.
Result<json::value> parseJsonFile(const std::filesystem::path& path) {
    const auto refuse = [&](std::string_view why) {
        return fail(ErrorCode::Input, fmt::format("{} {}", path.string(), why));
    };
    const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
    if (!file) return failSystem("cannot open " + path.string());
    const auto tooLarge = fmt::format("is larger than the {} GiB that a snapshot may be", kMaxSnapshotBytes >> 30);
    std::error_code sizeError;
    if (const auto size = file_size(path, sizeError); !sizeError && size > kMaxSnapshotBytes) return refuse(tooLarge);

    json::stream_parser parser;
    parser.reset(json::make_shared_resource<json::monotonic_resource>());
    json::error_code error;
    std::string buffer(std::size_t{1} << 20, '\0');
    std::uint64_t offset = 0;
    bool beganAsObject = false;
    while (true) {
        const auto count = read(file.get(), buffer.data(), buffer.size());
        if (count < 0) return failSystem("cannot read " + path.string());
        if (count == 0) break;
        std::string_view piece(buffer.data(), static_cast<std::size_t>(count));
        if (offset == 0) {
            if (piece.starts_with("\xFF\xFE") || piece.starts_with("\xFE\xFF"))
                return refuse("is UTF-16 text; save it as UTF-8");
            if (piece.starts_with("\xEF\xBB\xBF")) piece.remove_prefix(offset = 3);
            beganAsObject = piece.substr(std::min(piece.find_first_not_of(" \t\r\n"), piece.size())).starts_with('{');
            if (!beganAsObject) return refuse("is not a Tenure snapshot");
        }
        offset += parser.write(piece, error);
        if (error) return refuse(fmt::format("is not valid UTF-8 JSON: {} at byte {}", error.message(), offset));
        if (offset > kMaxSnapshotBytes) return refuse(tooLarge);
    }
    if (!beganAsObject) return refuse("is empty");
    parser.finish(error);
    if (error) return refuse(fmt::format("is cut short: it ends after {} bytes, in the middle of its JSON", offset));
    return parser.release();
}

} // namespace

Result<Trace> readSnapshot(const std::filesystem::path& path) {
    TENURE_TRY(root, parseJsonFile(path));
    const auto* format = root.as_object().if_contains("format");
    const auto* version = root.as_object().if_contains("version");
    if (format == nullptr || version == nullptr || *format != json::value(snapshot::kFormat)) {
        return fail(ErrorCode::Input, path.string() + " is JSON, but not a Tenure snapshot");
    }
    if (json::error_code error; version->to_number<std::int64_t>(error) != snapshot::kVersion) {
        return fail(ErrorCode::Input, fmt::format("{} is a snapshot of version {}, and this Tenure reads version {}",
                                                  path.string(), json::serialize(*version), snapshot::kVersion));
    }
    try {
        return SnapshotDecoder().decode(root);
    } catch (const Damaged& damaged) {
        return fail(ErrorCode::Input, path.string() + " is a damaged snapshot: " + damaged.what);
    }
}

} // namespace tenure
