#include <tenure/sources/launched_program.h>

#include <fcntl.h>
#include <fmt/core.h>
#include <spawn.h>
#include <sys/wait.h>

#include <thread>

namespace tenure {
namespace {

std::vector<char*> pointersTo(std::vector<std::string>& words) {
    std::vector<char*> pointers;
    pointers.reserve(words.size() + 1);
    for (auto& word : words) pointers.push_back(word.data());
    pointers.push_back(nullptr);
    return pointers;
}

} // namespace

Result<std::unique_ptr<LaunchedProgram>> LaunchedProgram::start(std::vector<std::string> command, Output output) {
    TENURE_TRY(socket, feed::HandoverSocket::create());
    // The first of two equal names wins, so ours goes in front. Whoever launches a program here wants to see it.
    std::vector<std::string> variables{fmt::format("{}={}", feed::kHandoverVariable, socket->path().string())};
    for (char** variable = environ; *variable != nullptr; ++variable) {
        if (std::string_view(*variable) != "TENURE_FEED=off") variables.emplace_back(*variable);
    }
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    if (output == Output::Discarded)
        posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
    pid_t pid = 0;
    const int error = posix_spawnp(&pid, command.front().c_str(), &actions, nullptr, pointersTo(command).data(),
                                   pointersTo(variables).data());
    posix_spawn_file_actions_destroy(&actions);
    if (error != 0) return failSystem("cannot start " + command.front(), error);

    auto program = std::make_unique<LaunchedProgram>();
    program->m_name = std::filesystem::path(command.front()).filename();
    program->m_socket = std::move(socket);
    program->m_pid = pid;
    return program;
}

LaunchedProgram::~LaunchedProgram() {
    if (m_pid == 0 || exitStatus()) return;
    kill(m_pid, SIGTERM);
    for (int naps = 0; naps < 500 && !exitStatus(); ++naps) std::this_thread::sleep_for(std::chrono::milliseconds(10));
    if (!m_status) kill(m_pid, SIGKILL);
    wait();
}

Result<Source> LaunchedProgram::attach(const std::stop_token& stop) {
    while (!stop.stop_requested()) {
        const auto ended = exitStatus();
        if (const auto file = m_socket->receive(std::chrono::milliseconds(ended ? 0 : 20))) {
            m_socket.reset();
            return feed::Reader::open(fmt::format("/proc/self/fd/{}", file.get())).and_then(openFeed);
        }
        if (ended)
            return fail(ErrorCode::Input,
                        fmt::format("{} ended with status {} before it reported anything", m_name, *ended));
    }
    return fail(ErrorCode::Input, "the wait for " + m_name + " was cancelled");
}

void LaunchedProgram::reap(int options) {
    int status = 0;
    if (m_status) return;
    const auto found = waitpid(m_pid, &status, options);
    if (found == m_pid) m_status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
    if (found < 0 && errno != EINTR) m_status = 0; // SIGCHLD is ignored, so it has gone without a trace.
}

std::optional<int> LaunchedProgram::exitStatus() {
    reap(WNOHANG);
    return m_status;
}

int LaunchedProgram::wait() {
    while (!m_status) reap(0);
    return *m_status;
}

} // namespace tenure
