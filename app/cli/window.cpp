// The commands that open a window, and what they do where there can be none.

#include "commands.h"
#include "common/installation.h"
#include "job.h"
#include "probing.h"

#include <tenure/exports/report.h>

#include <tenure/sources/launched_program.h>
#include <tenure/sources/remote.h>

#include <fcntl.h>
#include <spawn.h>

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

/// The window has a session of its own, so Ctrl+C leaves it open, and closing it leaves the command running.
Status openWindowOn(const Descriptor& socket, const std::string& name) {
    constexpr int kHandedOver = 3;
    std::vector<std::string> words{programFolder() / "tenure-gui", "--feeds-from", std::to_string(kHandedOver),
                                   std::to_string(getpid()),       "--",           name};
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, socket.get(), kHandedOver);
    // It outlasts the command, and must not keep a pipe open after it.
    for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
        if (isatty(stream) == 0) posix_spawn_file_actions_addopen(&actions, stream, "/dev/null", O_RDWR, 0);
    }
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK);
    pid_t pid = 0;
    const int error =
        posix_spawn(&pid, words.front().c_str(), &actions, &attributes, pointersTo(words).data(), environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    if (error != 0) return failSystem("cannot start " + words.front(), error);
    return {};
}

/// On standard error, since standard output is the command's.
void reportWhenEnded(Job& job) {
    Source source;
    source.follower = std::make_unique<Follower>(job.program().takeFeeds());
    while (source.follower && job.attend()) source.fold(std::chrono::milliseconds(50));
    std::string text = "tenure: the command reported nothing: " + whyNothingWasReported() + "\n";
    if (!source.traces.empty()) {
        text = "\n";
        writeReport(*Opened::from(std::move(source), {}), false, [&](std::string_view piece) { text += piece; });
    }
    std::cerr << text;
}

} // namespace

Result<int> runAndShow(const std::vector<std::string>& command) {
    const HeldSignals signals;
    const auto obstacle = whyNoWindow();
    TENURE_TRY(job, Job::start(command, signals));
    if (obstacle.empty()) {
        const auto opened = openWindowOn(job.program().takeSocket(), command.front());
        if (!opened) std::cerr << "tenure: " << printable(opened.error().message) << '\n';
    } else {
        std::cerr << "tenure: there is no window, because " + obstacle + ". A report follows the command.\n";
        reportWhenEnded(job);
    }
    return job.finish();
}

Result<int> show(const SourceOptions& options) {
    const auto obstacle = whyNoWindow();
    if (obstacle.empty()) {
        std::vector<std::string> arguments;
        if (!options.device.empty()) arguments = {"--device", options.device};
        if (!options.process.empty()) arguments.insert(arguments.end(), {"--process", options.process});
        if (!options.source.empty()) arguments.insert(arguments.end(), {"--", options.source});
        return become("tenure-gui", arguments);
    }
    TENURE_CHECK(options.source.empty() || namesOnlyAHost(options.source)
                     ? list(options.source, false)
                     : Opened::from(options).and_then([](const Opened& opened) { return report(opened, false); }));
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
