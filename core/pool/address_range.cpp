#include <tenure/pool/address_range.h>

#include <algorithm>

namespace tenure {

Status AddressRange::grow(Tlsf::List list, std::uint32_t units) {
    const auto pageBytes = m_device->pageBytes();
    if (m_reservedBytes == 0) {
        // Holes cost addresses but no memory, so there are more addresses than the device could ever fill.
        constexpr std::uint64_t kMostBytes = kUnitBytes * 0xFFFF'FFFF;
        const auto capacity = std::min(m_device->description().capacityBytes, kMostBytes);
        const auto bytes = std::clamp(4 * capacity, pageBytes, kMostBytes) / pageBytes * pageBytes;
        TENURE_TRY(base, m_device->reserve(bytes));
        m_base = base;
        m_reservedBytes = bytes;
    }
    const auto pages = (units - spans.tailUnits(list) + pageUnits() - 1) / pageUnits();
    if ((m_pages.size() + pages) * pageBytes > m_reservedBytes) {
        return fail(ErrorCode::OutOfMemory, "the pool has run out of addresses");
    }
    m_pages.resize(m_pages.size() + pages);
    m_unmappedPages += pages;
    spans.grow(list, static_cast<std::uint32_t>(pages * pageUnits()));
    return {};
}

std::pair<std::size_t, std::size_t> AddressRange::pagesUnder(Tlsf::Index index) const {
    const auto span = spans.spanOf(index);
    return {span.offset / pageUnits(), (span.offset + pageUnits() + span.units - 1) / pageUnits()};
}

bool AddressRange::scanMapped(Tlsf::Index index) const {
    const auto [first, end] = pagesUnder(index);
    return std::ranges::all_of(std::span(m_pages).subspan(first, end - first),
                               [](const auto& page) { return page.id != 0; });
}

Status AddressRange::map(Tlsf::Index index) {
    const auto pageBytes = m_device->pageBytes();
    const auto [first, end] = pagesUnder(index);
    // A large request that cannot fit should not fill the device, and starve others, on the way to finding out.
    constexpr std::uint64_t kFewPages = 16;
    const auto missing = static_cast<std::uint64_t>(
        std::ranges::count(std::span(m_pages).subspan(first, end - first), Id{0}, &feed::PoolLedger::Entry::id));
    if (missing > kFewPages) {
        TENURE_TRY(memory, m_device->memory());
        if (missing * pageBytes > memory.freeBytes)
            return fail(ErrorCode::OutOfMemory, m_device->key().text() + " is full");
    }
    std::vector<std::size_t> added;
    added.reserve(end - first);
    for (auto page = first; page < end; ++page) {
        if (m_pages[page].id != 0) continue;
        if (auto mapped = m_device->mapPage(m_base + (page * pageBytes)); !mapped) {
            for (const auto undone : added) m_device->unmapPage(m_base + (undone * pageBytes));
            return mapped;
        }
        added.push_back(page);
    }
    for (const auto page : added) m_pages[page] = m_ledger->reserved(m_base + (page * pageBytes), pageBytes);
    m_unmappedPages -= added.size();
    return {};
}

void AddressRange::unmap(std::size_t page) noexcept {
    if (m_pages[page].id == 0) return;
    m_ledger->released(std::exchange(m_pages[page], {}), m_device->pageBytes());
    m_device->unmapPage(m_base + (page * m_device->pageBytes()));
    ++m_unmappedPages;
}

void AddressRange::unmapFree(Tlsf::List list) {
    for (const auto span : spans.freeSpans(list)) {
        const auto end = (std::uint64_t{span.offset} + span.units) / pageUnits();
        for (auto page = (span.offset + pageUnits() - 1) / pageUnits(); page < end; ++page) unmap(page);
    }
}

void AddressRange::close() noexcept {
    for (std::size_t page = 0; page < m_pages.size(); ++page) unmap(page);
    if (m_reservedBytes != 0) m_device->unreserve(m_base, std::exchange(m_reservedBytes, 0));
}

} // namespace tenure
