#pragma once

// Getting the probe into a command's processes, and noticing where it did not arrive.

#include <optional>
#include <string>
#include <vector>

#include <sys/types.h>

namespace tenure::cli {

/// "NAME=value" for each variable that the command must have changed.
[[nodiscard]] std::vector<std::string> probeVariables();

/// A descendant of this process that has loaded PyTorch without the probe.
[[nodiscard]] std::optional<pid_t> findUnprobedProcess();

/// Why a command may have reported nothing.
[[nodiscard]] std::string whyNothingWasReported();

} // namespace tenure::cli
