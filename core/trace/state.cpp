#include <tenure/trace/state.h>

#include <algorithm>

namespace tenure {
namespace {

constexpr std::uint64_t kAdd = 1;
constexpr std::uint64_t kRemove = -kAdd;

/// Removes a tally that has come to nothing.
template <typename Map, typename Key>
void addTo(Map& tallies, const Key& key, std::uint64_t sign, std::uint64_t amount) {
    const auto place = tallies.try_emplace(key).first;
    place->second.bytes += sign * amount;
    place->second.count += sign;
    if (place->second.count == 0) tallies.erase(place);
}

void addTo(RowIndex& index, std::uint64_t value, std::uint64_t sign, Id id) {
    return sign == kAdd ? index.add(value, id) : index.remove(value, id);
}

} // namespace

Row State::put(const Row& row) {
    if (!isState(row.kind) || row.id == 0 || (row.kind == Kind::Hold && row.variant >= kRoles)) return {};
    auto& table = m_tables[row.kind == Kind::Hold ? kStateKinds + row.variant : variantOf(row.kind)];
    const auto [place, isNew] = table.try_emplace(row.id, row);
    if (isNew) {
        count(row, kAdd);
        return {};
    }
    const Row former = std::exchange(place->second, row);
    if (former != row) {
        count(former, kRemove);
        count(row, kAdd);
    }
    return former;
}

Row State::drop(Kind kind, Id id) {
    if (!isState(kind)) return {};
    const std::size_t first = kind == Kind::Hold ? kStateKinds : variantOf(kind);
    for (auto& table : std::span(m_tables).subspan(first, kind == Kind::Hold ? kRoles : 1)) {
        const auto place = table.find(id);
        if (place == table.end()) continue;
        const Row former = place->second;
        table.erase(place);
        count(former, kRemove);
        return former;
    }
    return {};
}

void State::prefetch(std::span<const Event> events) const {
    constexpr std::size_t kRowsInCache = 10'000;
    const auto& blocks = rows(Kind::Block);
    if (blocks.size() < kRowsInCache) return;
    [[maybe_unused]] volatile std::uint16_t lastField = 0; // A function that only prefetched would be optimised away.
    for (const auto& event : events) {
        if (const auto* block = lookUp(blocks, event.row.id)) lastField = block->flags;
    }
}

void State::count(const Row& row, std::uint64_t sign) {
    switch (row.kind) {
    case Kind::Pool:
    case Kind::Segment:
    case Kind::Block: countInPool(row, sign); break;
    case Kind::Hold:
        if (row.is(Role::KernelReference)) addTo(m_references, row.target, sign, row.amount);
        if (std::ranges::count(kBlockRoles, static_cast<Role>(row.variant)) != 0)
            addTo(m_holdsByBlock[row.variant], row.target, sign, row.id);
        if (row.is(Role::Stored)) addTo(m_storedByKey, row.key, sign, row.id);
        break;
    case Kind::Counter:
        addTo(m_metrics, std::pair(row.parent, row.variant), sign, row.amount);
        if (row.is(Metric::UntrackedBlocks)) m_usage[row.parent].live.count += sign * row.amount;
        if (row.is(Metric::UntrackedReservedBytes)) m_usage[row.parent].reservedBytes += sign * row.amount;
        if (row.is(Metric::UntrackedLiveBytes)) {
            m_usage[row.parent].live.bytes += sign * row.amount;
            m_usage[row.parent].bytesByCategory[variantOf(Category::Other)] += sign * row.amount;
        }
        break;
    default: break;
    }
}

void State::countInPool(const Row& row, std::uint64_t sign) {
    const auto place = m_layouts.try_emplace(row.kind == Kind::Pool ? row.id : row.parent).first;
    auto& layout = place->second;
    // A pool keeps its first device for as long as anything is counted under it, so that totals always come back to
    // zero.
    if (row.kind == Kind::Pool && layout.rowCount == 0) layout.device = row.parent;
    auto& usage = m_usage[layout.device];
    if (row.kind == Kind::Block) {
        layout.live.count += sign;
        layout.live.bytes += sign * row.amount;
        usage.live.count += sign;
        usage.live.bytes += sign * row.amount;
        usage.bytesByCategory[row.category()] += sign * row.amount;
        addTo(m_holdings, Holding::of(layout.device, row), sign, row.amount);
        m_layoutsLost = m_layoutsLost || m_moved.size() > rows(Kind::Block).size();
        if (!m_layoutsLost) m_moved.push_back({row.id, row.parent, row.key});
    } else if (row.kind == Kind::Segment) {
        layout.reservedBytes += sign * row.amount;
        usage.reservedBytes += sign * row.amount;
        if (sign == kAdd) layout.segments[{row.key, row.id}] = row.amount;
        if (sign == kRemove) layout.segments.erase({row.key, row.id});
    }
    layout.rowCount += sign;
    if (layout.rowCount == 0) m_layouts.erase(place);
}

void State::index(const Row& block) {
    const auto* pool = find(Kind::Pool, block.parent);
    const auto granule = std::max<std::uint64_t>(pool != nullptr ? pool->amount : 1, 1);
    const auto rounded = block.amount + ((granule - (block.amount % granule)) % granule);
    m_layouts[block.parent].blocks.insert({block.key, block.id, std::min(rounded, ~block.key), block.category()});
}

void State::refreshLayouts() {
    if (std::exchange(m_layoutsLost, false)) {
        for (auto& [id, layout] : m_layouts) layout.blocks = {};
        std::vector<std::pair<std::uint64_t, const Row*>> byAddress;
        byAddress.reserve(rows(Kind::Block).size());
        for (const auto& [id, block] : rows(Kind::Block)) byAddress.emplace_back(block.key, &block);
        std::ranges::sort(byAddress);
        for (const auto& [address, block] : byAddress) index(*block);
    } else {
        for (const auto& moved : m_moved) {
            if (auto* layout = lookUp(m_layouts, moved.pool)) layout->blocks.erase(moved.address, moved.id);
            const auto* block = find(Kind::Block, moved.id);
            if (block != nullptr && block->parent == moved.pool && block->key == moved.address) index(*block);
        }
    }
    m_moved.clear();
    for (auto& [id, layout] : m_layouts) layout.blocks.summarise();
}

const Row* State::find(Kind kind, Id id) const {
    if (kind != Kind::Hold) return isState(kind) ? lookUp(rows(kind), id) : nullptr;
    for (const auto& table : std::span(m_tables).subspan(kStateKinds)) {
        if (const auto* row = lookUp(table, id)) return row;
    }
    return nullptr;
}

RowList State::holdsAt(const RowIndex& index, Role role, std::uint64_t value) const {
    RowList found;
    index.each(value, [&](Id id) { found.push_back(&holds(role).at(id)); });
    std::ranges::sort(found, {}, &Row::id);
    return found;
}

RowList State::holdsOnBlock(Role role, Id block) const {
    return holdsAt(m_holdsByBlock[variantOf(role)], role, block);
}

RowList State::storedUnder(std::uint64_t key) const {
    return holdsAt(m_storedByKey, Role::Stored, key);
}

std::optional<std::uint64_t> State::metric(Id subject, Metric metric) const {
    const auto* sum = lookUp(m_metrics, std::pair(subject, variantOf(metric)));
    return sum != nullptr ? std::optional(sum->bytes) : std::nullopt;
}

const Usage& State::usage(Id device) const {
    static constexpr Usage kNothing;
    const auto* usage = lookUp(m_usage, device);
    return usage != nullptr ? *usage : kNothing;
}

std::uint64_t State::references(Id kernel) const {
    const auto* count = lookUp(m_references, kernel);
    return count != nullptr ? count->bytes : 0;
}

Id State::deviceOf(const Row& row) const {
    if (row.kind != Kind::Block && row.kind != Kind::Segment) return row.parent;
    const auto* layout = lookUp(m_layouts, row.parent);
    return layout != nullptr ? layout->device : 0;
}

} // namespace tenure
