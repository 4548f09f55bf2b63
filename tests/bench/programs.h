// Benchmarks that run other programs.
#pragma once

#include "comparison.h"

namespace tenure::bench {

using Words = std::vector<std::string>;

/// Runs a command, which may begin with variables, and gives its output. Throws if it fails.
std::string outputOf(const Words& command);
/// Runs a command to its end for each iteration, with its output discarded, and counts its peak memory as "bytes".
[[nodiscard]] Body running(std::function<Words()> command);

/// In a folder that lasts as long as the benchmarks.
[[nodiscard]] std::string scratchFile(const std::string& name);
[[nodiscard]] std::string builtProgram(const std::string& name);
[[nodiscard]] Words flatOutDemo(std::size_t steps);
/// The path of a recording of that command, made at the first call.
[[nodiscard]] std::string recordingOf(const std::string& name, const Words& command);
/// Within the folder that TENURE_SAMPLES names. Empty without one.
[[nodiscard]] std::string sampleFile(const std::string& name);
/// Empty if it has no PyTorch.
[[nodiscard]] const std::string& pythonWithTorch();

} // namespace tenure::bench
