#pragma once

#include "system.h"

#include <tenure/feed/cache_ledger.h>
#include <tenure/feed/pool_ledger.h>

#include <map>

namespace tenure::probe {

/// One of PyTorch's allocators, as far as its reports show it. Every use of the probe's feed is under Watched's lock,
/// which stands in for those of the domains.
class Allocator {
public:
    struct Segment {
        std::uint64_t address = 0;
        std::uint64_t bytes = 0;
    };

    Allocator(DeviceKey device, std::string_view name);

    /// `reservedBytes` is the caching allocator's own total, after the event.
    void allocated(std::uint64_t address, std::uint64_t bytes, const BlockLabel& label,
                   std::optional<std::uint64_t> reservedBytes);
    void freed(std::uint64_t address, std::optional<std::uint64_t> reservedBytes);
    void outOfMemory(std::uint64_t bytes, const BlockLabel& label, std::optional<std::uint64_t> reservedBytes,
                     std::optional<std::uint64_t> deviceFreeBytes);
    /// The start of the block that has this address. It looks at every block.
    [[nodiscard]] std::optional<std::uint64_t> blockAround(std::uint64_t address) const;
    /// False if it has no block there.
    bool rename(std::uint64_t address, Id owner, const BlockLabel& label);

    /// Reports give only the total reserved, so segments are guessed from how that changes until they are set.
    void setSegments(std::span<const Segment> segments);
    void sampled(const CardSample& sample);
    /// An event, not a sampled total, since steps may be shorter than a reader's period.
    void sampledResident(std::uint64_t outsideBytes);
    [[nodiscard]] std::uint64_t guesses() const { return m_guesses; }
    [[nodiscard]] std::uint64_t reservedBytes() const { return m_reservedBytes; }
    [[nodiscard]] std::uint64_t liveBytes() const { return m_liveBytes; }

private:
    struct Held {
        feed::PoolLedger::Entry entry;
        std::uint64_t bytes = 0;
    };
    using Segments = std::multimap<std::uint64_t, Held>;

    /// `newBlock` is where a block is about to be. True if that needed more memory from the device.
    bool guessSegments(std::uint64_t reservedBytes, std::uint64_t newBlock);
    void reserve(Segment segment);
    Segments::iterator release(Segments::iterator segment);

    feed::PoolLedger m_ledger;
    std::optional<feed::CacheLedger> m_reuse;
    HashMap<std::uint64_t, Held> m_blocks;
    Segments m_segments;
    std::uint64_t m_liveBytes = 0;
    std::uint64_t m_reservedBytes = 0;
    std::uint64_t m_guesses = 0;
    bool m_isDescribed = false;
    feed::Published m_resident;
};

} // namespace tenure::probe
