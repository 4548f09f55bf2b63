#include "commands.h"

#include "terminal_progress.h"

#include <tenure/analysis/diagnosis/diagnose.h>
#include <tenure/exports/csv.h>
#include <tenure/exports/diff_report.h>
#include <tenure/exports/json.h>
#include <tenure/exports/json_report.h>
#include <tenure/exports/perfetto.h>
#include <tenure/exports/report.h>
#include <tenure/sources/programs.h>
#include <tenure/sources/recording.h>
#include <tenure/sources/remote.h>
#include <tenure/sources/source.h>

#include <boost/json/serialize.hpp>

#include <format>

namespace tenure::cli {
namespace {

Status print(std::string_view text) {
    return writeFile("-", [&](const Sink& sink) { sink(text); });
}

std::string programsJson(const std::vector<Program>& programs) {
    boost::json::array entries;
    for (const auto& program : programs) {
        auto entry = processJson(program.process, program.running ? Liveness::Running : Liveness::Died);
        entry["feed"] = validUtf8(program.feed.string());
        entry["problem"] = program.problem.empty() ? boost::json::value() : boost::json::value(program.problem);
        entries.push_back(std::move(entry));
    }
    return "{\"processes\":" + boost::json::serialize(entries) + "}\n";
}

} // namespace

Status list(const std::string& host, bool asJson) {
    TENURE_TRY(programs, host.empty() ? listPrograms() : listRemotePrograms(host, Progress::ignored()));
    if (asJson) return print(programsJson(programs));
    if (programs.empty()) return print("No program of yours is reporting to Tenure. `tenure demo` starts one.\n");
    std::vector<std::vector<std::string>> lines{{"PID", "Program", "Started", "State"}};
    for (const auto& program : programs) {
        lines.push_back({std::to_string(program.process.pid), printable(program.process.name),
                         format(valueOf(program.age()), Unit::Ago), printable(program.state())});
    }
    return print(alignColumns(lines, {true, false, false, false}));
}

void writeReport(const Opened& opened, bool asJson, const Sink& sink) {
    const auto scenes = opened.scenes();
    if (asJson) return writeJsonReport(scenes, sink);
    if (scenes.size() > 1) writeProcessTable(scenes, sink);
    writeTextReport(scenes.front(), sink);
}

Status report(const Opened& opened, bool asJson) {
    return writeFile("-", [&](const Sink& sink) { writeReport(opened, asJson, sink); });
}

Status diff(const DiffOptions& options, bool asJson) {
    if (std::max({options.processes.size(), options.devices.size(), options.moments.size()}) > 2)
        return fail(ErrorCode::Input, "give an option once for both sources, or once for each");
    const auto open = [&](std::size_t side) {
        const auto of = [&](const std::vector<std::string>& values) {
            return values.empty() ? "" : values[std::min(side, values.size() - 1)];
        };
        return Opened::from(
            {options.sources[side], of(options.processes), of(options.devices), of(options.moments), true});
    };
    TENURE_TRY(before, open(0));
    TENURE_TRY(after, open(1));
    return writeFile("-", [&](const Sink& sink) { writeDifference(before.scene(), after.scene(), asJson, sink); });
}

Status exportSource(const SourceOptions& options, const ExportOptions& target) {
    auto format = target.format;
    const auto extension = std::filesystem::path(target.output).extension().string();
    if (format.empty() && strcasecmp(extension.c_str(), ".csv") == 0) format = "csv";
    if (format.empty() && strcasecmp(extension.c_str(), ".tenure") == 0) format = "recording";
    const bool isHistory = format == "perfetto" || format == "recording";
    if (isHistory && !options.at.empty())
        return fail(ErrorCode::Input, "--at chooses one moment, and this format holds them all");
    TENURE_TRY(opened, Opened::from(options));
    auto scene = opened.scene();
    std::optional<Diagnosis> diagnosis;
    const bool isSnapshot = !scene.trace.snapshotName.empty();
    if (isHistory && isSnapshot)
        return fail(ErrorCode::Input, options.source + " is a snapshot of one moment, so it has no history to write");
    if (std::error_code ignored;
        (!isSnapshot || format == "csv") && std::filesystem::equivalent(options.source, target.output, ignored))
        return fail(ErrorCode::Input, "the output would replace the source, " + options.source);
    TerminalProgress progress("Writing");
    return writeFile(target.output, [&](const Sink& sink) {
        if (isHistory) return (format == "perfetto" ? writePerfetto : writeRecording)(opened.traces, sink, progress);
        if (format == "csv" && target.table == tableSpec(TableId::MissedKeys).key)
            scene.diagnosis = &diagnosis.emplace(diagnose(scene));
        if (format == "csv")
            return writeCsv(scene, {.table = std::ranges::find(tableSpecs(), target.table, &TableSpec::key)->id}, sink);
        if (scene.isLatest()) return writeSnapshot(scene.trace, {}, sink);
        writeSnapshot(snapshotOf(scene), {}, sink);
    });
}

} // namespace tenure::cli
