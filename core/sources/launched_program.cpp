#include <tenure/sources/launched_program.h>

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>

#include <format>
#include <thread>

namespace tenure {

std::vector<char*> pointersTo(std::vector<std::string>& words) {
    std::vector<char*> pointers;
    pointers.reserve(words.size() + 1);
    for (auto& word : words) pointers.push_back(word.data());
    pointers.push_back(nullptr);
    return pointers;
}

Result<std::unique_ptr<LaunchedProgram>> LaunchedProgram::start(std::vector<std::string> command, Options options) {
    TENURE_TRY(handover, feed::HandoverSocket::create());
    auto variables = options.variables;
    variables.push_back(std::format("{}={}", feed::kHandoverVariable, handover->path().string()));
    const auto ours = variables;
    for (char** entry = environ; *entry != nullptr; ++entry) {
        const std::string_view variable(*entry);
        const auto name = variable.substr(0, variable.find('=') + 1);
        // Whoever launches a program here wants to see it.
        if (variable != "TENURE_FEED=off" &&
            std::ranges::none_of(ours, [&](const auto& own) { return own.starts_with(name); }))
            variables.emplace_back(variable);
    }

    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    if (options.discardsOutput) posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
    if (options.streams) {
        posix_spawn_file_actions_adddup2(&actions, options.streams->first, STDOUT_FILENO);
        posix_spawn_file_actions_adddup2(&actions, options.streams->second, STDERR_FILENO);
        posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    }
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    if (options.blockedSignals) {
        posix_spawnattr_setsigmask(&attributes, &*options.blockedSignals);
        posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
    }
    pid_t pid = 0;
    const int error = posix_spawnp(&pid, command.front().c_str(), &actions, &attributes, pointersTo(command).data(),
                                   pointersTo(variables).data());
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    if (error != 0) return failSystem("cannot start " + command.front(), error);

    auto program = std::make_unique<LaunchedProgram>();
    program->m_handover = std::move(handover);
    program->m_pid = pid;
    return program;
}

LaunchedProgram::~LaunchedProgram() {
    if (m_pid == 0) return;
    signal(SIGTERM);
    for (int naps = 0; naps < 500 && !hasEnded(); ++naps) std::this_thread::sleep_for(std::chrono::milliseconds(10));
    signal(SIGKILL);
    wait();
}

std::unique_ptr<Supply> LaunchedProgram::takeFeeds() {
    auto feeds = std::make_unique<Feeds>();
    // This leaves the child to be reaped here, so it is safe on another thread.
    feeds->receiveOn(takeSocket(), [pid = static_cast<id_t>(m_pid)] {
        siginfo_t ended{};
        return waitid(P_PID, pid, &ended, WEXITED | WNOHANG | WNOWAIT) == 0 && ended.si_pid == 0;
    });
    return feeds;
}

void LaunchedProgram::signal(int number) {
    if (!hasEnded()) kill(m_pid, number);
}

void LaunchedProgram::reap(int options) {
    int status = 0;
    if (m_status) return;
    const auto found = waitpid(m_pid, &status, options);
    if (found == m_pid && WIFSIGNALED(status)) m_fatalSignal = WTERMSIG(status);
    if (found == m_pid) m_status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + m_fatalSignal;
    if (found < 0 && errno != EINTR) m_status = 0; // SIGCHLD is ignored, so it has gone without a trace.
}

bool LaunchedProgram::hasEnded() {
    reap(WNOHANG);
    return m_status.has_value();
}

int LaunchedProgram::wait() {
    while (!m_status) reap(0);
    return *m_status;
}

} // namespace tenure
