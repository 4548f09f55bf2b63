#include <tenure/exports/json_report.h>

#include <tenure/analysis/diagnosis/diagnose.h>
#include <tenure/analysis/table_query.h>
#include <tenure/exports/json.h>
#include <tenure/trace/capacity.h>
#include <tenure/trace/diagnosis_json.h>
#include <tenure/trace/snapshot_schema.h>

#include <boost/json.hpp>

namespace tenure {
namespace {

namespace json = boost::json;

json::value toJson(const Value& value) {
    return std::visit(
        []<typename T>(const T& held) {
            if constexpr (std::is_same_v<T, std::monostate>) {
                return json::value();
            } else {
                return json::value(held);
            }
        },
        value);
}

/// An object for each row, keyed as the table's columns. `amend` may add to it.
template <typename Amend> json::array tableJson(const Scene& scene, TableId table, Amend amend) {
    json::array rows;
    eachMatch(scene, {.table = table}, [&](const Row& row) {
        json::object object;
        for (const auto& column : tableSpec(table).columns) {
            if (column.look != Look::Trend) object[column.key] = toJson(column.get(scene, row));
        }
        amend(row, object);
        rows.push_back(std::move(object));
    });
    return rows;
}

json::object deviceJson(const Scene& scene, const Row& device) {
    const auto metric = [&](Metric which) { return toJson(valueOf(scene.total(device.id, which))); };
    const auto shares = sharesOfCapacity(scene.state, device.id);
    const auto& live = scene.state.usage(device.id).live;
    const auto holders = tableJson(Scene(scene.trace, scene.moment, device.id), TableId::Holders,
                                   [&](const Row& row, json::object& object) {
                                       object.erase("holder");
                                       object["owner"] = scene.holderName(Holding::of(device.id, row));
                                       object["category"] = snapshot::kCategoryKeys[row.category()];
                                   });
    return {{"kind", nameOf(Scene::keyOf(device).kind)},
            {"index", device.key},
            {"name", device.label != 0 ? json::value(scene.text(device.label)) : json::value()},
            {"capacity_bytes", device.amount != 0 ? json::value(device.amount) : json::value()},
            {"allocations", metric(Metric::Allocations)},
            {"peak_live_bytes", metric(Metric::PeakLiveBytes)},
            {"peak_reserved_bytes", metric(Metric::PeakReservedBytes)},
            {"final_live_bytes", live.bytes},
            {"final_reserved_bytes", toJson(valueOf(scene.reservedBytes(device.id)))},
            {"final_live_blocks", live.count},
            {"outside_pool_bytes", shares ? json::value(shares->outsideBytes) : json::value()},
            {"free_bytes", shares ? json::value(shares->freeBytes) : json::value()},
            {"headroom_bytes", json::value_from(Scene(scene.trace, scene.moment, device.id).headroomBytes())},
            {"resident_outside_tensors_bytes", toJson(valueOf(scene.state.metric(device.id, Metric::ResidentBytes)))},
            {"pools",
             tableJson(Scene(scene.trace, scene.moment, device.id), TableId::Pools, [](const Row&, json::object&) {})},
            {"holders", holders}};
}

} // namespace

json::object processJson(const ProcessInfo& process, Liveness liveness) {
    const auto known = [](std::int64_t number) { return number != 0 ? json::value(number) : json::value(); };
    return {{"name", process.name},
            {"pid", known(process.pid)},
            {"host", process.host.empty() ? json::value() : json::value(process.host)},
            {"started_unix_ns", known(process.startedUnixNanoseconds)},
            {"rank", json::value_from(process.rank)},
            {"origin", kOriginKeys.at(variantOf(process.origin))},
            {"state", snapshot::kLivenessNames.at(variantOf(liveness))}};
}

json::object reportJson(const Scene& scene, const Diagnosis& diagnosis) {
    auto report = processJson(scene.trace.process, scene.trace.liveness);
    const auto warnings = scene.warnings();
    if (scene.trace.process.isTorchSnapshot()) report["state"] = nullptr;
    report["time_ns"] = scene.trace.process.hasTimes() ? json::value(scene.now) : json::value();
    report["warnings"] = json::array(warnings.begin(), warnings.end());
    report["lost_events"] = scene.journal.lostEvents;
    report["untracked_objects"] = scene.trace.untrackedRows;
    auto& devices = report["devices"].emplace_array();
    for (const auto* device : scene.devices()) {
        const auto* peak = diagnosis.peakOf(device->id);
        devices.emplace_back(deviceJson(scene, *device)).get_object()["peak_breakdown"] =
            peak != nullptr ? json::value_from(peak->parts) : json::value();
    }
    report["kernels"] = tableJson(scene, TableId::Kernels, [&](const Row& kernel, json::object& object) {
        auto& holders = object["holders"].emplace_array();
        for (const auto& hold : scene.holdersOf(kernel.id)) {
            holders.push_back(
                {{"owner", scene.text(hold.label)}, {"references", hold.amount}, {"closed", scene.isGone(hold.owner)}});
        }
    });
    report["caches"] = tableJson(scene, TableId::Caches, [&](const Row& cache, json::object& object) {
        object["name"] = scene.text(cache.label);
        object["closed"] = cache.has(flag::kClosed);
        const auto* study = diagnosis.studyOf(cache.id);
        const auto studied = json::value_from(study != nullptr ? *study : CacheStudy());
        for (const auto& [key, value] : studied.get_object()) object[key] = study != nullptr ? value : json::value();
        object.erase("cache_id");
    });
    for (const auto table : {TableId::Graphs, TableId::Environs}) {
        report[tableSpec(table).key] = tableJson(scene, table, [](const Row&, json::object&) {});
    }
    if (scene.trace.process.origin != Origin::Library) {
        for (const auto* unknown : {"kernels", "graphs", "environs"}) report[unknown] = nullptr;
        if (scene.trace.process.isTorchSnapshot()) report["caches"] = nullptr;
    }
    for (auto& finding : (report["findings"] = json::value_from(diagnosis.findings)).get_array()) {
        auto& object = finding.get_object();
        for (const auto* internal : {"object_kind", "object_id", "device_id", "filter"}) object.erase(internal);
        for (const auto* key : {"verdict", "culprit", "advice"}) {
            if (object[key].get_string().empty()) object[key] = nullptr;
        }
    }
    report["unanswered"] = json::value_from(diagnosis.unanswered);
    return report;
}

void writeJsonReport(std::span<const Scene> scenes, const Sink& sink) {
    sink("{\"processes\":[");
    for (const auto& scene : scenes)
        sink((&scene == scenes.data() ? "" : ",") + json::serialize(reportJson(scene, diagnose(scene))));
    sink("]}\n");
}

} // namespace tenure
