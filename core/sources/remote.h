#pragma once

// Programs and files on another machine.

#include <tenure/base/progress.h>
#include <tenure/sources/programs.h>
#include <tenure/sources/ssh.h>

namespace tenure {

/// A program is connected to again whenever the link drops, and goes on after a gap.
[[nodiscard]] Result<std::unique_ptr<Supply>> connectTo(const SshAddress& address);

/// Each has its ssh:// address in place of a feed.
[[nodiscard]] Result<std::vector<Program>> listRemotePrograms(const std::string& host, Progress& progress);

/// "ssh://HOST", with no process or path.
[[nodiscard]] bool namesOnlyAHost(std::string_view source);

} // namespace tenure
