#include <tenure/feed/clock.h>

#include <fstream>
#include <limits>
#include <string>
#include <thread>

namespace tenure::feed {
namespace {

struct ClockPair {
    std::int64_t nanoseconds = 0;
    std::uint64_t ticks = 0;
};

/// Of several tries, the one least disturbed between its two readings.
ClockPair readBothClocks() {
    ClockPair best;
    auto narrowest = std::numeric_limits<std::uint64_t>::max();
    for (int attempt = 0; attempt < 16; ++attempt) {
        const auto before = readTicks(true);
        const auto nanoseconds = nanosecondsOf(CLOCK_MONOTONIC);
        const auto width = readTicks(true) - before;
        if (width < narrowest) best = {nanoseconds, before + (width / 2)};
        narrowest = std::min(narrowest, width);
    }
    return best;
}

} // namespace

bool tscIsStable() {
    std::string source;
    std::ifstream("/sys/devices/system/clocksource/clocksource0/current_clocksource") >> source;
    return source == "tsc";
}

double nanosecondsPerTick(bool tsc) {
    if (!tsc) return 1;
    static const double measured = [] {
        const auto first = readBothClocks();
        std::this_thread::sleep_for(std::chrono::milliseconds(3));
        const auto second = readBothClocks();
        return static_cast<double>(second.nanoseconds - first.nanoseconds) /
               static_cast<double>(second.ticks - first.ticks);
    }();
    return measured;
}

} // namespace tenure::feed
