#include <tenure/analysis/tensor_list.h>

#include <algorithm>

namespace tenure {

/// An owner's name is in the order, the filter and the groups, and it changes when the owner closes.
bool TensorList::namesHaveChanged(const Scene& scene) {
    const auto former = std::exchange(m_owners, {});
    bool changed = false;
    const auto look = [&](Id owner) {
        const auto* row = scene.state.find(Kind::Owner, owner);
        const auto* known = lookUp(former, owner);
        const auto& now = m_owners[owner] = row != nullptr ? *row : Row();
        changed |= known != nullptr && *known != now;
    };
    for (const auto& [holding, tally] : scene.state.holdings()) look(holding.owner);
    for (const auto& [path, last] : m_lasts) look(last.owner);
    return changed;
}

void TensorList::count(const Row& block, RowFilter& filter, bool isAdded) {
    const auto sign = isAdded ? 1 : ~std::uint64_t{0};
    if (!filter.keepsAll()) {
        if (isAdded ? !filter.keeps(block) || !m_matching.insert(block.id).second : m_matching.erase(block.id) == 0)
            return;
        const auto holding = Holding::of(m_device, block);
        const auto left = m_sums[holding] += {sign, sign * block.amount};
        if (left.count == 0) m_sums.erase(holding);
    }
    if (m_query.grouping != Grouping::None) return;
    const auto left = m_sizes[block.amount] += sign;
    if (left == 0) m_sizes.erase(block.amount);
}

bool TensorList::catchUp(const Scene& scene, const TableQuery& query, RowFilter& filter) {
    const auto changes = scene.moment.changesSince(std::exchange(m_moment, scene.moment.events));
    const auto former = std::exchange(m_query, query);
    const bool areCountsValid = !namesHaveChanged(scene) && changes && m_device == scene.device &&
                                former.filter == query.filter && former.grouping == query.grouping;
    m_device = scene.device;
    if (!areCountsValid) {
        m_matching = {};
        m_sums = {};
        m_sizes = {};
        if (!filter.keepsAll() || query.grouping == Grouping::None)
            tableSpec(TableId::Tensors).each(scene, 0, [&](const Row& block) { count(block, filter, true); });
        return false;
    }
    for (const auto& change : *changes) {
        if (change.device != m_device) continue;
        if (change.before.id != 0) count(change.before, filter, false);
        m_candidates.erase(change.before.id);
        if (change.after.id == 0) continue;
        count(change.after, filter, true);
        if (filter.keepsAll() || m_matching.contains(change.after.id)) m_candidates.insert(change.after.id);
    }
    return former.sortColumn == query.sortColumn && former.reversed == query.reversed;
}

/// The groups come from running totals, so they cost nothing for each tensor.
TensorList::Listing TensorList::layOut(const Scene& scene, const TableQuery& query, bool isFiltered) const {
    const auto& sums = isFiltered ? m_sums : scene.state.holdings();
    const bool isGrouped = query.grouping != Grouping::None;
    std::vector<BlockGroup> groups(1);
    if (isGrouped) {
        const auto& sortBy = sortColumnOf(query);
        const bool byName = &sortBy == &tableSpec(TableId::Tensors).columns.front();
        groups = groupBlocks(scene, sums,
                             {query.grouping, isFiltered ? nullptr : &query.expanded, byName,
                              query.reversed && (byName || sortBy.look == Look::Bar)});
    } else {
        for (const auto& [holding, tally] : sums) {
            if (holding.device != scene.device) continue;
            groups.front().members.push_back(holding);
            groups.front().tally += tally;
        }
    }
    Listing listing;
    for (const auto& [bytes, blocks] : m_sizes) listing.largestBytes = std::max(listing.largestBytes, bytes);
    for (auto& group : groups) {
        auto& section = listing.sections.emplace_back(Section{std::move(group), listing.totalRows});
        const auto from = listing.totalRows + (isGrouped ? 1 : 0);
        listing.totalRows = from + (section.group.members.empty() ? 0 : section.group.tally.count);
        section.first = std::clamp(query.first, from, listing.totalRows) - from;
        section.count = std::clamp(query.end(), from, listing.totalRows) - from - section.first;
    }
    return listing;
}

template <typename Each> bool TensorList::fill(const Scene& scene, Listing& listing, Each each) {
    constexpr std::size_t kSpareRows = 300;
    std::map<Section*, Shortlist> lists;
    HashMap<Holding, Shortlist*> listOf;
    for (auto& section : listing.sections) {
        if (section.count == 0) continue;
        auto& list =
            lists.try_emplace(&section, scene, m_query, section.first + section.count + kSpareRows).first->second;
        if (const auto* last = lookUp(m_lasts, section.group.path)) list.endAt(*last);
        for (const auto& holding : section.group.members) listOf[holding] = &list;
    }

    if (!lists.empty()) {
        each([&](const Row& block) {
            if (auto* const* list = lookUp(listOf, Holding::of(m_device, block))) (*list)->offer(block);
        });
    }
    std::map<std::string, Row> lasts;
    m_candidates = {};
    for (auto& [section, list] : lists) {
        // A list that was not cut short before is known only if every one of its blocks is here.
        const bool wasCut = m_lasts.contains(section->group.path);
        if (wasCut ? list.size() < section->first + section->count : list.offered() < section->group.tally.count)
            return false;
        section->blocks = list.window(section->first, section->count);
        for (const auto* block : list.kept()) m_candidates.insert(block->id);
        if (list.last() != nullptr) lasts[section->group.path] = *list.last();
    }
    m_lasts = std::move(lasts);
    return true;
}

TensorList::Listing TensorList::list(const Scene& scene, const TableQuery& query) {
    RowFilter filter(scene, query);
    const bool remembers = catchUp(scene, query, filter);
    auto listing = layOut(scene, query, !filter.keepsAll());
    const auto among = [&](const boost::unordered_flat_set<Id>& ids) {
        return [&](const RowSink& sink) {
            for (const auto id : ids) {
                if (const auto* block = scene.state.find(Kind::Block, id)) sink(*block);
            }
        };
    };
    if (remembers && fill(scene, listing, among(m_candidates))) return listing;
    m_lasts.clear();
    if (filter.keepsAll()) {
        fill(scene, listing, [&](const RowSink& sink) { tableSpec(TableId::Tensors).each(scene, 0, sink); });
    } else {
        fill(scene, listing, among(m_matching));
    }
    return listing;
}

} // namespace tenure
