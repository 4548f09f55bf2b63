// Each command, whole, on a usual input and on one ten times as large.

#include "programs.h"
#include "workload.h"

#include <tenure/exports/output_file.h>
#include <tenure/sources/recording.h>

namespace tenure::bench {
namespace {

std::string demoRun(std::size_t steps) {
    auto command = flatOutDemo(steps);
    command.insert(command.end(), {"--scenario", "thrash", "--seed", "7"});
    return recordingOf("thrash-" + std::to_string(steps), command);
}

/// With five events to a tensor.
std::string crowdedRun(std::size_t tensors) {
    const auto path = scratchFile("crowded-" + std::to_string(tensors) + ".tenure");
    if (std::filesystem::exists(path)) return path;
    Workload workload(tensors, 5 * tensors);
    must(writeFile(path, [&](const Sink& sink) {
        writeRecording({{&workload.trace(), [](const Trace*) {}}}, sink, Progress::ignored());
    }));
    return path;
}

std::string crowdedSnapshot(std::size_t tensors) {
    const auto path = crowdedRun(tensors) + ".json";
    if (!std::filesystem::exists(path)) outputOf({builtProgram("tenure"), "export", crowdedRun(tensors), "-o", path});
    return path;
}

using Input = std::string (*)(std::size_t);

/// An empty word stands for the input.
void addCommand(const std::string& work, std::size_t usual, Input input, const Words& words) {
    compareSizes(
        "Command: " + work, usual,
        [=](std::size_t size) {
            return running([=] {
                auto command = words;
                command.front() = builtProgram(command.front());
                std::ranges::replace(command, "", input(size));
                return command;
            });
        },
        3);
}

} // namespace

void addCommandComparisons() {
    for (const auto& [what, usual, input] :
         {std::tuple(", {} steps of the demo", 200, &demoRun), {", {} tensors", 100'000, crowdedRun}}) {
        addCommand(std::string("report") + what, usual, input, {"tenure", "report", ""});
        addCommand(std::string("check") + what, usual, input, {"tenure", "check", "", "--max-peak", "1T"});
        addCommand(std::string("diff") + what, usual, input, {"tenure", "diff", "", "", "--at", "peak,end"});
        for (const std::string format : {"json", "csv", "perfetto", "recording"})
            addCommand("export " + format + what, usual, input,
                       {"tenure", "export", "", "--format", format, "-o", "-"});
        addCommand(std::string("the app's picture") + what, usual, input, {"tenure-gui", "", "--export-image", "-"});
    }
    addCommand("report, a snapshot of {} tensors", 100'000, crowdedSnapshot, {"tenure", "report", ""});
}

} // namespace tenure::bench
