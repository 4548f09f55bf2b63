#include "workload.h"

namespace tenure::bench {

Workload::Workload(std::size_t tensors, std::uint64_t events, bool stores) : m_slots(tensors), m_stores(stores) {
    for (auto& owner : m_owners) owner = m_builder.owner("model " + std::to_string(m_random() % 1000));
    for (auto& name : m_names) name = m_builder.text("layer" + std::to_string(m_random() % 1000) + ".weight");
    std::uint64_t address = 1 << 20;
    for (auto& slot : m_slots) {
        slot = {.address = address, .bytes = std::uint64_t{256} << m_random() % 9};
        address += slot.bytes * (m_random() % 8 == 0 ? 2 : 1);
        refill(slot);
    }
    m_builder.segment(1 << 20, address - (1 << 20));
    m_builder.count(m_builder.device, Metric::PeakReservedBytes, address);
    m_cache = m_builder.put({.amount = 500, .label = m_builder.text("operators"), .kind = Kind::Cache});
    addGraph();
    constexpr std::uint64_t kTicks = 36'000;
    while (trace().events < events) churn(1 + (events / 2 / kTicks), 100 * kMillisecond);
}

void Workload::addGraph() {
    const auto graph = m_builder.put({.owner = m_owners[0], .label = m_builder.text("forward"), .kind = Kind::Graph});
    for (std::uint64_t position = 0; position < 30; ++position) {
        const auto name = m_builder.text("op" + std::to_string(position));
        const auto kernel = m_builder.put({.parent = m_builder.device, .label = name, .kind = Kind::Kernel});
        m_builder.hold(Role::KernelReference, m_owners.at(position % m_owners.size()), kernel, 1 + position);
        const auto node = m_builder.put({.parent = graph, .key = position, .label = name, .kind = Kind::Node});
        m_builder.put({.parent = node, .target = kernel, .kind = Kind::Hold, .variant = variantOf(Role::Link)});
        if (m_stores)
            m_builder.put({.parent = node,
                           .key = m_slots[position].address,
                           .kind = Kind::Hold,
                           .variant = variantOf(Role::Link)});
    }
}

void Workload::churn(std::uint64_t tensors, Time time) {
    m_builder.advance(time);
    for (std::uint64_t turn = 0; turn < tensors; ++turn) refill(m_slots[m_random() % m_slots.size()]);
    m_builder.count(m_cache, Metric::Lookups, m_lookups += 100 + (m_random() % 50));
    m_builder.count(m_cache, Metric::Misses, m_lookups / 10);
}

void Workload::refill(Slot& slot) {
    if (slot.hold != 0) m_builder.drop(Kind::Hold, slot.hold);
    if (slot.id != 0) m_builder.drop(Kind::Block, slot.id);
    slot.id = m_builder.block(slot.address, slot.bytes, m_owners.at(m_random() % m_owners.size()),
                              static_cast<Category>(1 + (m_random() % 5)), m_names.at(m_random() % m_names.size()));
    if (m_stores)
        slot.hold = m_builder.put(
            {.target = slot.id, .key = slot.address, .kind = Kind::Hold, .variant = variantOf(Role::Stored)});
}

} // namespace tenure::bench
