#pragma once

#include <tenure/base/result.h>
#include <tenure/events/event.h>

#include <filesystem>
#include <optional>

namespace tenure {

/// A program of this user, on this machine, whose feed can be found.
struct Program {
    ProcessInfo process;
    bool running = false;
    std::filesystem::path feed; ///< What opens it: a path, or for a feed that is not in the folder, the process id.
    std::string problem;        ///< Why the feed cannot be read, if so.

    /// Nanoseconds since it started, where its feed can be read.
    [[nodiscard]] std::optional<std::uint64_t> age() const;
    /// "running" or "died", or the problem.
    [[nodiscard]] std::string state() const;
    bool operator==(const Program&) const = default;
};

/// Those running, then those that died and left their feed; newest first.
[[nodiscard]] std::vector<Program> listPrograms();

/// Process ids repeat, so these are of the running program with that id, or else of the one that had it last. A program
/// that uses the library under the probe has two.
[[nodiscard]] Result<std::vector<std::filesystem::path>> findFeeds(std::int64_t pid);

} // namespace tenure
