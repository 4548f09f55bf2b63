#pragma once

#include <tenure/events/row.h>

#include <optional>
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

    bool operator==(const Event&) const = default;
};

/// How a process came to be seen, which decides what can be known of it.
enum class Origin : std::uint8_t {
    Library, ///< It uses the stores or the C API.
    Probe,   ///< It is a PyTorch program under `tenure run`.
    TorchSnapshot,
    UntimedTorchSnapshot, ///< Its events are a microsecond apart only so that they can be drawn.
};
inline constexpr std::array<std::string_view, 4> kOriginKeys{"library", "probe", "torch_snapshot",
                                                             "untimed_torch_snapshot"};
inline constexpr Time kUntimedEvent = 1000;

struct ProcessInfo {
    std::string name;
    std::string host;
    std::int64_t pid = 0; ///< Zero when unknown, as is the next.
    std::int64_t startedUnixNanoseconds = 0;
    Origin origin = Origin::Library;
    std::optional<std::uint32_t> rank;

    [[nodiscard]] bool isCalled(std::string_view text) const {
        return text == name || text == std::to_string(pid) || (rank && text == "rank:" + std::to_string(*rank));
    }
    [[nodiscard]] bool hasTimes() const { return origin != Origin::UntimedTorchSnapshot; }
    [[nodiscard]] bool isTorchSnapshot() const { return origin >= Origin::TorchSnapshot; }

    bool operator==(const ProcessInfo&) const = default;
};

enum class Liveness : std::uint8_t { Running, Exited, Died };

/// What a source has learnt of one process since it was last asked.
struct Batch {
    std::size_t process = 0;                 ///< Counted in the order of their first batches.
    std::optional<ProcessInfo> introduction; ///< In its first batch.
    std::vector<std::string> texts;          ///< Each takes the next Ref. Any bytes at all.
    std::vector<Event> events;               ///< In order; times never decrease.
    Time now = 0;
    std::uint64_t writtenEvents = 0; ///< By the program, since it started.
    std::uint64_t untrackedRows = 0; ///< Live objects for which the feed had no room.
    Liveness liveness = Liveness::Running;
};

} // namespace tenure
