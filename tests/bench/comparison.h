#pragma once

#include <tenure/base/result.h>

#include <benchmark/benchmark.h>

#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace tenure::bench {

/// A body that sets the counter "figure" is taken at its word. Times are in nanoseconds.
using Body = std::function<void(benchmark::State&)>;

/// One row of the final table: benchmarks of the same run, and the ratio of their medians.
struct Comparison {
    enum class Goal : std::uint8_t {
        Faster, ///< The best peer's figure is at least `limit` times the subject's.
        Within, ///< The subject's is at most `limit` times the best peer's.
        Points, ///< The subject's is at most `limit` above the best peer's.
    };
    /// Less is better in each. Bytes are the counter "bytes".
    enum class Measure : std::uint8_t { Time, Bytes, Count, Percent };
    struct Peer {
        std::string name;
        Body body;
    };

    std::string work;
    Body subject;
    std::vector<Peer> peers;
    Goal goal = Goal::Within;
    std::optional<double> limit;
    std::optional<double> ceiling; ///< For the subject's own figure.
    Measure measure = Measure::Time;
    int runs = 11;          ///< Of one iteration each. With zero, Google Benchmark chooses the iterations.
    Body baseline;          ///< If any, its figure is taken from all sides'.
    std::string difference; ///< Where the sides cannot do the same work.
};

void compare(Comparison comparison);
/// Says that rows are missing from the table.
void leaveOut(const std::string& rows, const std::string& why);

/// The same work on an input of a usual size, and on one ten times as large.
void compareSizes(const std::string& work, std::size_t usual, const std::function<Body(std::size_t)>& body, int runs);

[[nodiscard]] inline Body figureOf(std::function<double()> measure) {
    return [measure = std::move(measure)](benchmark::State& state) {
        for ([[maybe_unused]] auto iteration : state) state.counters["figure"] = state.counters["bytes"] = measure();
    };
}

inline void must(const Status& status) {
    if (!status) throw std::runtime_error(status.error().message);
}

[[nodiscard]] inline std::string onThreads(unsigned threads) {
    return threads == 1 ? ", 1 thread" : ", " + std::to_string(threads) + " threads";
}

void addEventComparisons();
void addPoolComparisons();
void addStoreComparisons();
void addCacheComparisons();
void addAppComparisons();
void addFrameComparisons();
void addHistoryComparisons();
void addProbeComparisons();
void addLibraryComparisons();
void addCommandComparisons();
void addServerComparisons();

} // namespace tenure::bench
