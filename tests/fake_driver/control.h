#pragma once

// The test driver is a libcuda.so.1 with three GPUs made of host memory, the last without virtual memory management.
// It runs each kernel's host build, as late as the rules allow, and notes every rule that is broken.

#include <cstdint>
#include <string>

namespace tenure::fake {

inline constexpr std::uint64_t kCapacityBytes = std::uint64_t{1} << 30;
inline constexpr std::uint64_t kContextBytes = std::uint64_t{100} << 20;

/// Returned by the library's `fakeDriverControl`.
struct Control {
    /// Makes the call after `skipped` others fail with a CUresult. CUDA_ERROR_ILLEGAL_ADDRESS also loses every context.
    void (*failCall)(std::uint64_t skipped, int error);
    /// Forgets a failure that was planned, and says whether it came.
    bool (*stopFailing)();
    /// What has leaked and which rules were broken since the last audit; empty if nothing.
    std::string (*audit)();
    /// As if another process held this much of every GPU.
    void (*setForeignBytes)(std::uint64_t bytes);
    /// The GPU of the calling thread's current context, or -1.
    int (*currentDevice)();
    std::uint64_t (*graphLaunches)();
};

} // namespace tenure::fake
