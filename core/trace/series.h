#pragma once

#include <tenure/events/row.h>

#include <deque>
#include <span>
#include <vector>

namespace tenure {

/// Equal stretches of time, as drawn side by side.
struct Columns {
    Time from = 0;
    Time width = 1;
    std::size_t count = 0;

    [[nodiscard]] Time startOf(std::size_t column) const { return from + (width * static_cast<Time>(column)); }
};

/// A few values over time, in bounded memory: recent time in fine buckets, and each older tier four times coarser.
/// A bucket keeps all the values as they were when the first was highest, so no spike is lost, and as they were at its
/// end.
class Series {
public:
    using Values = std::span<const std::uint64_t>;
    static constexpr unsigned kFinestBits = 22; ///< 4 ms.
    static constexpr std::size_t kTiers = 12;

    struct Bucket {
        Time start = 0; ///< Of its first change.
        std::vector<std::uint64_t> values;

        [[nodiscard]] Values peak() const { return Values(values).first(values.size() / 2); }
        [[nodiscard]] Values last() const { return Values(values).last(values.size() / 2); }
        bool operator==(const Bucket&) const = default;
    };

    /// Both are empty before the series began.
    struct Sample {
        Values peak;
        Values last;
        bool changed = false;
        Values own; ///< As `peak`, but without what was carried into the column.
    };

    /// Times must not decrease, and the number of values must not change.
    void record(Time time, Values values, std::size_t bucketsPerTier);

    /// From `time` on, counts `amount` of one value under another. Neither may be the first.
    void reassign(Time time, std::size_t from, std::size_t to, std::uint64_t amount);
    /// Forgets the buckets that reach past `time`.
    void endAt(Time time);

    /// Empty if nothing has been recorded.
    [[nodiscard]] Values latest() const { return tiers.empty() ? Values() : tiers.front().back().last(); }
    [[nodiscard]] std::vector<Sample> sample(const Columns& columns) const;
    /// The width of the buckets around `time`. Narrower columns would show changes earlier than they were.
    [[nodiscard]] Time resolutionAt(Time time) const;

    bool operator==(const Series&) const = default;

    /// Finest first; within a tier, oldest first. None is empty.
    std::vector<std::deque<Bucket>> tiers;
    unsigned finestBits = kFinestBits; ///< A bucket of the first tier is two to this power nanoseconds.

private:
    [[nodiscard]] unsigned bitsOf(std::size_t tier) const { return finestBits + (2 * static_cast<unsigned>(tier)); }
};

} // namespace tenure
