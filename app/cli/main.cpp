#include "check.h"
#include "commands.h"
#include "common/command_line.h"

#include <tenure/analysis/tables.h>

#include <csignal>

namespace tenure::cli {
namespace {

void addSource(CLI::App& command, SourceOptions& options, bool required) {
    command.add_option("source", options.source, kSourceHelp)->required(required)->type_name("");
    command.add_option("--process", options.process, "An id, a name or rank:N (the one with the highest peak)");
    command.add_option("--device", options.device, "Such as host:0 or cuda:1 (the one with the highest peak)");
}

int run(int argc, char** argv) {
    SourceOptions source;
    ExportOptions target;
    bool asJson = false;
    std::vector<std::string> words;
    std::string address = "127.0.0.1:9464";
    DiffOptions sides;
    CheckOptions limits;
    std::vector<std::string> tables;
    for (const auto& spec : tableSpecs()) tables.emplace_back(spec.key);

    CLI::App app(
        "Shows what a GPU or ML program holds, for whom, and since when.\nWith no command, opens the desktop app.",
        "tenure");
    app.require_subcommand(0, 1);
    addSource(app, source, false);
    auto* demoCommand = app.add_subcommand("demo", "Start the demo, and the app attached to it")->prefix_command();
    demoCommand->set_help_flag();
    auto* runCommand = app.add_subcommand("run", "Run a command with the PyTorch probe, and the app attached to it");
    runCommand->add_option("command", words, "-- COMMAND...")->type_name("");
    auto* recordCommand = app.add_subcommand("record", "Record a command, or a source, in one .tenure file");
    recordCommand->add_option("-o,--output", target.output, "The file to write; with %r, one for each rank")
        ->required();
    recordCommand->add_option("what", words, "-- COMMAND..., or one source")->type_name("");
    auto* listCommand = app.add_subcommand("list", "List the running and crashed programs that can be opened");
    listCommand->add_option("host", source.source, "ssh://HOST, for those of another machine")->type_name("");
    auto* serveCommand =
        app.add_subcommand("serve", "Give Prometheus the figures of all your programs on this machine");
    serveCommand->add_option("--listen", address, "(127.0.0.1:9464)")->type_name("ADDRESS:PORT");
    auto* streamCommand = app.add_subcommand("stream")->group("");
    streamCommand->add_option("source", source.source);
    auto* reportCommand = app.add_subcommand("report", "Print what a program holds");
    auto* exportCommand =
        app.add_subcommand("export", "Save a snapshot as JSON, one table as CSV, or the history for Perfetto");
    auto* diffCommand = app.add_subcommand("diff", "Compare two runs, snapshots or moments");
    diffCommand->add_option("sources", sides.sources, "The one before, and the one after")
        ->required()
        ->expected(2)
        ->type_name("");
    for (const auto& [name, values, help] : {std::tuple("--at", &sides.moments, "end, peak, oom or seconds (peak)"),
                                             {"--process", &sides.processes, "An id or a name"},
                                             {"--device", &sides.devices, "Such as cuda:1"}})
        diffCommand->add_option(name, *values, help + std::string("; or two, as A,B"))
            ->delimiter(',')
            ->allow_extra_args(false);
    auto* checkCommand = app.add_subcommand("check", "Exit with 1 if a limit is passed or a finding exists");
    addSource(*checkCommand, source, true);
    checkCommand->add_option("--max-peak", limits.maxPeak, "Of the bytes in use on any device, such as 2GiB")
        ->type_name("SIZE");
    checkCommand->add_option("--min-hit-rate", limits.minHitRates, "Such as operators=90; may be repeated")
        ->type_name("CACHE=PERCENT")
        ->allow_extra_args(false);
    checkCommand->add_option("--fail-on", limits.failOn, "Kinds of finding, with commas between")
        ->delimiter(',')
        ->allow_extra_args(false)
        ->check(CLI::IsMember(std::vector<std::string>(kFindingKeys.begin(), kFindingKeys.end())));
    for (auto* command : {listCommand, reportCommand, diffCommand}) command->add_flag("--json", asJson, "Print JSON");
    for (auto* command : {reportCommand, exportCommand}) {
        addSource(*command, source, true);
        command->add_option("--at", source.at, "end, peak, oom, or seconds from the start (end)");
    }
    exportCommand->add_option("-o,--output", target.output, "The file to write, or - for standard output")->required();
    exportCommand
        ->add_option("--format", target.format, "csv for a file ending in .csv, recording for .tenure, otherwise json")
        ->check(CLI::IsMember({"json", "csv", "perfetto", "recording"}));
    exportCommand->add_option("--table", target.table, "For CSV (tensors)")->check(CLI::IsMember(tables));
    // A command's words are kept from the parser, which would split one such as [1,2].
    const std::vector<std::string> all(argv, argv + argc);
    const auto dashes = argc > 1 && (all[1] == "run" || all[1] == "record") ? std::ranges::find(all, "--") : all.end();
    if (const auto status = parseCommandLine(app, static_cast<int>(dashes - all.begin()), argv)) return *status;
    const bool isCommand = dashes != all.end();
    if (isCommand && !words.empty()) return refuse("tenure", "give a source or a command, not both (see --help)");
    if (isCommand) words.assign(dashes + 1, all.end());

    const auto dispatch = [&]() -> Result<int> {
        if (*demoCommand) return demo(demoCommand->remaining());
        if (app.get_subcommands().empty()) return show(source);
        if ((*runCommand || isCommand) && words.empty())
            return fail(ErrorCode::Input, "give a command after -- (see --help)");
        if (*runCommand) return runAndShow(words);
        if (*recordCommand) return record(target.output, words, isCommand);
        std::signal(SIGXFSZ, SIG_IGN); // A file size limit is then an error with a message.
        if (*streamCommand) return stream(source.source).transform([] { return 0; });
        if (*serveCommand) return serve(address).transform([] { return 0; });
        if (*listCommand) return list(source.source, asJson).transform([] { return 0; });
        if (*checkCommand) return check(source, limits);
        if (*diffCommand) return diff(sides, asJson).transform([] { return 0; });
        if (*exportCommand) return exportSource(source, target).transform([] { return 0; });
        return Opened::from(source)
            .and_then([&](const Opened& opened) { return report(opened, asJson); })
            .transform([] { return 0; });
    };
    const auto status = dispatch();
    return status ? *status : refuse("tenure", printable(status.error().message));
}

} // namespace
} // namespace tenure::cli

int main(int argc, char** argv) try { return tenure::cli::run(argc, argv); } catch (const std::exception& error) {
    return tenure::refuse("tenure", error.what());
}
