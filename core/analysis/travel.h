#pragma once

// Going to other moments of a trace.

#include <tenure/analysis/scene.h>

namespace tenure {

struct TimeRange {
    Time from = 0;
    Time to = 0;

    [[nodiscard]] Time span() const { return to - from; }
    [[nodiscard]] bool contains(Time time) const { return from <= time && time <= to; }
    bool operator==(const TimeRange&) const = default;
};

struct Jump {
    enum class To : std::uint8_t { When, Number, Peak, OutOfMemory, NextStep, PreviousStep, NextEvent, PreviousEvent };

    To to = To::When;
    TimeRange within;        ///< For When. Of a stretch, less its end, the moment at which most memory was in use.
    std::uint64_t event = 0; ///< For Number: the moment after this many events.
};

/// The exact state that a jump from the scene's moment leads to, or why there is none.
[[nodiscard]] Result<Moment> travel(const Scene& scene, const Jump& jump);
/// The nearest moment that is kept. Its blocks have the names that they were given soon after.
[[nodiscard]] Moment momentOf(const Trace& trace, std::uint64_t number);

/// The moment just after the first mark of a kind that follows `from`; and after the last that precedes it.
[[nodiscard]] std::optional<std::uint64_t> nextMark(const Trace& trace, std::uint64_t from, Kind kind);
[[nodiscard]] std::optional<std::uint64_t> previousMark(const Trace& trace, std::uint64_t from, Kind kind);

/// A timeline of just this range, made from the events, where the trace's own is too coarse for `pixels`. Nothing where
/// that would take more than `mostEvents`.
[[nodiscard]] std::optional<Timeline> closeUp(const Trace& trace, TimeRange range, std::size_t pixels,
                                              std::uint64_t mostEvents);

} // namespace tenure
