#pragma once

#include <tenure/device/device.h>
#include <tenure/feed/pool_ledger.h>
#include <tenure/pool/tlsf.h>

namespace tenure {

/// A run of device addresses that is handed out by a Tlsf and backed page by page. The pool's lock guards it.
class AddressRange {
public:
    static constexpr std::uint64_t kUnitBytes = 256;

    AddressRange(Device& device, feed::PoolLedger& ledger) : m_device(&device), m_ledger(&ledger) {}

    Tlsf spans;

    [[nodiscard]] Address addressOf(Tlsf::Index index) const {
        return m_base + (spans.spanOf(index).offset * kUnitBytes);
    }
    [[nodiscard]] std::uint64_t mappedBytes() const {
        return (m_pages.size() - m_unmappedPages) * m_device->pageBytes();
    }
    [[nodiscard]] bool isMapped(Tlsf::Index index) const { return m_unmappedPages == 0 || scanMapped(index); }

    /// Adds addresses, not yet mapped, so that `list` has a free span of `units`.
    [[nodiscard]] Status grow(Tlsf::List list, std::uint32_t units);
    /// Maps what is missing under a span; on failure, nothing.
    [[nodiscard]] Status map(Tlsf::Index index);
    /// Gives back every page that lies wholly within a free span of `list`.
    void unmapFree(Tlsf::List list);
    /// Gives back every page, and the addresses.
    void close() noexcept;

private:
    [[nodiscard]] std::uint64_t pageUnits() const { return m_device->pageBytes() / kUnitBytes; }
    /// The pages that a span touches, as a half-open range.
    [[nodiscard]] std::pair<std::size_t, std::size_t> pagesUnder(Tlsf::Index index) const;
    [[nodiscard]] bool scanMapped(Tlsf::Index index) const;
    void unmap(std::size_t page) noexcept;

    Device* m_device;
    feed::PoolLedger* m_ledger;
    Address m_base = 0;
    std::uint64_t m_reservedBytes = 0;
    std::vector<feed::PoolLedger::Entry> m_pages; ///< An unmapped page has no id.
    std::size_t m_unmappedPages = 0;
};

} // namespace tenure
