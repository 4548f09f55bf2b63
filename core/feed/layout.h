#pragma once

// The bytes that a writer and its readers share. Any change here needs a new kVersion.

#include <tenure/events/event.h>

#include <array>
#include <atomic>
#include <bit>
#include <cstdint>

namespace tenure::feed {

inline constexpr std::array<char, 8> kMagic{'T', 'E', 'N', 'U', 'R', 'E', 'F', 'D'};
inline constexpr std::uint32_t kVersion = 3;

inline constexpr std::uint64_t kMaxFeedBytes = 512ULL << 20;
inline constexpr std::size_t kMaxDomains = 128;
inline constexpr std::uint32_t kMaxTextBytes = 4000;
inline constexpr unsigned kFirstRingBits = 8;
inline constexpr unsigned kLastRingBits = 18;

using Word = std::atomic<std::uint64_t>;
static_assert(Word::is_always_lock_free);

/// A growable array that never moves: chunk k holds `FirstChunk << k` elements, at the file offset `chunks[k]`.
template <std::uint64_t FirstChunk> struct ChunkList {
    static constexpr std::size_t kChunks = 20;
    std::array<Word, kChunks> chunks;

    static constexpr std::size_t chunkOf(std::uint64_t index) { return std::bit_width(index / FirstChunk + 1) - 1; }
    static constexpr std::uint64_t startOf(std::size_t chunk) { return FirstChunk * ((1ULL << chunk) - 1); }
    static constexpr std::uint64_t sizeOf(std::size_t chunk) { return FirstChunk << chunk; }
};
using RowTable = ChunkList<128>;
using CounterTable = ChunkList<64>;
/// Bytes: each text is a 32-bit length and its content. One that would cross a chunk's end starts in the next chunk,
/// and a zero length (or no room for one) marks the skip.
using TextLog = ChunkList<32768>;

/// In the top byte of a text's length.
enum class TextForm : std::uint8_t {
    Plain,
    Stack,       ///< The Refs of its frames, each an earlier text, innermost first.
    NativeFrame, ///< A NativeFrame, then the path of its binary.
};
inline constexpr unsigned kTextFormShift = 24;
inline constexpr std::size_t kMaxStackFrames = 256;

struct NativeFrame {
    std::uint64_t offset;             ///< Of the call, as the binary's own addresses count.
    std::int64_t modifiedNanoseconds; ///< Of the binary, since one that has been rebuilt would give wrong names.
};

/// A row's place in its domain's table.
using Slot = std::uint32_t;
inline constexpr Slot kNoSlot = ~Slot{0};

/// Comes before the put that changes a row, with the row as it was. A drop has its whole row too, so a reader can undo
/// every event in a ring.
inline constexpr Op kFormer{3};

struct Record {
    std::uint64_t ticks;
    Slot slot;
    Op op;

    Row row;
};
static_assert(sizeof(Record) == 88);

/// Followed by `1 << bits` records. The event at position p is record `p mod (1 << bits)`.
struct alignas(64) RingHeader {
    std::uint64_t bits;
    std::uint64_t firstPosition; ///< Earlier events were gone before this ring replaced a smaller one.
};

/// The writer writes a record, publishes `head`, then updates the table.
struct alignas(64) DomainHeader {
    Word head;
    Word ring; ///< File offset of the current RingHeader.
    Word slotCount;
    RowTable table;
};

/// Written in place and sampled by readers. Its counter rows take the ids `id + metric`.
struct alignas(64) CounterSet {
    Word id; ///< Zero while unused or being reset.
    Word subject;
    Word metrics; ///< A bit for each Metric in use.
    std::array<Word, 21> values;
};
static_assert(kMetrics <= 21);

struct Identity {
    std::array<char, 8> magic;
    std::uint32_t version;
    std::uint32_t usesTsc;
    std::uint64_t startTicks;
    std::int64_t startUnixNanoseconds;
    std::int64_t pid;
    std::uint32_t origin;
    std::uint32_t rankPlusOne; ///< Zero for none.
    std::array<char, 128> name;
    std::array<char, 72> host;
};

struct Header {
    Identity identity;
    Word exited;
    Word untrackedRows;
    Word textBytes;
    Word counterSets;
    Word domainCount;
    TextLog texts;
    CounterTable counters;
    std::array<DomainHeader, kMaxDomains> domains;
};

} // namespace tenure::feed
