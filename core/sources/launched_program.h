#pragma once

#include <tenure/feed/handover.h>
#include <tenure/sources/feeds.h>

#include <csignal>

namespace tenure {

/// A program that Tenure has started. Destroying this asks it to end, and waits.
class LaunchedProgram {
public:
    struct Options {
        bool discardsOutput = false;                ///< Standard error is always shared.
        std::vector<std::string> variables;         ///< "NAME=value", each in place of ours.
        std::optional<sigset_t> blockedSignals;     ///< In place of those of the calling thread.
        std::optional<std::pair<int, int>> streams; ///< In place of standard output and error. Then it has no input.
    };

    /// `command` begins with the program's path or name.
    [[nodiscard]] static Result<std::unique_ptr<LaunchedProgram>> start(std::vector<std::string> command,
                                                                        Options options);
    LaunchedProgram() = default;
    LaunchedProgram(const LaunchedProgram&) = delete;
    LaunchedProgram& operator=(const LaunchedProgram&) = delete;
    ~LaunchedProgram();

    /// Those of the program and all its descendants. Take either these or the socket on which they arrive, once.
    [[nodiscard]] std::unique_ptr<Supply> takeFeeds();
    [[nodiscard]] Descriptor takeSocket() { return m_handover->takeSocket(); }

    void signal(int number);
    [[nodiscard]] bool hasEnded();
    /// Waits for its end, and gives its status as a shell reports it.
    int wait();
    /// The signal that ended it, or zero.
    [[nodiscard]] int fatalSignal() const { return m_fatalSignal; }

private:
    void reap(int options);

    std::unique_ptr<feed::HandoverSocket> m_handover;
    pid_t m_pid = 0;
    std::optional<int> m_status;
    int m_fatalSignal = 0;
};

/// For `execv` and its kin. The pointers are into `words`.
[[nodiscard]] std::vector<char*> pointersTo(std::vector<std::string>& words);

} // namespace tenure
