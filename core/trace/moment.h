#pragma once

#include <tenure/trace/journal.h>

namespace tenure {

/// What the events alone show of a device, as opposed to the totals that the program keeps.
struct Observed {
    Id device = 0;
    std::uint64_t peakLiveBytes = 0;
    std::uint64_t peakEvent = 0; ///< The first moment with those bytes.
    std::uint64_t peakReservedBytes = 0;
    std::uint64_t allocations = 0;
};

/// The last changes and marks, but for counters and cache lookups. A drop has its whole row.
struct RecentEvents {
    struct Entry {
        std::uint64_t number = 0; ///< The moment that it leads to, or zero in an unused place.
        Event event;
        bool isChange = false; ///< A put of a row that was there before.
    };

    [[nodiscard]] const Entry& last() const { return ring[(next - 1) % ring.size()]; }

    std::array<Entry, 128> ring;
    std::size_t next = 0;
};

/// A process after some number of its events. That number names the moment, since events may share a time.
struct Moment {
    /// Returns the row that the event replaced or dropped, or one with no id.
    Row fold(const Event& event);

    /// Zero figures for a device that never had a block.
    [[nodiscard]] Observed observedOn(Id device) const;

    std::uint64_t events = 0;
    Time now = 0;
    State state;
    Journal journal;
    HashMap<Id, Observed> observed;
    RecentEvents recent;
    /// The events that follow a gap at its very time only bring the state up to date. Nothing happened then.
    Time catchingUpAt = -1;
};

} // namespace tenure
