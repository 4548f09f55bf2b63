#include "commands.h"

#include <tenure/exports/csv.h>
#include <tenure/exports/json.h>
#include <tenure/exports/json_report.h>
#include <tenure/exports/report.h>
#include <tenure/sources/programs.h>
#include <tenure/sources/source.h>

#include <boost/json/serialize.hpp>
#include <fmt/core.h>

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

Status list(bool asJson) {
    const auto programs = listPrograms();
    if (asJson) return print(programsJson(programs));
    if (programs.empty()) return print("No program of yours is reporting to Tenure. `tenure demo` starts one.\n");
    std::vector<std::vector<std::string>> lines{{"PID", "Program", "Started", "State"}};
    for (const auto& program : programs) {
        lines.push_back({std::to_string(program.process.pid), printable(program.process.name),
                         format(valueOf(program.age()), Unit::Ago), printable(program.state())});
    }
    return print(alignColumns(lines, {true, false, false, false}));
}

Status report(const SourceOptions& options, bool asJson) {
    TENURE_TRY(source, openSource(options.source));
    TENURE_TRY(device, findDevice(source.trace, options.device));
    return writeFile("-", [&](const Sink& sink) {
        (asJson ? writeJsonReport : writeTextReport)(Scene(source.trace, device), sink);
    });
}

Status exportSource(const SourceOptions& options, const ExportOptions& target) {
    const auto extension = std::filesystem::path(target.output).extension().string();
    const bool asCsv = target.format.empty() ? strcasecmp(extension.c_str(), ".csv") == 0 : target.format == "csv";
    TENURE_TRY(source, openSource(options.source));
    TENURE_TRY(device, findDevice(source.trace, options.device));
    if (std::error_code ignored; asCsv && std::filesystem::equivalent(options.source, target.output, ignored)) {
        return fail(ErrorCode::Input, "the output would replace the source, " + options.source);
    }
    return writeFile(target.output, [&](const Sink& sink) {
        if (!asCsv) return writeSnapshot(source.trace, {}, sink);
        writeCsv(Scene(source.trace, device),
                 {.table = std::ranges::find(tableSpecs(), target.table, &TableSpec::key)->id}, sink);
    });
}

} // namespace tenure::cli
