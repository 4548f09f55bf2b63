#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <vector>

namespace tenure {

/// Estimates how often a key has been seen lately: a count-min sketch whose counts are halved now and then.
class FrequencySketch {
public:
    explicit FrequencySketch(std::uint64_t capacity)
        : m_counts(std::bit_ceil(std::clamp<std::uint64_t>(capacity, 16, 1 << 18) * 16)),
          m_period(m_counts.size() * 5 / 8) {}

    void count(std::uint64_t key) {
        bool raised = false;
        for (const auto seed : kSeeds) {
            auto& count = m_counts[indexOf(key, seed)];
            raised |= count < kMaxCount;
            count = std::min<std::uint8_t>(count + 1, kMaxCount);
        }
        if (raised && ++m_counted >= m_period) {
            for (auto& count : m_counts) count /= 2;
            m_counted /= 2;
        }
    }

    [[nodiscard]] std::uint8_t estimate(std::uint64_t key) const {
        auto least = kMaxCount;
        for (const auto seed : kSeeds) least = std::min(least, m_counts[indexOf(key, seed)]);
        return least;
    }

private:
    static constexpr std::uint8_t kMaxCount = 15;
    static constexpr std::array<std::uint64_t, 4> kSeeds{0x9E3779B97F4A7C15, 0xC2B2AE3D27D4EB4F, 0xD6E8FEB86659FD93,
                                                         0xA0761D6478BD642F};

    [[nodiscard]] std::size_t indexOf(std::uint64_t key, std::uint64_t seed) const {
        const auto mixed = key * seed;
        return ((mixed ^ (mixed >> 32)) * seed >> 40) & (m_counts.size() - 1);
    }

    std::vector<std::uint8_t> m_counts;
    std::uint64_t m_period;
    std::uint64_t m_counted = 0;
};

} // namespace tenure
