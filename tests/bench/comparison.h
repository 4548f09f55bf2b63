#pragma once

#include <benchmark/benchmark.h>

#include <functional>
#include <optional>
#include <string>

namespace tenure::bench {

using Body = std::function<void(benchmark::State&)>;

/// A body that sets the counter "seconds" is taken at its word.
/// One row of the final table: two benchmarks of the same run, and the ratio of their median times.
struct Comparison {
    enum class Goal : std::uint8_t {
        Faster, ///< `reference` takes at least `ratio` times as long as `subject`.
        Within, ///< `subject` takes at most `ratio` times as long as `reference`.
    };

    std::string work;
    std::string against;
    Goal goal = Goal::Faster;
    std::optional<double> ratio;
    Body subject;
    Body reference;
    bool weighs = false; ///< Then each side's counter "bytes" is compared, not its time.
    bool isSlow = false; ///< Then each side runs seven times, once each.
    Body baseline;       ///< If any, its time is taken from both sides'.
};

void compare(Comparison comparison);

void addPoolComparisons();
void addStoreComparisons();
void addMonitorComparisons();
void addHistoryComparisons();
void addProbeComparisons();

/// Runs a command to its end for each iteration, with its output discarded, and counts its peak memory as "bytes".
[[nodiscard]] Body running(std::function<std::vector<std::string>()> command);
/// In a folder that lasts as long as the benchmarks.
[[nodiscard]] std::string scratchFile(const std::string& name);
[[nodiscard]] std::string builtProgram(const std::string& name);

} // namespace tenure::bench
