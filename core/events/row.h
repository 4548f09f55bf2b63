#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace tenure {

/// Names one object for the life of a process. Never reused, never an address; zero means none.
using Id = std::uint64_t;
/// Names an interned text. Zero is the empty text.
using Ref = std::uint32_t;
/// Nanoseconds since the program began to report. Inside a feed it holds raw clock ticks.
using Time = std::int64_t;

inline constexpr Time kMillisecond = 1'000'000;
inline constexpr Time kSecond = 1000 * kMillisecond;
/// Stands for a text that did not fit the feed's budget.
inline constexpr Ref kUnrecordedText = 1;

/// What a row is, and so what its fields mean. A kind refers only to kinds above it, which is the order of a
/// checkpoint. Recordings hold these numbers, and those of the enumerations below.
enum class Kind : std::uint8_t {
    None,
    Device,  ///< variant: DeviceKind; key: index; amount: capacity in bytes
    Pool,    ///< parent: device; amount: the granule to which blocks are rounded; target: its stream, with kOneStream
    Owner,   ///< key: when it was closed
    Cache,   ///< parent: device; amount: entry budget; key: byte budget; detail: policy
    Service, ///< A store, graph session, runner or back end. parent: device; detail: which of those
    Segment, ///< parent: pool; key: address; amount: bytes
    Block,   ///< parent: pool; key: address; amount: bytes; target: stream; variant: Category; detail: type and shape
    Kernel,  ///< parent: device; amount: binary size; key: nanoseconds to load
    Graph,   ///< key: graph id; detail: options
    Node,    ///< parent: graph; key: position; detail: operation
    Environ, ///< key: handle
    Hold,    ///< variant: Role; parent: container; target: what is held; amount: count; label: the owner's name
    Span,    ///< An annotation that is open. target: its thread
    Note,    ///< What the source has to say. variant: Topic; label: a sentence, or a setting's name; detail: its value
    Counter, ///< parent: subject; variant: Metric; amount: value
             // Marks, which change no state:
    Step,    ///< amount: step number
    Lookup,  ///< parent: cache; key: hash; variant: Outcome; amount: nanoseconds to build; target: bytes
    OutOfMemory, ///< parent: device; amount: request; key: free on the device; target: free in the pool
    Misuse,      ///< label: what was refused
    Gap,         ///< amount: events lost; since: when the reader last had them all
};
inline constexpr std::size_t kStateKinds = static_cast<std::size_t>(Kind::Counter) + 1;

[[nodiscard]] constexpr bool isState(Kind kind) {
    return kind > Kind::None && kind <= Kind::Counter;
}
[[nodiscard]] constexpr bool isMark(Kind kind) {
    return kind > Kind::Counter && kind <= Kind::Gap;
}

enum class Category : std::uint8_t { Other, Weights, Optimizer, KvCache, Gradients, Activations, Inputs, Results };
inline constexpr std::size_t kCategories = 8;
inline constexpr std::array<std::string_view, kCategories> kCategoryNames{
    "Other", "Weights", "Optimizer", "KV cache", "Gradients", "Activations", "Inputs", "Results"};

enum class Role : std::uint8_t {
    KernelReference,
    Handle,       ///< key: the handle; detail: its name
    EnvironValue, ///< key: the value's key
    Stored,       ///< A tensor in the tensor store. key: its node
    Lease,        ///< A lease on a tensor.
    Link,         ///< From a graph node to an input node, a kernel, or the `key` of a stored tensor. It only points.
};

enum class Topic : std::uint8_t { Warning, Setting };

enum class Outcome : std::uint8_t { Hit, Miss, Insert, Eviction };

/// Totals that the writer keeps, so they stay exact however far a reader falls behind.
enum class Metric : std::uint8_t {
    PeakLiveBytes,
    PeakReservedBytes,
    Allocations,
    UntrackedBlocks,
    UntrackedLiveBytes,
    UntrackedReservedBytes,
    Lookups,
    Misses,
    Evictions,
    Entries,
    CachedBytes,
    MissNanoseconds,
    Launches,
    LastLaunch,    ///< A time.
    OutsideBytes,  ///< Of a device: held, but by none of the process's pools.
    ResidentBytes, ///< Of the host: the process's own resident memory, less its blocks there.
};
inline constexpr std::size_t kMetrics = static_cast<std::size_t>(Metric::ResidentBytes) + 1;

namespace flag {
inline constexpr std::uint16_t kClosed = 1;     ///< An owner or cache that has ended, or a graph no longer registered.
inline constexpr std::uint16_t kSegments = 2;   ///< A pool that reports what it reserves.
inline constexpr std::uint16_t kContiguous = 4; ///< A pool whose blocks may span segments that touch.
inline constexpr std::uint16_t kSaved = 8;      ///< A graph saved into the graph session.
inline constexpr std::uint16_t kHasSource = 16; ///< A graph with a source graph.
inline constexpr std::uint16_t kCaptured = 32;  ///< A graph with an executable form.
inline constexpr std::uint16_t kOneStream = 64; ///< A pool whose free blocks serve one stream alone.
inline constexpr std::uint16_t kPrivate = 128;  ///< A pool that serves only a CUDA graph or those who ask for it.
inline constexpr std::uint16_t kOlder = 256;    ///< A block from before the source's history, so `since` is unknown.
inline constexpr std::uint16_t kFreeing = 512;  ///< A block that was freed, and waits for another stream.
inline constexpr std::uint16_t kNamedLate = 1024; ///< A block whose name, owner and category hold from its start.
} // namespace flag

/// Stands in a numeric field of a mark for a figure that the writer did not know.
inline constexpr std::uint64_t kUnknown = ~std::uint64_t{0};

/// The one shape in which every object travels and is stored.
struct Row {
    Id id = 0;
    Id parent = 0;
    Id owner = 0;
    Id target = 0;
    Time since = 0;
    std::uint64_t key = 0;
    std::uint64_t amount = 0;
    Ref label = 0;
    Ref detail = 0;
    Ref stack = 0; ///< Frames, innermost first, one to a line: function, tab, file:line.
    Kind kind = Kind::None;
    std::uint8_t variant = 0;
    std::uint16_t flags = 0;

    bool operator==(const Row&) const = default;

    [[nodiscard]] bool has(std::uint16_t bit) const { return (flags & bit) != 0; }
    [[nodiscard]] std::size_t category() const { return variant % kCategories; }
    template <typename Variant> [[nodiscard]] bool is(Variant value) const {
        return variant == static_cast<std::uint8_t>(value);
    }
};

template <typename Variant> [[nodiscard]] constexpr std::uint8_t variantOf(Variant value) {
    return static_cast<std::uint8_t>(value);
}

} // namespace tenure
