#pragma once

#include <tenure/base/device_key.h>
#include <tenure/feed/native_stack.h>
#include <tenure/feed/owner_tally.h>

#include <optional>

namespace tenure {

/// What a block is called. Interning costs more than allocating, so a hot path makes its labels once.
struct BlockLabel {
    BlockLabel() = default;
    explicit BlockLabel(std::string_view text, Category group = Category::Other, std::string_view typeAndShape = {},
                        const Site& site = Site::current()) noexcept
        : name(feed::intern(text)), type(feed::intern(typeAndShape)), stack(feed::intern(site)), category(group) {}

    Ref name = 0;
    Ref type = 0;
    Ref stack = 0;
    Category category = Category::Other;
};

} // namespace tenure

namespace tenure::feed {

/// The row of a device, which lasts as long as the process. A later description fills in what an earlier one lacked.
[[nodiscard]] Id publishDevice(const DeviceDescription& description);

/// With `startAsProbe` in a forked child: the parent's devices are not this feed's.
void forgetDevices();

struct DeviceTotals {
    explicit DeviceTotals(Id device);

    alignas(64) std::atomic<std::uint64_t> liveBytes = 0;
    std::atomic<std::uint64_t> reservedBytes = 0;
    Counters counters;
};

/// Reports one allocator, ours or the program's own. Calls on blocks and segments need `domain()` locked.
class PoolLedger {
public:
    struct Entry {
        Id id = 0;
        Slot slot = kNoSlot;
        std::uint32_t owner = 0; ///< Its place in the ledger's tally.
    };

    PoolLedger(const DeviceDescription& device, std::string_view name, std::uint64_t granuleBytes, std::uint16_t flags);
    PoolLedger(const PoolLedger&) = delete;
    PoolLedger& operator=(const PoolLedger&) = delete;
    ~PoolLedger();

    [[nodiscard]] Domain& domain() const { return *m_domain; }
    [[nodiscard]] Id device() const { return m_row.parent; }

    [[nodiscard]] Entry allocated(std::uint64_t address, std::uint64_t bytes, const OwnerRef& owner,
                                  const BlockLabel& label, std::uint64_t stream) {
        const auto tally = m_owners.add(owner);
        const auto stack = stackFor(label);
        auto& domain = *m_domain;
        Row row{.id = domain.newId(),
                .parent = m_row.id,
                .owner = owner.id(),
                .target = stream,
                .key = address,
                .amount = bytes,
                .label = label.name,
                .detail = label.type,
                .stack = stack,
                .kind = Kind::Block,
                .variant = variantOf(label.category)};
        const Slot slot = domain.add(row);
        m_counters.add(Metric::Allocations);
        m_totals->counters.raise(Metric::PeakLiveBytes, addLive(bytes));
        if (slot == kNoSlot) [[unlikely]]
            countUntracked(1, bytes);
        return {row.id, slot, tally};
    }

    /// The result may be the last reference to the block's owner, so it must be kept until the domain is unlocked.
    [[nodiscard]] OwnerRef freed(Entry entry, std::uint64_t bytes) noexcept {
        m_domain->drop(entry.slot);
        addLive(-bytes);
        if (entry.slot == kNoSlot) [[unlikely]]
            countUntracked(-1ULL, -bytes);
        return m_owners.remove(entry.owner);
    }

    /// Gives a block a name, owner and category that count from its allocation. The owner must outlive it.
    void rename(Entry entry, Id owner, const BlockLabel& label) noexcept;

    [[nodiscard]] Entry reserved(std::uint64_t address, std::uint64_t bytes) noexcept;
    /// By all the process's pools.
    [[nodiscard]] std::uint64_t deviceReservedBytes() const { return m_totals->reservedBytes; }
    void heldOutside(std::uint64_t bytes) noexcept {
        m_totals->counters.set(Metric::OutsideBytes, bytes);
        m_totals->counters.enable(Metric::OutsideBytes);
    }

    void released(Entry entry, std::uint64_t bytes) noexcept;
    void outOfMemory(std::uint64_t bytes, Id owner, const BlockLabel& label, std::optional<std::uint64_t> poolFreeBytes,
                     std::optional<std::uint64_t> deviceFreeBytes) noexcept;

private:
    /// A label is made once and used from many places, so a native stack is taken for each block.
    [[nodiscard]] Ref stackFor(const BlockLabel& label) const noexcept {
        if (m_takesStacks) [[unlikely]]
            return internNativeStack();
        return label.stack;
    }

    /// Most devices have one pool, whose lock then guards the device's total too.
    std::uint64_t addLive(std::uint64_t change) noexcept {
        auto& live = m_totals->liveBytes;
        if (m_sharesDevice) return live.fetch_add(change, std::memory_order_relaxed) + change;
        const auto total = live.load(std::memory_order_relaxed) + change;
        live.store(total, std::memory_order_relaxed);
        return total;
    }

    void countUntracked(std::uint64_t blocks, std::uint64_t bytes) noexcept {
        m_counters.add(Metric::UntrackedBlocks, blocks);
        m_counters.add(Metric::UntrackedLiveBytes, bytes);
    }

    std::shared_ptr<Domain> m_domain;
    DeviceKey m_deviceKey;
    bool m_sharesDevice = false;
    bool m_takesStacks = takesNativeStacks();
    DeviceTotals* m_totals = nullptr;
    OwnerTally m_owners;
    Counters m_counters; ///< About the device; handed on to its next pool, so its totals never fall.
    Row m_row;
    Slot m_slot = kNoSlot;
};

} // namespace tenure::feed
