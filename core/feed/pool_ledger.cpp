#include <tenure/feed/pool_ledger.h>

#include <map>

namespace tenure::feed {
namespace {

struct KnownDevice {
    explicit KnownDevice(DeviceKey key)
        : row({.key = key.index, .kind = Kind::Device, .variant = variantOf(key.kind)}), totals(row.id()) {}

    Published row;
    DeviceTotals totals;
    std::vector<Counters> spareCounters;
    std::vector<PoolLedger*> pools;
};

struct KnownDevices {
    std::mutex mutex;
    std::map<DeviceKey, KnownDevice> byKey;
};

KnownDevices*& knownDevicesPlace() {
    static auto* devices = new KnownDevices;
    return devices;
}

KnownDevices& knownDevices() {
    return *knownDevicesPlace();
}

} // namespace

Id publishDevice(const DeviceDescription& description) {
    const auto name = intern(description.name);
    const std::scoped_lock lock(knownDevices().mutex);
    auto& device = knownDevices().byKey.try_emplace(description.key, description.key).first->second;
    device.row.edit([&](Row& row) {
        if (name != 0) row.label = name;
        if (description.capacityBytes != 0) row.amount = description.capacityBytes;
    });
    return device.row.id();
}

void forgetDevices() {
    knownDevicesPlace() = new KnownDevices;
}

DeviceTotals::DeviceTotals(Id device) : counters(device, {Metric::PeakLiveBytes}) {}

PoolLedger::PoolLedger(const DeviceDescription& device, std::string_view name, std::uint64_t granuleBytes,
                       std::uint16_t flags)
    : m_domain(claimDomain()), m_deviceKey(device.key), m_row{.parent = publishDevice(device),
                                                              .amount = granuleBytes,
                                                              .label = intern(name),
                                                              .kind = Kind::Pool,
                                                              .flags = flags} {
    {
        const std::scoped_lock lock(knownDevices().mutex);
        auto& known = knownDevices().byKey.at(m_deviceKey);
        m_totals = &known.totals;
        if (known.spareCounters.empty()) {
            known.spareCounters.emplace_back(m_row.parent,
                                             std::initializer_list<Metric>{Metric::Allocations, Metric::UntrackedBlocks,
                                                                           Metric::UntrackedLiveBytes,
                                                                           Metric::UntrackedReservedBytes});
        }
        m_counters = std::move(known.spareCounters.back());
        known.spareCounters.pop_back();
        m_sharesDevice = !known.pools.empty();
        if (known.pools.size() == 1) {
            const std::scoped_lock otherLock(known.pools.front()->domain());
            known.pools.front()->m_sharesDevice = true;
        }
        known.pools.push_back(this);
    }
    if (m_row.has(flag::kSegments)) m_totals->counters.enable(Metric::PeakReservedBytes);
    const std::scoped_lock lock(*m_domain);
    m_row.id = m_domain->newId();
    m_slot = m_domain->add(m_row);
}

PoolLedger::~PoolLedger() {
    {
        const std::scoped_lock lock(*m_domain);
        m_domain->drop(m_slot);
    }
    const std::scoped_lock lock(knownDevices().mutex);
    auto& known = knownDevices().byKey.find(m_deviceKey)->second;
    known.spareCounters.push_back(std::move(m_counters));
    std::erase(known.pools, this);
}

void PoolLedger::rename(Entry entry, Id owner, const BlockLabel& label) noexcept {
    if (entry.slot == kNoSlot || !active()) return;
    auto row = m_domain->published(entry.slot);
    row.owner = owner;
    row.label = label.name;
    row.detail = label.type;
    row.variant = variantOf(label.category);
    row.flags |= flag::kNamedLate;
    if (row != m_domain->published(entry.slot)) m_domain->update(entry.slot, row);
}

PoolLedger::Entry PoolLedger::reserved(std::uint64_t address, std::uint64_t bytes) noexcept {
    if (!m_row.has(flag::kSegments)) {
        m_row.flags |= flag::kSegments;
        m_domain->update(m_slot, m_row);
        m_totals->counters.enable(Metric::PeakReservedBytes);
    }
    Row row{.id = m_domain->newId(), .parent = m_row.id, .key = address, .amount = bytes, .kind = Kind::Segment};
    const Slot slot = m_domain->add(row);
    m_totals->counters.raise(Metric::PeakReservedBytes, m_totals->reservedBytes += bytes);
    if (slot == kNoSlot) m_counters.add(Metric::UntrackedReservedBytes, bytes);
    return {row.id, slot};
}

void PoolLedger::released(Entry entry, std::uint64_t bytes) noexcept {
    m_domain->drop(entry.slot);
    m_totals->reservedBytes -= bytes;
    if (entry.slot == kNoSlot) m_counters.add(Metric::UntrackedReservedBytes, -bytes);
}

void PoolLedger::outOfMemory(std::uint64_t bytes, Id owner, const BlockLabel& label,
                             std::optional<std::uint64_t> poolFreeBytes,
                             std::optional<std::uint64_t> deviceFreeBytes) noexcept {
    m_domain->mark({.parent = device(),
                    .owner = owner,
                    .target = poolFreeBytes.value_or(kUnknown),
                    .key = deviceFreeBytes.value_or(kUnknown),
                    .amount = bytes,
                    .label = label.name,
                    .detail = label.type,
                    .stack = stackFor(label),
                    .kind = Kind::OutOfMemory});
}

} // namespace tenure::feed
