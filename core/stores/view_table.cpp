#include <tenure/stores/view_table.h>

namespace tenure {

void ViewTable::Place::store(const Entry& entry) {
    constexpr auto kOrder = std::memory_order_release;
    node.store(entry.node, kOrder);
    deviceAndType.store(entry.deviceAndType, kOrder);
    id.store(entry.id, kOrder);
    address.store(entry.address, kOrder);
    bytes.store(entry.bytes, kOrder);
}

void ViewTable::grow() {
    const auto bits = std::max(m_bits + 1, 2U);
    auto& places = m_arrays.emplace_back(std::size_t{1} << bits);
    if (m_arrays.size() > 1) {
        for (const auto& former : m_arrays[m_arrays.size() - 2]) {
            if (former.node == NodeKey{}) continue;
            auto index = homeOf(former.node, bits);
            while (places[index].node != NodeKey{}) index = (index + 1) % places.size();
            places[index].store(former.load());
        }
    }
    ++m_version;
    m_places = places.data();
    m_bits = bits;
    ++m_version;
}

void ViewTable::reserveOne() {
    if (8 * (m_count + 1) > 5 * m_arrays.back().size()) grow();
}

void ViewTable::set(NodeKey node, const TensorView& view) noexcept {
    auto& place = placeOf(node, view.device);
    m_count += place.node == NodeKey{} ? 1 : 0;
    ++m_version;
    place.store({node, (numberOf(view.device) << 8) | variantOf(view.type), view.id, view.address, view.bytes});
    ++m_version;
}

/// Later entries move up into the hole, unless that would put them before their home.
void ViewTable::erase(NodeKey node, DeviceKey device) noexcept {
    auto& places = m_arrays.back();
    const auto mask = places.size() - 1;
    auto hole = static_cast<std::size_t>(&placeOf(node, device) - places.data());
    if (places[hole].node == NodeKey{}) return;
    --m_count;
    ++m_version;
    for (auto next = (hole + 1) & mask; places[next].node != NodeKey{}; next = (next + 1) & mask) {
        if (((next - homeOf(places[next].node, m_bits)) & mask) < ((next - hole) & mask)) continue;
        places[hole].store(places[next].load());
        hole = next;
    }
    places[hole].store({});
    ++m_version;
}

} // namespace tenure
