#pragma once

#include <tenure/sources/launched_program.h>

namespace tenure {

inline constexpr std::string_view kSshScheme = "ssh://";

/// ssh://[USER@]HOST[:PORT][/TARGET]. The scheme may be left out.
struct SshAddress {
    [[nodiscard]] static Result<SshAddress> parse(std::string_view text);

    std::string authority; ///< As it was written.
    std::string host;
    std::string port;
    std::string target; ///< A process id or a path, or empty for the list of programs.
};

/// The user's own `ssh`, running `tenure stream` on the far side.
class SshLink {
public:
    /// Unless it `mayPrompt`, a login that would ask for something fails.
    [[nodiscard]] static Result<std::unique_ptr<SshLink>> start(const SshAddress& address, bool mayPrompt);

    /// Gives `take` each whole record that has come, and tells whether any bytes did. Throws Undecodable.
    bool read(const std::function<void(Batch&)>& take);
    void sleep(std::chrono::milliseconds time) const;

    [[nodiscard]] bool isClosed() const { return m_isClosed; }
    /// Once it is closed: why, unless the far side sent everything. ErrorCode::System is a failure of the link itself.
    [[nodiscard]] Status outcome();

private:
    std::string m_host;
    Descriptor m_output;
    Descriptor m_errors;
    std::unique_ptr<LaunchedProgram> m_ssh;
    std::string m_buffer;
    std::optional<std::uint32_t> m_version;
    bool m_isClosed = false;
    bool m_isWhole = false;
};

} // namespace tenure
