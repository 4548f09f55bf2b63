#include <tenure/analysis/lifetimes.h>

#include <fmt/core.h>

#include <algorithm>

namespace tenure {
namespace {

constexpr std::size_t kMostLives = 5000;

struct Life {
    Row block;
    Time until = 0;
    double area = 0;
};

void keepLargest(std::vector<Life>& lives) {
    if (lives.size() <= kMostLives) return;
    std::ranges::nth_element(lives, lives.begin() + kMostLives, std::greater(),
                             [](const Life& life) { return std::pair(life.area, life.block.id); });
    lives.resize(kMostLives);
}

} // namespace

Plot plotLifetimes(const Trace& trace, Id device, TimeRange range, std::uint64_t mostEvents) {
    const auto& history = trace.history;
    const auto to = std::max(history.momentAt(range.to), trace.firstMoment());
    const auto wanted = std::clamp(history.momentAt(range.from), trace.firstMoment(), to);
    const auto from = std::max(wanted, to - std::min(to, mostEvents));
    auto walker = history.empty() ? static_cast<const Moment&>(trace) : momentOf(trace, from);
    const auto start = from > wanted ? walker.now : range.from;
    const auto end = std::min(range.to, trace.now);

    std::vector<Life> lives;
    std::uint64_t count = 0;
    HashMap<Id, Row> owners;
    const auto note = [&](const Row& block, Time until) {
        if (walker.state.deviceOf(block) != device) return;
        ++count;
        if (const auto* owner = walker.state.find(Kind::Owner, block.owner); owner != nullptr && block.label == 0)
            owners.try_emplace(owner->id, *owner);
        lives.push_back(
            {block, until,
             static_cast<double>(block.amount) * static_cast<double>(until - std::max(block.since, start) + 1)});
        if (lives.size() == 4 * kMostLives) keepLargest(lives);
    };
    history.read(from, to, [&](std::uint64_t, std::span<const Event> events) {
        for (const auto& event : events) {
            const auto before = walker.fold(event);
            if (event.op == Op::Drop && before.kind == Kind::Block) note(before, event.time);
        }
        return true;
    });
    for (const auto& [id, block] : walker.state.rows(Kind::Block)) note(block, end + 1);
    keepLargest(lives);
    for (const auto& [id, owner] : owners) walker.state.put(owner);

    Plot plot{"Lifetimes", Unit::Bytes};
    if (count > lives.size())
        plot.title += fmt::format(": the {} largest of {}", formatCount(lives.size()), formatCount(count));
    if (from > wanted) plot.title += ", of the latest events";
    const Scene scene(trace, walker, device);
    std::array<bool, kCategories> seen{};
    plot.bars.reserve(lives.size());
    for (const auto& [block, until, area] : lives) {
        seen.at(block.category()) = true;
        const auto since = scene.sinceOf(block);
        auto facts = formatBytes(block.amount) + " · " + std::string(kCategoryNames[block.category()]);
        if (since && until <= end) facts += " · held for " + formatDuration(until - *since);
        plot.bars.push_back(
            {{std::max(block.since, start), until},
             0,
             block.amount,
             Ink{variantOf(block.category())},
             block.id,
             printable(block.label != 0 ? scene.text(block.label) : scene.holderName(Holding::of(device, block))),
             facts});
    }
    stackBars(plot.bars);
    for (std::uint8_t category = 0; category < kCategories; ++category) {
        if (seen.at(category)) plot.layers.push_back({std::string(kCategoryNames[category]), Ink{category}});
    }
    return plot;
}

} // namespace tenure
