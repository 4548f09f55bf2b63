#include <tenure/analysis/block_groups.h>

#include <algorithm>

namespace tenure {
namespace {

class Grouper {
public:
    Grouper(const Scene& scene, const HashMap<Holding, Tally>& holdings, const GroupOptions& options)
        : m_scene(scene), m_holdings(holdings), m_options(options) {}

    std::vector<BlockGroup> run() {
        BlockGroup all;
        for (const auto& [holding, tally] : m_holdings) {
            if (holding.device == m_scene.device) all.members.push_back(holding);
        }
        divide(all, 0, [&](const Holding& holding) {
            return m_options.grouping == Grouping::Owner ? m_scene.holderName(holding)
                                                         : std::string(kCategoryNames.at(holding.category));
        });
        return std::move(m_groups);
    }

private:
    using Namer = std::function<std::string(const Holding&)>;

    void divide(const BlockGroup& whole, std::size_t level, const Namer& nameOf) {
        std::map<std::string, BlockGroup> named;
        for (const auto& holding : whole.members) {
            auto& group = named[nameOf(holding)];
            const bool first = group.members.empty();
            group.category = first || group.category == holding.category ? std::optional<std::size_t>(holding.category)
                                                                         : std::nullopt;
            group.owner = first ? holding.owner : std::min(group.owner, holding.owner);
            group.tally += m_holdings.at(holding);
            group.members.push_back(holding);
        }
        std::vector<BlockGroup> groups;
        groups.reserve(named.size());
        for (auto& [name, group] : named) {
            group.name = name;
            group.path = level == 0 ? name : whole.path + '\n' + name;
            group.level = level;
            group.expanded = m_options.expanded == nullptr || m_options.expanded->contains(group.path);
            groups.push_back(std::move(group));
        }
        if (!m_options.byName)
            std::ranges::stable_sort(groups, std::greater(), [](const BlockGroup& group) { return group.tally.bytes; });
        if (m_options.reversed) std::ranges::reverse(groups);
        for (const auto& group : groups) {
            const auto within = group.expanded && m_options.expanded != nullptr ? divisionOf(group) : Namer();
            m_groups.push_back(group);
            if (within || !group.expanded) m_groups.back().members.clear();
            if (within) divide(group, level + 1, within);
        }
    }

    /// Nothing if the group lists its blocks.
    [[nodiscard]] Namer divisionOf(const BlockGroup& group) const {
        if (group.owner != 0 || std::ranges::none_of(group.members, &Holding::stack)) return {};
        const auto differs = [&](const Namer& nameOf) {
            const auto first = nameOf(group.members.front());
            return std::ranges::any_of(group.members, [&](const Holding& holding) { return nameOf(holding) != first; });
        };
        Namer byHolder = [this](const Holding& holding) { return m_scene.holderName(holding); };
        if (differs(byHolder)) return byHolder;
        std::size_t deepest = 0;
        for (const auto& holding : group.members)
            deepest = std::max(deepest, m_scene.trace.site(holding.stack).frames.size());
        for (std::size_t depth = 1; depth < deepest; ++depth) {
            Namer byCaller = [this, depth](const Holding& holding) {
                const auto& frames = m_scene.trace.site(holding.stack).frames;
                return depth < frames.size() ? "from " + std::string(frames[depth]) : "with no further caller";
            };
            if (differs(byCaller)) return byCaller;
        }
        return {};
    }

    const Scene& m_scene;
    const HashMap<Holding, Tally>& m_holdings;
    const GroupOptions& m_options;
    std::vector<BlockGroup> m_groups;
};

} // namespace

std::vector<BlockGroup> groupBlocks(const Scene& scene, const HashMap<Holding, Tally>& holdings,
                                    const GroupOptions& options) {
    return Grouper(scene, holdings, options).run();
}

} // namespace tenure
