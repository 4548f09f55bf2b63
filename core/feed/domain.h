#pragma once

#include <tenure/base/short_lock.h>
#include <tenure/feed/clock.h>
#include <tenure/feed/layout.h>

#include <vector>

namespace tenure::feed {

class Region;

/// Takes `count` consecutive ids that no other call in this process gets.
[[nodiscard]] Id takeIds(std::uint64_t count) noexcept;

/// A lock, and the ring and table of the rows changed under it. Every call but `lock` needs the lock.
/// Several users may share a domain, so nothing that can reach another domain may run while it is held.
class alignas(64) Domain {
public:
    /// Without a region, a domain only locks and hands out ids.
    Domain(Region* region, DomainHeader* header, bool usesTsc);

    void lock() noexcept { m_lock.lock(); }
    void unlock() noexcept { m_lock.unlock(); }

    [[nodiscard]] Id newId() noexcept {
        if (m_nextId == m_endId) [[unlikely]]
            refillIds();
        return m_nextId++;
    }

    /// Publishes a new row and sets its `since`. Returns kNoSlot if the feed is off or has no room for it.
    /// Inlined, so that the row goes from registers to the feed: copying one just built on the stack stalls the
    /// processor.
    [[nodiscard, gnu::always_inline]] Slot add(Row& row) noexcept {
        if (m_region == nullptr) return kNoSlot;
        if (m_freeCount == 0 && !growTable()) [[unlikely]]
            return kNoSlot;
        const Slot slot = m_freeSlots[--m_freeCount];
        auto& place = rowAt(slot);
        auto& record = begin(slot, Op::Put);
        row.since = static_cast<Time>(record.ticks);
        record.row = row;
        publish();
        place = row;
        return slot;
    }

    void update(Slot slot, const Row& row) noexcept {
        if (m_region == nullptr || slot == kNoSlot) return;
        auto& place = rowAt(slot);
        const auto ticks = readTicks(m_usesTsc);
        advance() = {ticks, slot, kFormer, place};
        publish();
        advance() = {ticks, slot, Op::Put, row};
        publish();
        place = row;
    }

    void drop(Slot slot) noexcept {
        if (m_region == nullptr) return;
        if (slot == kNoSlot) [[unlikely]] {
            forgetUntracked();
            return;
        }
        auto& place = rowAt(slot);
        m_freeSlots[m_freeCount++] = slot;
        begin(slot, Op::Drop).row = place;
        publish();
        place.id = 0;
    }

    void mark(const Row& row) noexcept {
        if (m_ring == nullptr) return;
        auto& record = begin(kNoSlot, Op::Mark);
        record.row = row;
        record.row.since = static_cast<Time>(record.ticks);
        publish();
    }

    /// The row in a slot that is in use.
    [[nodiscard]] const Row& published(Slot slot) noexcept { return rowAt(slot); }

    /// Stops all writing. For a forked child, in which no other thread exists.
    void disown() noexcept {
        m_region = nullptr;
        m_ring = nullptr;
    }

private:
    /// The table comes into use this many slots at a time.
    static constexpr Slot kPageSlots = RowTable::sizeOf(0);

    [[gnu::always_inline]] Record& advance() noexcept {
        if ((m_head & (m_mask >> 2)) == 0) [[unlikely]]
            growRingIfHot();
        const auto& upcoming = m_ring[(m_head + 8) & m_mask];
        __builtin_prefetch(&upcoming, 1);
        __builtin_prefetch(&upcoming.row.amount, 1);
        return m_ring[m_head & m_mask];
    }

    /// Reading the clock takes a while, so whatever can be loaded before it is.
    [[gnu::always_inline]] Record& begin(Slot slot, Op op) noexcept {
        auto& record = advance();
        record.ticks = readTicks(m_usesTsc);
        record.slot = slot;
        record.op = op;
        return record;
    }
    void publish() noexcept {
        m_header->head.store(++m_head, std::memory_order_release);
        std::atomic_thread_fence(std::memory_order_release); // The table and the next record change after the head.
    }
    Row& rowAt(Slot slot) noexcept { return m_pages[slot / kPageSlots][slot % kPageSlots]; }

    [[gnu::cold]] void refillIds() noexcept;
    [[gnu::cold]] bool growTable() noexcept;
    [[gnu::cold]] void forgetUntracked() noexcept;
    [[gnu::cold]] void growRingIfHot() noexcept;
    void replaceRing(unsigned bits) noexcept;

    ShortLock m_lock;
    bool m_usesTsc;
    Region* m_region;
    DomainHeader* m_header;
    Record* m_ring = nullptr;
    std::uint64_t m_mask = 0;
    std::uint64_t m_head = 0;
    Id m_nextId = 0;
    Id m_endId = 0;
    std::vector<Slot> m_freeSlots; ///< Has room for every slot, so a drop never allocates.
    std::size_t m_freeCount = 0;
    std::vector<Row*> m_pages;
    std::uint64_t m_firstPosition = 0;
    unsigned m_refusals = 0; ///< Rows turned away since the table last tried to grow.
};

} // namespace tenure::feed
