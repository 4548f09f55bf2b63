#pragma once

#include <cstdint>
#include <ctime>

namespace tenure::feed {

/// Whether the kernel itself trusts the processor's time-stamp counter, which costs half as much as `clock_gettime`.
[[nodiscard]] bool tscIsStable();

[[nodiscard]] inline std::int64_t nanosecondsOf(clockid_t clock) noexcept {
    timespec now{};
    clock_gettime(clock, &now);
    return (now.tv_sec * 1'000'000'000) + now.tv_nsec;
}

[[nodiscard]] inline std::uint64_t readTicks([[maybe_unused]] bool tsc) noexcept {
#ifdef __x86_64__
    if (tsc) [[likely]]
        return __builtin_ia32_rdtsc();
#endif
    return static_cast<std::uint64_t>(nanosecondsOf(CLOCK_MONOTONIC));
}

/// For readers: the first call for the TSC takes a few milliseconds to measure it, which a writer never has to spend.
[[nodiscard]] double nanosecondsPerTick(bool tsc);

} // namespace tenure::feed
