#include <tenure/exports/report.h>

#include <tenure/analysis/diagnosis/diagnose.h>
#include <tenure/analysis/processes.h>
#include <tenure/analysis/table_query.h>
#include <tenure/trace/capacity.h>

#include <format>

namespace tenure {
namespace {

void writeTable(const Scene& scene, std::string_view title, TableId table, std::size_t most, const Sink& sink) {
    const auto page = runQuery(scene, {.table = table, .count = most});
    if (page.rows.empty()) return;
    std::vector<std::vector<std::string>> lines(page.rows.size() + 1);
    std::vector<bool> rightAligned;
    const auto& columns = tableSpec(table).columns;
    for (std::size_t index = 0; index < columns.size(); ++index) {
        const auto& column = columns[index];
        if (column.look == Look::Hidden || column.look == Look::Trend) continue;
        rightAligned.push_back(column.unit != Unit::Text);
        lines.front().emplace_back(column.title);
        for (std::size_t row = 0; row < page.rows.size(); ++row)
            lines[row + 1].push_back(format(page.rows[row].cells[index], column.unit));
    }
    const auto part = page.totalRows > most ? std::format(" ({} of {})", most, formatCount(page.totalRows)) : "";
    sink(std::format("\n{}{}\n{}", title, part, alignColumns(lines, rightAligned)));
}

std::string headingOf(const Scene& scene) {
    const auto& trace = scene.trace;
    const auto& process = trace.process;
    if (process.isTorchSnapshot())
        return std::format("{}, a PyTorch snapshot, {} {}", printable(process.name),
                           scene.isLatest() ? "ending at" : "as it was at", scene.when(scene.now));
    const std::array states{trace.snapshotName.empty() && scene.isLatest() ? "running for" : "as it was after",
                            "exited after", "died after"};
    return std::format("{} ({}pid {} on {}), {} {}", printable(process.name),
                       process.rank ? std::format("rank {}, ", *process.rank) : "", process.pid,
                       printable(process.host), states.at(scene.isLatest() ? variantOf(trace.liveness) : 0),
                       formatDuration(scene.now));
}

void writePeak(const Scene& scene, const PeakBreakdown& peak, const Sink& sink) {
    constexpr std::size_t kMostLines = 10;
    std::vector<std::vector<std::string>> lines{{"Size", "Tensors", "Category", "Owner and call site"}};
    Tally rest;
    for (const auto& part : peak.parts) {
        if (lines.size() > kMostLines) {
            rest += {part.tensors, part.bytes};
            continue;
        }
        lines.push_back(
            {formatBytes(part.bytes), formatCount(part.tensors), printable(part.category), printable(part.holder())});
    }
    if (rest.count > 0) lines.push_back({formatBytes(rest.bytes), formatCount(rest.count), "", "the rest"});
    sink(std::format("\nWhat makes the peak of {} at {}\n{}", formatBytes(peak.bytes), scene.when(peak.time),
                     alignColumns(lines, {true, true, false, false})));
}

void writeDevices(const Scene& scene, const Sink& sink) {
    for (const auto* device : scene.devices()) {
        const auto& live = scene.state.usage(device->id).live;
        const auto metric = [&](Metric which, Unit unit) {
            return format(valueOf(scene.total(device->id, which)), unit);
        };
        sink(std::format("\nDevice {}{}\n", Scene::keyOf(*device).text(),
                         device->label != 0 ? ", " + printable(scene.text(device->label)) : ""));
        sink(alignColumns({{"In use", "Peak", "Reserved", "Tensors", "Allocations"},
                           {formatBytes(live.bytes), metric(Metric::PeakLiveBytes, Unit::Bytes),
                            format(valueOf(scene.reservedBytes(device->id)), Unit::Bytes), formatCount(live.count),
                            metric(Metric::Allocations, Unit::Count)}},
                          std::vector(5, true)));
        if (const auto shares = sharesOfCapacity(scene.state, device->id)) {
            sink(std::format("  {} in use + {} cached + {} outside the pool + {} free = {}\n",
                             formatBytes(shares->liveBytes), formatBytes(shares->cachedBytes),
                             formatBytes(shares->outsideBytes), formatBytes(shares->freeBytes),
                             formatBytes(shares->total())));
        }
        if (const auto resident = scene.state.metric(device->id, Metric::ResidentBytes))
            sink("  " + formatBytes(*resident) + " more are resident outside tensors\n");
    }
}

} // namespace

std::string alignColumns(const std::vector<std::vector<std::string>>& lines, const std::vector<bool>& rightAligned) {
    constexpr std::size_t kWidest = 100; // One long name should not push every other line apart.
    const auto lengthOf = [](const std::string& text) {
        return static_cast<std::size_t>(std::ranges::count_if(text, [](char byte) { return (byte & 0xC0) != 0x80; }));
    };
    std::vector<std::size_t> widths(rightAligned.size());
    for (const auto& line : lines) {
        for (std::size_t column = 0; column < line.size(); ++column)
            widths[column] = std::clamp(lengthOf(line[column]), widths[column], kWidest);
    }
    std::string text;
    for (const auto& line : lines) {
        for (std::size_t column = 0; column < line.size(); ++column) {
            text += rightAligned[column] ? std::format("  {:>{}}", line[column], widths[column])
                                         : std::format("  {:<{}}", line[column], widths[column]);
        }
        text.erase(text.find_last_not_of(' ') + 1);
        text += '\n';
    }
    return text;
}

std::string findingText(const Finding& finding) {
    std::vector<std::vector<std::string>> lines;
    std::string_view topic;
    lines.reserve(finding.evidence.size());
    for (const auto& each : finding.evidence)
        lines.push_back({std::exchange(topic, each.topic) != each.topic ? printable(each.topic) : "",
                         printable(each.name), printable(each.value)});
    return std::format("{}{}: {}\n{}{}", kFindingTitles.at(variantOf(finding.kind)),
                       finding.verdict.empty() ? "" : " (" + printable(finding.verdict) + ")",
                       printable(finding.summary), alignColumns(lines, {false, false, true}),
                       finding.advice.empty() ? "" : "  " + printable(finding.advice) + "\n");
}

void writeProcessTable(std::span<const Scene> scenes, const Sink& sink) {
    const auto columns = processColumns();
    std::vector<std::vector<std::string>> lines(1);
    std::vector<bool> rightAligned;
    for (const auto& column : columns) {
        lines.front().emplace_back(column.title);
        rightAligned.push_back(column.unit != Unit::Text);
    }
    for (const auto place : tightestFirst(scenes)) {
        Scene scene(scenes[place].trace, scenes[place].moment, scenes[place].device);
        const auto diagnosis = diagnose(scene);
        scene.diagnosis = &diagnosis;
        auto& line = lines.emplace_back();
        for (const auto& cell : processCells(scene)) line.push_back(format(cell, columns[line.size()].unit));
    }
    sink("Processes (--process PID or --process rank:N reports on one)\n" + alignColumns(lines, rightAligned) + "\n");
}

void writeTextReport(const Scene& scene, const Sink& sink) {
    const auto& trace = scene.trace;
    sink(headingOf(scene) + "\n");
    for (const auto& warning : scene.warnings()) sink("Warning: " + printable(warning) + "\n");
    if (scene.journal.lostEvents > 0)
        sink(formatCount(scene.journal.lostEvents, "event") + " could not be followed; the totals are exact.\n");
    if (trace.untrackedRows > 0)
        sink(formatCount(trace.untrackedRows, "object") + " did not fit the feed and are not listed.\n");
    const auto diagnosis = diagnose(scene);
    for (const auto& finding : diagnosis.findings) sink("\n" + findingText(finding));
    if (diagnosis.findings.empty()) sink("\nNo findings.\n");
    for (const auto& [kind, why] : diagnosis.unanswered) {
        if (kind == FindingKind::Growth) sink("Growth was not judged: " + printable(why) + ".\n");
    }
    writeDevices(scene, sink);
    if (const auto* peak = diagnosis.peakOf(scene.device)) writePeak(scene, *peak, sink);
    writeTable(scene, "Largest holders on " + format(scene.deviceName(scene.device), Unit::Text), TableId::Holders, 10,
               sink);
    if (trace.process.isTorchSnapshot()) writeTable(scene, "Pools", TableId::Pools, 10, sink);
    writeTable(scene, "Kernels", TableId::Kernels, 20, sink);
    writeTable(scene, "Caches", TableId::Caches, 20, sink);
    for (const auto& study : diagnosis.caches) {
        if (const auto* cache = scene.state.find(Kind::Cache, study.cache))
            sink("  " + printable(scene.text(cache->label)) + ": " + adviceOn(study, cache->amount) + "\n");
    }
    writeTable(scene, "Graphs", TableId::Graphs, 10, sink);
    writeTable(scene, "Environs", TableId::Environs, 10, sink);
    writeTable(scene, "Oldest handles", TableId::Handles, 5, sink);
    if (trace.liveness == Liveness::Died) writeTable(scene, "Last events", TableId::Events, 10, sink);
}

} // namespace tenure
