#pragma once

#include <tenure/analysis/charts.h>

namespace tenure {

/// Each block of a device that was live within the range, as a bar from its allocation to its free, as tall as it is
/// large. Where there are too many, those that held the most for the longest; the title says so.
[[nodiscard]] Plot plotLifetimes(const Trace& trace, Id device, TimeRange range, std::uint64_t mostEvents);

/// The same for a range that follows a live trace. After the first, a plot costs by the blocks that have changed.
class RollingLifetimes {
public:
    struct Life {
        Row block;
        Time until = 0;
        Ref ownerName = 0;
        double area = 0;
    };

    [[nodiscard]] Plot plot(const Trace& trace, Id device, TimeRange range, std::uint64_t mostEvents);

private:
    void keepLargestLive(const Trace& trace, const Rows& blocks);

    std::optional<std::uint64_t> m_moment;
    Id m_device = 0;
    Time m_asked = 0; ///< The start of the range.
    Time m_known = 0; ///< Frees are known from then on.
    std::vector<Life> m_ended;
    Rows m_live;
    std::optional<std::uint64_t> m_leastBytes; ///< Unless `m_live` has them all, it has those that are larger.
};

} // namespace tenure
