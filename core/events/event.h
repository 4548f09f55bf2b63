#pragma once

#include <tenure/events/row.h>

#include <string>
#include <vector>

namespace tenure {

enum class Op : std::uint8_t {
    Put,  ///< Assigns a whole row, so replaying it is harmless.
    Drop, ///< Only the row's id and kind are set.
    Mark,
};

struct Event {
    Time time = 0;
    Op op = Op::Put;
    Row row;
};

struct ProcessInfo {
    std::string name;
    std::string host;
    std::int64_t pid = 0;
    std::int64_t startedUnixNanoseconds = 0;

    bool operator==(const ProcessInfo&) const = default;
};

enum class Liveness : std::uint8_t { Running, Exited, Died };

/// What a source has learnt since it was last asked.
struct Batch {
    std::vector<std::string> texts; ///< Each takes the next Ref. Any bytes at all.
    std::vector<Event> events;      ///< In order; times never decrease.
    Time now = 0;
    std::uint64_t writtenEvents = 0; ///< By the program, since it started.
    std::uint64_t untrackedRows = 0; ///< Live objects for which the feed had no room.
    Liveness liveness = Liveness::Running;
};

} // namespace tenure
