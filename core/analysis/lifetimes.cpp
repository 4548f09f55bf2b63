#include <tenure/analysis/lifetimes.h>

#include <algorithm>
#include <format>

namespace tenure {
namespace {

using Life = RollingLifetimes::Life;

constexpr std::size_t kMostLives = 5000;
constexpr std::size_t kMostRollingLives = 1500; ///< They are stacked and painted anew for each frame.

void keepLargest(std::vector<Life>& lives, Time start, std::size_t most) {
    if (lives.size() <= most) return;
    for (auto& life : lives)
        life.area = static_cast<double>(life.block.amount) *
                    static_cast<double>(life.until - std::max(life.block.since, start) + 1);
    std::ranges::nth_element(lives, lives.begin() + static_cast<std::ptrdiff_t>(most), std::greater(),
                             [](const Life& life) { return std::pair(life.area, life.block.id); });
    lives.resize(most);
}

/// The largest of the lives that end within a range, and the state at its end.
struct Replay {
    Replay(const Trace& trace, Id onDevice, TimeRange range, std::uint64_t mostEvents) : device(onDevice) {
        const auto& history = trace.history;
        const auto to = std::max(history.momentAt(range.to), trace.firstMoment());
        const auto wanted = std::clamp(history.momentAt(range.from), trace.firstMoment(), to);
        const auto from = std::max(wanted, to - std::min(to, mostEvents));
        walker = history.empty() ? static_cast<const Moment&>(trace) : momentOf(trace, from);
        start = from > wanted ? walker.now : range.from;
        history.read(from, to, [&](std::uint64_t, std::span<const Event> events) {
            for (const auto& event : events) {
                const auto before = walker.fold(event);
                if (event.op == Op::Drop && before.kind == Kind::Block) note(before, event.time);
            }
            return true;
        });
    }

    void note(const Row& block, Time until) {
        if (walker.state.deviceOf(block) != device) return;
        ++count;
        const auto* owner = block.label == 0 ? walker.state.find(Kind::Owner, block.owner) : nullptr;
        lives.push_back({block, until, owner != nullptr ? owner->label : 0});
        if (lives.size() == 4 * kMostLives) keepLargest(lives, start, kMostLives);
    }

    Id device;
    Moment walker;
    Time start = 0;
    std::vector<Life> lives;
    std::uint64_t count = 0;
};

Plot drawLives(const Scene& scene, std::string title, std::span<const Life> lives, TimeRange known, TimeRange range) {
    Plot plot{std::move(title) + (known.from > range.from ? ", of the latest events" : ""), Unit::Bytes};
    std::array<bool, kCategories> seen{};
    plot.bars.reserve(lives.size());
    for (const auto& [block, until, ownerName, area] : lives) {
        seen.at(block.category()) = true;
        const auto since = scene.sinceOf(block);
        auto facts = formatBytes(block.amount) + " · " + std::string(kCategoryNames[block.category()]);
        if (since && until <= known.to) facts += " · held for " + formatDuration(until - *since);
        const auto name = block.label != 0 ? block.label : ownerName;
        plot.bars.push_back(
            {{std::max(block.since, known.from), until},
             0,
             block.amount,
             Ink{variantOf(block.category())},
             block.id,
             printable(name != 0 ? scene.text(name) : scene.holderName(Holding::of(scene.device, block))),
             std::move(facts)});
    }
    stackBars(plot.bars);
    for (std::uint8_t category = 0; category < kCategories; ++category) {
        if (seen.at(category)) plot.layers.push_back({std::string(kCategoryNames[category]), Ink{category}});
    }
    return plot;
}

} // namespace

Plot plotLifetimes(const Trace& trace, Id device, TimeRange range, std::uint64_t mostEvents) {
    Replay replay(trace, device, range, mostEvents);
    const auto end = std::min(range.to, trace.now);
    for (const auto& [id, block] : replay.walker.state.rows(Kind::Block)) replay.note(block, end + 1);
    keepLargest(replay.lives, replay.start, kMostLives);
    const auto part = replay.count > kMostLives
                          ? std::format(": the {} largest of {}", formatCount(kMostLives), formatCount(replay.count))
                          : "";
    return drawLives(Scene(trace, replay.walker, device), "Lifetimes" + part, replay.lives, {replay.start, end}, range);
}

void RollingLifetimes::keepLargestLive(const Trace& trace, const Rows& blocks) {
    constexpr std::ptrdiff_t kKept = 2 * kMostRollingLives;
    std::vector<std::pair<std::uint64_t, const Row*>> bySize;
    for (const auto& [id, block] : blocks) {
        if (trace.state.deviceOf(block) == m_device) bySize.emplace_back(block.amount, &block);
    }
    if (std::ssize(bySize) > kKept) {
        // Of equals, the oldest have the largest bars.
        std::ranges::nth_element(bySize, bySize.begin() + kKept, [](const auto& left, const auto& right) {
            return left.first != right.first ? left.first > right.first : left.second->id < right.second->id;
        });
        m_leastBytes = bySize[kKept].first;
        bySize.resize(kKept);
    }
    Rows largest;
    for (const auto& [bytes, block] : bySize) largest.emplace(block->id, *block);
    m_live = std::move(largest);
}

Plot RollingLifetimes::plot(const Trace& trace, Id device, TimeRange range, std::uint64_t mostEvents) {
    auto changes = trace.changesSince(std::exchange(m_moment, trace.events));
    if (std::exchange(m_device, device) != device) changes.reset();
    if (std::exchange(m_asked, range.from) > range.from) changes.reset();
    if (!changes) {
        Replay replay(trace, device, range, mostEvents);
        m_ended = std::move(replay.lives);
        m_known = replay.start;
    }
    for (const auto& [before, after, time, on, ownerName] : changes.value_or(std::span<const BlockChange>())) {
        if (on != device) continue;
        m_live.erase(before.id);
        if (after.id == 0) m_ended.push_back({before, time, ownerName});
        if (after.id != 0 && after.amount > m_leastBytes) m_live[after.id] = after;
    }
    if (!changes || (m_leastBytes && m_live.size() < kMostRollingLives)) {
        m_leastBytes.reset();
        keepLargestLive(trace, trace.state.rows(Kind::Block));
    } else if (m_live.size() > 4 * kMostRollingLives) {
        keepLargestLive(trace, m_live);
    }

    m_known = std::max(m_known, range.from);
    std::erase_if(m_ended, [&](const Life& life) { return life.until < m_known; });
    keepLargest(m_ended, m_known, 2 * kMostRollingLives);
    auto lives = m_ended;
    lives.reserve(lives.size() + m_live.size());
    for (const auto& [id, block] : m_live) lives.push_back({block, trace.now + 1});
    const auto part = lives.size() > kMostRollingLives ? ": the " + formatCount(kMostRollingLives) + " largest" : "";
    keepLargest(lives, m_known, kMostRollingLives);
    return drawLives(Scene(trace, device), "Lifetimes" + part, lives, {m_known, trace.now}, range);
}

} // namespace tenure
