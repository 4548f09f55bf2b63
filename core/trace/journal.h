#pragma once

#include <tenure/trace/state.h>

#include <deque>

namespace tenure {

/// Things that happened and left no row behind. Each list keeps only its newest or costliest entries.
struct Journal {
    struct Incident {
        Row mark;          ///< Out of memory, misuse or a gap.
        Time until = 0;    ///< The last time that it happened, or the end of a gap.
        Ref ownerName = 0; ///< The owner itself may be long gone.
        std::uint64_t liveBytes = 0;
        std::uint64_t times = 1;
        std::uint64_t moment = 0; ///< Just after it first happened.
        bool operator==(const Incident&) const = default;
    };
    struct ReferenceChange {
        Time time = 0;
        Ref holder = 0;
        std::uint64_t before = 0; ///< The kernel's references, of all holders.
        std::uint64_t after = 0;
        bool operator==(const ReferenceChange&) const = default;
    };
    struct MissedKey {
        Ref text = 0;
        std::uint64_t misses = 0;
        std::uint64_t evictions = 0;
        std::uint64_t buildNanoseconds = 0;
        bool operator==(const MissedKey&) const = default;
    };

    /// Call it once `state` has the change. One of the rows may be without an id.
    void note(Time time, const Row& before, const Row& after, const State& state);
    void noteMark(std::uint64_t moment, Time time, const Row& mark, const State& state);

    /// The usual time between step marks, or zero.
    [[nodiscard]] Time stepPeriod() const;

    bool operator==(const Journal&) const = default;

    std::deque<Incident> incidents; ///< Repeats of one are counted in its first.
    std::deque<Incident> gaps;
    std::deque<Row> steps;
    HashMap<Id, std::vector<ReferenceChange>> referenceChanges; ///< By loaded kernel.
    HashMap<Id, HashMap<std::uint64_t, MissedKey>> missedKeys;  ///< By cache, then by hash.
    std::uint64_t unloadedKernels = 0;
    std::uint64_t lostEvents = 0;
};

} // namespace tenure
