#pragma once

#include <tenure/feed/handover.h>
#include <tenure/sources/source.h>

#include <stop_token>

namespace tenure {

/// A program that Tenure has started. Destroying this asks it to end, and waits.
class LaunchedProgram {
public:
    enum class Output : std::uint8_t { Shared, Discarded };

    /// `command` begins with the program's path. Standard error is always shared.
    [[nodiscard]] static Result<std::unique_ptr<LaunchedProgram>> start(std::vector<std::string> command,
                                                                        Output output);
    LaunchedProgram() = default;
    LaunchedProgram(const LaunchedProgram&) = delete;
    LaunchedProgram& operator=(const LaunchedProgram&) = delete;
    ~LaunchedProgram();

    /// Waits for its first feed. It is an error if it ends without one.
    [[nodiscard]] Result<Source> attach(const std::stop_token& stop = {});

    /// As a shell reports it. Empty while it runs.
    [[nodiscard]] std::optional<int> exitStatus();
    int wait();

private:
    void reap(int options);

    std::string m_name;
    std::unique_ptr<feed::HandoverSocket> m_socket;
    pid_t m_pid = 0;
    std::optional<int> m_status;
};

} // namespace tenure
