// The commands that open a window, and what they do where there can be none.

#include "commands.h"
#include "common/installation.h"

#include <tenure/exports/report.h>

#include <tenure/sources/launched_program.h>

#include <iostream>

namespace tenure::cli {
namespace {

/// Empty if there can be a window.
std::string whyNoWindow() {
    if (!hasDisplay()) return "there is no display (neither DISPLAY nor WAYLAND_DISPLAY is set)";
    if (access((programFolder() / "tenure-gui").c_str(), X_OK) != 0)
        return "this Tenure was built without the desktop app";
    return {};
}

/// Returns only on failure.
Failure become(const std::string& program, std::vector<std::string> arguments) {
    auto path = (programFolder() / program).string();
    arguments.insert(arguments.begin(), path);
    execv(path.c_str(), pointersTo(arguments).data());
    return failSystem("cannot start " + path);
}

Result<int> reportDemo(const std::vector<std::string>& command) {
    constexpr Time kWatched = 6 * kSecond;
    TENURE_TRY(program, LaunchedProgram::start(command, {.discardsOutput = true}));
    TENURE_TRY(source, follow(program->takeFeeds()));
    const auto& trace = *source.traces.begin()->second;
    while (trace.now < kWatched && source.follower) source.fold(std::chrono::milliseconds(50));
    TENURE_CHECK(source.status);
    TENURE_CHECK(writeFile("-", [&](const Sink& sink) { writeTextReport(Scene(trace), sink); }));
    return trace.liveness == Liveness::Running ? 0 : program->wait();
}

} // namespace

Result<int> show(const SourceOptions& options) {
    const auto obstacle = whyNoWindow();
    if (obstacle.empty()) {
        std::vector<std::string> arguments;
        if (!options.device.empty()) arguments = {"--device", options.device};
        if (!options.process.empty()) arguments.insert(arguments.end(), {"--process", options.process});
        if (!options.source.empty()) arguments.insert(arguments.end(), {"--", options.source});
        return become("tenure-gui", arguments);
    }
    TENURE_CHECK(options.source.empty() ? list(false) : Opened::from(options).and_then([](const Opened& opened) {
        return report(opened, false);
    }));
    std::cerr << "\nThere is no window, because " << obstacle << ".\n";
    return 0;
}

Result<int> demo(const std::vector<std::string>& arguments) {
    if (std::ranges::any_of(arguments, [](const auto& word) { return word == "-h" || word == "--help"; })) {
        return become("tenure-demo", arguments);
    }
    std::vector<std::string> command{programFolder() / "tenure-demo"};
    command.insert(command.end(), arguments.begin(), arguments.end());

    // A run of no steps checks the options and the device, and says what is wrong, before any window opens.
    auto trial = command;
    trial.emplace_back("--check");
    TENURE_TRY(check, LaunchedProgram::start(trial, {.discardsOutput = true}));
    if (const int status = check->wait(); status != 0) return status;
    check.reset();

    if (const auto obstacle = whyNoWindow(); !obstacle.empty()) {
        std::cout << "There is no window, because " << obstacle << ".\nWatching the demo for a few seconds instead.\n\n"
                  << std::flush;
        return reportDemo(command);
    }
    command.front() = "--";
    command.insert(command.begin(), "--demo");
    return become("tenure-gui", command);
}

} // namespace tenure::cli
