#pragma once

#include <tenure/trace/journal.h>

#include <span>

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

/// One of the rows may be without an id.
struct BlockChange {
    Row before;
    Row after;
    Time time = 0;
    Id device = 0;
    Ref ownerName = 0; ///< Of a block that has gone, as its owner may have by now.
};

/// A process after some number of its events. That number names the moment, since events may share a time.
struct Moment {
    /// Returns the row that the event replaced or dropped, or one with no id.
    Row fold(const Event& event);

    /// Zero figures for a device that never had a block.
    [[nodiscard]] Observed observedOn(Id device) const;

    /// Begins a new list of the blocks that change, or ends it. With it, a view that was made from every block can be
    /// brought up to date at the cost of the changes.
    void listChanges(bool wanted);
    /// Unknown unless the list began at that moment and has stayed short.
    [[nodiscard]] std::optional<std::span<const BlockChange>> changesSince(std::optional<std::uint64_t> moment) const;

    std::uint64_t events = 0;
    Time now = 0;
    State state;
    Journal journal;
    HashMap<Id, Observed> observed;
    RecentEvents recent;
    /// The events that follow a gap at its very time only bring the state up to date. Nothing happened then.
    Time catchingUpAt = -1;

private:
    void noteChange(Time time, const Row& before, const Row& after);

    std::optional<std::uint64_t> m_changesFrom;
    std::vector<BlockChange> m_changes;
};

} // namespace tenure
