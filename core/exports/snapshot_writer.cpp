#include <tenure/exports/json.h>

#include <tenure/analysis/diagnosis/diagnose.h>
#include <tenure/exports/json_report.h>
#include <tenure/trace/diagnosis_json.h>
#include <tenure/trace/snapshot_schema.h>

#include <boost/json.hpp>

#include <algorithm>

namespace tenure {
namespace {

namespace json = boost::json;

/// Writes one row at a time, a line each, so that a large snapshot is never held in memory.
class SnapshotWriter {
public:
    SnapshotWriter(const Trace& trace, const Sink& sink) : m_trace(trace), m_sink(sink) {}

    void write(std::string_view name) {
        open("{");
        member("format", json::string_view(snapshot::kFormat));
        member("version", snapshot::kVersion);
        member("name", json::string_view(name));
        member("process", processJson(m_trace.process, m_trace.liveness));
        member("time_ns", m_trace.now);
        member("watched_from_ns", m_trace.watchedFrom);
        member("written_events", m_trace.writtenEvents);
        member("untracked_objects", m_trace.untrackedRows);
        member("warnings", json::array(m_trace.warnings.begin(), m_trace.warnings.end()));
        const auto diagnosis = diagnose(Scene(m_trace));
        member("report", reportJson(Scene(m_trace), diagnosis));
        member("diagnosis", json::value_from(diagnosis));
        open("objects", "{");
        for (const auto& table : snapshot::stateTables()) {
            std::vector<std::pair<Id, const Row*>> rows;
            for (const auto& some : m_trace.state.tables()) {
                if (some.empty() || some.begin()->second.kind != table.kind) continue;
                for (const auto& [id, row] : some) rows.emplace_back(id, &row);
            }
            std::ranges::sort(rows);
            writeTable(table, rows, [](const auto& entry) -> const Row& { return *entry.second; });
        }
        close("}");
        writeTimeline();
        writeJournal();
        close("}\n");
    }

private:
    void separate() { m_sink(std::exchange(m_isFirst, false) ? "\n" : ",\n"); }
    void open(std::string_view bracket) {
        m_sink(bracket);
        m_isFirst = true;
    }
    void key(json::string_view name) {
        element(name);
        m_sink(":");
    }
    void open(std::string_view name, std::string_view bracket) {
        key(name);
        open(bracket);
    }
    void close(std::string_view bracket) {
        m_sink(bracket);
        m_isFirst = false;
    }
    void emit(const json::value& value) {
        m_serializer.reset(&value);
        while (!m_serializer.done()) m_sink(m_serializer.read(m_buffer.data(), m_buffer.size()));
    }
    void element(const json::value& value) {
        separate();
        emit(value);
    }
    void member(std::string_view name, const json::value& value) {
        key(name);
        emit(value);
    }

    [[nodiscard]] json::string_view text(Ref ref) const { return m_trace.texts[ref]; }

    void fill(json::value& cell, const Row& row, const snapshot::Field& field) const {
        const auto number = snapshot::get(row, field.member);
        if (snapshot::isText(field.member)) {
            (cell.is_string() ? cell.get_string() : cell.emplace_string()) = text(static_cast<Ref>(number));
        } else if (!field.choices.empty()) {
            (cell.is_string() ? cell.get_string() : cell.emplace_string()) =
                field.choices[number % field.choices.size()];
        } else if (number == kUnknown) {
            cell = nullptr;
        } else {
            cell = number;
        }
    }

    template <typename List, typename RowOf>
    void writeTable(const snapshot::Table& table, const List& list, RowOf rowOf) {
        json::value line = json::array();
        auto& cells = line.get_array();
        for (const auto& field : table.fields) cells.emplace_back(field.name);
        open(table.name, "{");
        member("columns", line);
        open("rows", "[");
        for (const auto& entry : list) {
            for (std::size_t index = 0; index < cells.size(); ++index)
                fill(cells[index], rowOf(entry), table.fields[index]);
            element(line);
        }
        close("]}");
    }

    /// Hash maps have no order of their own, and equal traces should give equal files.
    template <typename Map> static auto byKey(const Map& map) {
        std::vector<const typename Map::value_type*> entries;
        entries.reserve(map.size());
        for (const auto& entry : map) entries.push_back(&entry);
        std::ranges::sort(entries, {}, [](const auto* entry) { return entry->first; });
        return entries;
    }

    void writeTimeline() {
        open("timeline", "{");
        open("holder_names", "[");
        for (const auto name : m_trace.timeline.holderNames) element(text(name));
        close("]");
        open("annotations", "[");
        for (const auto& span : m_trace.timeline.spans) element({span.from, span.to, text(span.name)});
        close("]");
        open("series", "[");
        for (const auto* entry : byKey(m_trace.timeline.series)) {
            json::array tiers;
            for (const auto& tier : entry->second.tiers) {
                auto& buckets = tiers.emplace_back(json::array_kind).get_array();
                for (const auto& bucket : tier) {
                    json::array cells(bucket.values.begin(), bucket.values.end());
                    cells.emplace(cells.begin(), bucket.start);
                    buckets.push_back(std::move(cells));
                }
            }
            const auto [track, subject] = entry->first;
            element({{"track", kTrackNames.at(variantOf(track))}, {"subject", subject}, {"tiers", std::move(tiers)}});
        }
        close("]}");
    }

    void writeLastEvents() {
        const auto& recent = m_trace.recent;
        open("last_events", "[");
        for (std::size_t age = 0; age < recent.ring.size(); ++age) {
            const auto& [number, event, isChange] = recent.ring[(recent.next + age) % recent.ring.size()];
            if (number == 0) continue;
            json::array cells{number, event.time, variantOf(event.op), isChange ? 1 : 0, variantOf(event.row.kind)};
            for (const auto& field : snapshot::anyRowFields()) fill(cells.emplace_back(nullptr), event.row, field);
            element(cells);
        }
        close("]");
    }

    void writeJournal() {
        const auto& journal = m_trace.journal;
        open("journal", "{");
        member("unloaded_kernels", journal.unloadedKernels);
        member("lost_events", journal.lostEvents);
        writeTable(snapshot::markTable(Kind::Step), journal.steps, std::identity());
        open("incidents", "[");
        for (const auto* list : {&journal.incidents, &journal.gaps}) {
            for (const auto& incident : *list) {
                const auto& table = snapshot::markTable(incident.mark.kind);
                json::object object{{"kind", table.name},
                                    {"until_ns", incident.until},
                                    {"times", incident.times},
                                    {"event", incident.moment},
                                    {"owner_name", text(incident.ownerName)},
                                    {"live_bytes", incident.liveBytes}};
                for (const auto& field : table.fields) fill(object[field.name], incident.mark, field);
                element(object);
            }
        }
        close("]");
        open("observed", "[");
        for (const auto* entry : byKey(m_trace.observed)) {
            const auto& seen = entry->second;
            element({seen.device, seen.peakLiveBytes, seen.peakReservedBytes, seen.allocations});
        }
        close("]");
        writeLastEvents();
        open("reference_changes", "[");
        for (const auto* kernel : byKey(journal.referenceChanges)) {
            for (const auto& change : kernel->second)
                element({kernel->first, change.time, text(change.holder), change.before, change.after});
        }
        close("]");
        open("missed_keys", "[");
        for (const auto* cache : byKey(journal.missedKeys)) {
            for (const auto* entry : byKey(cache->second)) {
                const auto& [hash, key] = *entry;
                element({cache->first, hash, text(key.text), key.misses, key.evictions, key.buildNanoseconds});
            }
        }
        close("]}");
    }

    const Trace& m_trace;
    const Sink& m_sink;
    json::serializer m_serializer;
    std::array<char, 4096> m_buffer{};
    bool m_isFirst = true;
};

} // namespace

void writeSnapshot(const Trace& trace, std::string_view name, const Sink& sink) {
    if (name.empty()) name = trace.snapshotName;
    SnapshotWriter(trace, sink)
        .write(name.empty() ? trace.process.name + " at " + formatMoment(trace.now) : std::string(name));
}

} // namespace tenure
