#include <tenure/feed/domain.h>

#include <tenure/feed/region.h>

#include <algorithm>

namespace tenure::feed {

Id takeIds(std::uint64_t count) noexcept {
    static constinit std::atomic<Id> next = 1;
    return next.fetch_add(count, std::memory_order_relaxed);
}

Domain::Domain(Region* region, DomainHeader* header, bool usesTsc)
    : m_usesTsc(usesTsc), m_region(region), m_header(header) {
    if (m_region != nullptr) replaceRing(kFirstRingBits);
}

void Domain::refillIds() noexcept {
    constexpr std::uint64_t kBatch = 1024;
    m_nextId = takeIds(kBatch);
    m_endId = m_nextId + kBatch;
}

bool Domain::growTable() noexcept {
    constexpr unsigned kRefusalsBetweenTries = 4096;
    const auto used = static_cast<Slot>(m_pages.size()) * kPageSlots;
    const auto chunk = RowTable::chunkOf(used);
    auto& offset = m_header->table.chunks[chunk];
    if (m_ring != nullptr && offset == 0 && m_refusals++ % kRefusalsBetweenTries == 0) {
        try {
            m_freeSlots.resize(RowTable::startOf(chunk + 1));
            m_pages.reserve(m_freeSlots.size() / kPageSlots);
            offset = m_region->extend(RowTable::sizeOf(chunk) * sizeof(Row));
        } catch (const std::bad_alloc&) { // NOLINT(bugprone-empty-catch): the row is counted as untracked below
        }
    }
    if (offset == 0) {
        m_region->header().untrackedRows.fetch_add(1, std::memory_order_relaxed);
        return false;
    }
    m_refusals = 0;
    m_pages.push_back(m_region->at<Row>(offset) + (used - RowTable::startOf(chunk)));
    for (Slot back = 1; back <= kPageSlots; ++back) m_freeSlots[m_freeCount++] = used + kPageSlots - back;
    m_header->slotCount.store(used + kPageSlots, std::memory_order_release);
    return true;
}

void Domain::forgetUntracked() noexcept {
    m_region->header().untrackedRows.fetch_sub(1, std::memory_order_relaxed);
}

/// Runs before each quarter of the ring is overwritten, and spares that quarter if a reader may not have had it yet.
void Domain::growRingIfHot() noexcept {
    constexpr std::uint64_t kKeptTicks = 1ULL << 32; // One to four seconds on either clock.
    const auto capacity = m_mask + 1;
    const auto bits = static_cast<unsigned>(std::countr_zero(capacity));
    const auto nextCheck = m_head + (capacity / 4);
    if (bits == kLastRingBits || nextCheck < m_firstPosition + capacity) return;
    if (readTicks(m_usesTsc) - m_ring[nextCheck & m_mask].ticks < kKeptTicks) replaceRing(bits + 2);
}

void Domain::replaceRing(unsigned bits) noexcept {
    const auto capacity = 1ULL << bits;
    const auto offset = m_region->extendForRing(sizeof(RingHeader) + (capacity * sizeof(Record)));
    if (offset == 0) return;
    auto* records = m_region->at<Record>(offset + sizeof(RingHeader));
    m_firstPosition = std::max(m_firstPosition, m_head - std::min(m_head, m_mask + 1));
    for (auto position = m_firstPosition; position < m_head; ++position) {
        records[position & (capacity - 1)] = m_ring[position & m_mask];
    }
    *m_region->at<RingHeader>(offset) = {bits, m_firstPosition};
    m_header->ring.store(offset, std::memory_order_release);
    m_ring = records;
    m_mask = capacity - 1;
}

} // namespace tenure::feed
