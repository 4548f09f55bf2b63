#pragma once

#include <tenure/trace/state.h>

#include <algorithm>

namespace tenure {

/// Where a device's capacity has gone. The four parts add up to it.
struct CapacityShares {
    std::uint64_t liveBytes = 0;
    std::uint64_t cachedBytes = 0;  ///< Reserved by a pool, and not in use.
    std::uint64_t outsideBytes = 0; ///< Contexts, other libraries and other processes.
    std::uint64_t freeBytes = 0;

    [[nodiscard]] std::uint64_t total() const { return liveBytes + cachedBytes + outsideBytes + freeBytes; }
    bool operator==(const CapacityShares&) const = default;
};

/// Unknown unless the program has sampled the device. What the pools have taken since is counted out of the free bytes.
[[nodiscard]] inline std::optional<CapacityShares> sharesOfCapacity(const State& state, Id device) {
    const auto* row = state.find(Kind::Device, device);
    const auto outside = state.metric(device, Metric::OutsideBytes);
    if (row == nullptr || row->amount == 0 || !outside) return std::nullopt;
    const auto& usage = state.usage(device);
    const auto live = std::min(usage.live.bytes, row->amount);
    const auto reserved = std::clamp(usage.reservedBytes, live, row->amount);
    const auto elsewhere = std::min(*outside, row->amount - reserved);
    return CapacityShares{live, reserved - live, elsewhere, row->amount - reserved - elsewhere};
}

} // namespace tenure
