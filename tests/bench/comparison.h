#pragma once

#include <benchmark/benchmark.h>

#include <functional>
#include <optional>
#include <string>

namespace tenure::bench {

using Body = std::function<void(benchmark::State&)>;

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
};

void compare(Comparison comparison);

void addPoolComparisons();
void addStoreComparisons();
void addMonitorComparisons();

} // namespace tenure::bench
