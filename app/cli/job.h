#pragma once

#include <tenure/sources/launched_program.h>

namespace tenure::cli {

/// Holds back the signals that would end this process, so that it can finish its work first.
class HeldSignals {
public:
    struct Signal {
        int number = 0;
        bool isFromTerminal = false; ///< Then the whole foreground group got it.
    };

    /// Make it before any thread starts.
    HeldSignals();

    [[nodiscard]] std::optional<Signal> take() const;
    /// What was blocked before.
    [[nodiscard]] const sigset_t& former() const { return m_former; }

private:
    sigset_t m_held{};
    sigset_t m_former{};
};

/// A user's command, with the probe, run as if Tenure were not in between.
class Job {
public:
    [[nodiscard]] static Result<Job> start(const std::vector<std::string>& command, const HeldSignals& signals);

    [[nodiscard]] LaunchedProgram& program() { return *m_program; }
    /// Passes on signals. False once the command has ended and what it left running has had a moment to end too.
    [[nodiscard]] bool attend();
    /// Waits for the command and gives its status. If a signal ended it, the same ends this process.
    int finish();

private:
    std::unique_ptr<LaunchedProgram> m_program;
    const HeldSignals* m_signals = nullptr;
    std::optional<std::chrono::steady_clock::time_point> m_endedAt;
    std::chrono::steady_clock::time_point m_nextLook;
};

} // namespace tenure::cli
