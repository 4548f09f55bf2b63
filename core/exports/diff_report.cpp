#include <tenure/exports/diff_report.h>

#include <tenure/exports/report.h>

#include <boost/json/serialize.hpp>
#include <boost/json/value_from.hpp>

#include <format>

namespace tenure {
namespace {

namespace json = boost::json;

json::array changesJson(const std::vector<Difference::Change>& changes, const std::string& what) {
    json::array entries;
    for (const auto& change : changes)
        entries.push_back({{"name", change.name},
                           {what + "_change", change.amount()},
                           {what + "_before", change.before},
                           {what + "_after", change.after}});
    return entries;
}

json::object differenceJson(const Difference& difference) {
    json::array caches;
    json::array steps;
    for (const auto& cache : difference.caches)
        caches.push_back({{"name", cache.name},
                          {"hit_rate_before", json::value_from(cache.before)},
                          {"hit_rate_after", json::value_from(cache.after)}});
    for (const auto& each : difference.steps)
        steps.push_back({{"step", each.first},
                         {"peak_live_bytes_before", json::value_from(each.before)},
                         {"peak_live_bytes_after", json::value_from(each.after)}});
    return {{"live_bytes_change", difference.liveBytes.amount()},
            {"live_bytes_before", difference.liveBytes.before},
            {"live_bytes_after", difference.liveBytes.after},
            {"groups", changesJson(difference.memory, "live_bytes")},
            {"kernels", changesJson(difference.kernelReferences, "references")},
            {"graphs", changesJson(difference.graphNodes, "nodes")},
            {"caches", caches},
            {"steps", steps}};
}

void writeChanges(const char* title, const std::vector<Difference::Change>& changes, Unit unit, const Sink& sink) {
    constexpr std::size_t kMostLines = 20;
    if (changes.empty()) return;
    auto shown = std::vector(changes.begin(),
                             changes.begin() + static_cast<std::ptrdiff_t>(std::min(changes.size(), kMostLines)));
    if (changes.size() > kMostLines) shown.push_back({formatCount(changes.size() - kMostLines) + " smaller changes"});
    for (const auto& change : std::span(changes).subspan(std::min(changes.size(), kMostLines))) {
        shown.back().before += change.before;
        shown.back().after += change.after;
    }
    std::vector<std::vector<std::string>> lines{{"Change", "Before", "After", "Name"}};
    lines.reserve(shown.size() + 1);
    for (const auto& change : shown)
        lines.push_back({formatChange(change.amount(), unit), format(change.before, unit), format(change.after, unit),
                         printable(change.name)});
    sink(std::format("\n{}\n{}", title, alignColumns(lines, {true, true, true, false})));
}

} // namespace

void writeDifference(const Scene& before, const Scene& after, bool asJson, const Sink& sink) {
    const auto difference = compare(before, after);
    if (asJson) return sink(json::serialize(differenceJson(difference)) + "\n");
    for (const auto* side : {&before, &after}) {
        sink(std::format("{} {} in use on {} of {}, at {}\n", side == &before ? "Before:" : "After: ",
                         formatBytes(side->state.usage(side->device).live.bytes),
                         format(side->deviceName(side->device), Unit::Text), formatProcess(side->trace.process),
                         side->when(side->now)));
    }
    sink("Change: " + formatChange(difference.liveBytes.amount(), Unit::Bytes) + "\n");
    writeChanges("Memory", difference.memory, Unit::Bytes, sink);
    writeChanges("Kernel references", difference.kernelReferences, Unit::Count, sink);
    writeChanges("Nodes of graphs", difference.graphNodes, Unit::Count, sink);
    std::vector<std::vector<std::string>> lines{{"Before", "After", "Name"}};
    const auto text = [](std::optional<double> rate) { return format(rate ? Value(*rate) : Value(), Unit::Fraction); };
    for (const auto& cache : difference.caches) {
        if (text(cache.before) != text(cache.after))
            lines.push_back({text(cache.before), text(cache.after), printable(cache.name)});
    }
    if (lines.size() > 1) sink("\nHit rates\n" + alignColumns(lines, {true, true, false}));
}

} // namespace tenure
