#include "allocator.h"

#include <set>

namespace tenure::probe {

Allocator::Allocator(DeviceKey device, std::string_view name)
    : m_ledger({device, device.kind == DeviceKind::Host ? "CPU" : ""}, name, 1,
               device.kind == DeviceKind::Cuda ? flag::kSegments : 0) {
    if (device.kind == DeviceKind::Cuda)
        m_reuse.emplace(feed::CacheDescription{
            .name = device.text() + " allocator", .device = m_ledger.device(), .tellsOfEvictions = false});
}

void Allocator::allocated(std::uint64_t address, std::uint64_t bytes, const BlockLabel& label,
                          std::optional<std::uint64_t> reservedBytes) {
    if (reservedBytes) m_reuse->lookedUp(!guessSegments(*reservedBytes, address));
    const auto [place, isNew] = m_blocks.try_emplace(address);
    auto& block = place->second;
    if (!isNew) std::ignore = m_ledger.freed(block.entry, block.bytes);
    m_liveBytes += bytes - block.bytes;
    block = {m_ledger.allocated(address, bytes, {}, label, 0), bytes};
}

void Allocator::freed(std::uint64_t address, std::optional<std::uint64_t> reservedBytes) {
    if (reservedBytes) guessSegments(*reservedBytes, 0);
    const auto block = m_blocks.find(address);
    if (block == m_blocks.end()) return; // A forked child frees what its parent allocated.
    std::ignore = m_ledger.freed(block->second.entry, block->second.bytes);
    m_liveBytes -= block->second.bytes;
    m_blocks.erase(block);
}

void Allocator::outOfMemory(std::uint64_t bytes, const BlockLabel& label, std::optional<std::uint64_t> reservedBytes,
                            std::optional<std::uint64_t> deviceFreeBytes) {
    if (reservedBytes) guessSegments(*reservedBytes, 0);
    m_ledger.outOfMemory(bytes, 0, label,
                         reservedBytes ? std::optional(m_reservedBytes - std::min(m_reservedBytes, m_liveBytes))
                                       : std::nullopt,
                         deviceFreeBytes);
}

std::optional<std::uint64_t> Allocator::blockAround(std::uint64_t address) const {
    for (const auto& [start, block] : m_blocks) {
        if (address - start < block.bytes) return start;
    }
    return std::nullopt;
}

bool Allocator::rename(std::uint64_t address, Id owner, const BlockLabel& label) {
    const auto* block = lookUp(m_blocks, address);
    if (block == nullptr) return false;
    m_ledger.rename(block->entry, owner, label);
    return true;
}

void Allocator::reserve(Segment segment) {
    m_segments.emplace(segment.address, Held{m_ledger.reserved(segment.address, segment.bytes), segment.bytes});
    m_reservedBytes += segment.bytes;
}

Allocator::Segments::iterator Allocator::release(Segments::iterator segment) {
    m_ledger.released(segment->second.entry, segment->second.bytes);
    m_reservedBytes -= segment->second.bytes;
    return m_segments.erase(segment);
}

/// PyTorch gives back only segments without blocks, and puts a block at the start of the segment made for it.
bool Allocator::guessSegments(std::uint64_t reservedBytes, std::uint64_t newBlock) {
    const auto segmentAt = [&](std::uint64_t address) {
        const auto after = m_segments.upper_bound(address);
        return after != m_segments.begin() && address - std::prev(after)->first < std::prev(after)->second.bytes
                   ? std::prev(after)
                   : m_segments.end();
    };
    if (reservedBytes == m_reservedBytes) return false;
    ++m_guesses;
    if (reservedBytes < m_reservedBytes) {
        std::set<const Held*> used;
        for (const auto& [address, block] : m_blocks) {
            if (const auto segment = segmentAt(address); segment != m_segments.end()) used.insert(&segment->second);
        }
        for (auto segment = m_segments.begin(); segment != m_segments.end();)
            segment = used.contains(&segment->second) ? std::next(segment) : release(segment);
    }
    while (reservedBytes < m_reservedBytes) {
        const auto last = std::prev(m_segments.end());
        const auto address = last->first;
        release(last);
        if (reservedBytes > m_reservedBytes) reserve({address, reservedBytes - m_reservedBytes});
    }
    if (reservedBytes == m_reservedBytes) return false;
    const auto extended = segmentAt(newBlock);
    reserve({extended != m_segments.end() ? extended->first + extended->second.bytes : newBlock,
             reservedBytes - m_reservedBytes});
    return true;
}

void Allocator::sampled(const CardSample& sample) {
    if (!std::exchange(m_isDescribed, true)) std::ignore = feed::publishDevice(sample.description);
    const auto capacity = sample.description.capacityBytes;
    m_ledger.heldOutside(capacity - std::min(capacity, sample.freeBytes + m_reservedBytes));
}

void Allocator::sampledResident(std::uint64_t outsideBytes) {
    if (m_resident.id() != 0) return m_resident.edit([&](Row& row) { row.amount = outsideBytes; });
    m_resident = feed::Published({.parent = m_ledger.device(),
                                  .amount = outsideBytes,
                                  .kind = Kind::Counter,
                                  .variant = variantOf(Metric::ResidentBytes)});
}

void Allocator::setSegments(std::span<const Segment> segments) {
    std::map<std::uint64_t, std::uint64_t> missing;
    for (const auto& [address, bytes] : segments) missing[address] = bytes;
    for (auto segment = m_segments.begin(); segment != m_segments.end();) {
        const auto* bytes = lookUp(missing, segment->first);
        const bool isRight = bytes != nullptr && *bytes == segment->second.bytes;
        if (isRight) missing.erase(segment->first);
        segment = isRight ? std::next(segment) : release(segment);
    }
    for (const auto& [address, bytes] : missing) reserve({address, bytes});
}

} // namespace tenure::probe
