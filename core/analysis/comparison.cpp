#include <tenure/analysis/comparison.h>

#include <bit>

namespace tenure {
namespace {

using Amounts = NamedMemory::Amounts;

Amounts referencesOf(const Scene& scene) {
    Amounts amounts;
    for (const auto& [id, kernel] : scene.state.rows(Kind::Kernel))
        amounts[scene.text(kernel.label)] += scene.state.references(id);
    return amounts;
}

Amounts nodesOf(const Scene& scene) {
    Amounts amounts;
    for (const auto& [id, graph] : scene.state.rows(Kind::Graph))
        amounts[scene.text(graph.label)] += scene.nodesOf(id).size();
    return amounts;
}

std::vector<Difference::Change> changesBetween(const Amounts& before, const Amounts& after) {
    std::vector<Difference::Change> changes;
    for (auto former = before.begin(), later = after.begin(); former != before.end() || later != after.end();) {
        const bool wasThere = later == after.end() || (former != before.end() && former->first <= later->first);
        const auto& name = wasThere ? former->first : later->first;
        const auto was = wasThere ? (former++)->second : 0;
        const auto is = later != after.end() && later->first == name ? (later++)->second : 0;
        if (was != is) changes.push_back({name, was, is});
    }
    std::ranges::stable_sort(changes, std::greater(), [](const auto& change) {
        return std::max(change.before, change.after) - std::min(change.before, change.after);
    });
    return changes;
}

std::map<std::string, double> hitRatesOf(const Scene& scene) {
    std::map<std::string, std::pair<double, double>> totals;
    for (const auto& [id, cache] : scene.state.rows(Kind::Cache)) {
        auto& [hits, lookups] = totals[scene.text(cache.label)];
        hits += static_cast<double>(scene.hits(id).value_or(0));
        lookups += static_cast<double>(scene.state.metric(id, Metric::Lookups).value_or(0));
    }
    std::map<std::string, double> rates;
    for (const auto& [name, total] : totals) {
        if (total.second > 0) rates[name] = total.first / total.second;
    }
    return rates;
}

std::vector<Difference::Steps> stepsOf(const Scene& before, const Scene& after) {
    constexpr auto kStep = Timeline::placeOfStep(1);
    const std::array sides{&before.trace.timeline.of(Track::StepPeaks, before.device),
                           &after.trace.timeline.of(Track::StepPeaks, after.device)};
    std::array<Time, 2> ends{};
    Time width = kStep;
    for (std::size_t side = 0; side < 2; ++side) {
        if (sides.at(side)->tiers.empty()) continue;
        ends.at(side) = sides.at(side)->tiers.front().back().start + 1;
        width = std::max({width, sides.at(side)->resolutionAt(0),
                          static_cast<Time>(std::bit_ceil(static_cast<std::uint64_t>(ends.at(side)) / 1024))});
    }
    const Columns columns{0, width, static_cast<std::size_t>((std::max(ends[0], ends[1]) + width - 1) / width)};
    const std::array samples{sides[0]->sample(columns), sides[1]->sample(columns)};
    std::vector<Difference::Steps> steps;
    steps.reserve(columns.count);
    for (std::size_t column = 0; column < columns.count; ++column) {
        const auto peakOf = [&](std::size_t side) {
            return samples.at(side)[column].changed ? std::optional(samples.at(side)[column].own.front())
                                                    : std::nullopt;
        };
        steps.push_back({static_cast<std::uint64_t>(columns.startOf(column) / kStep), peakOf(0), peakOf(1)});
    }
    return steps;
}

} // namespace

void NamedMemory::count(const Row& block, std::uint64_t sign) {
    if (block.id == 0) return;
    const auto holding = Holding::of(m_device, block);
    auto& named = m_sums[holding];
    const auto left = named[block.label] += {sign, sign * block.amount};
    if (left.count == 0) named.erase(block.label);
    if (named.empty()) m_sums.erase(holding);
}

const Amounts& NamedMemory::of(const Scene& scene) {
    const auto former = std::exchange(m_moment, scene.moment.events);
    const auto changes =
        std::exchange(m_device, scene.device) == scene.device ? scene.moment.changesSince(former) : std::nullopt;
    if (changes && former == m_moment) return m_amounts;
    if (changes) {
        for (const auto& change : *changes) {
            if (change.device != m_device) continue;
            count(change.before, ~std::uint64_t{0});
            count(change.after, 1);
        }
    } else {
        m_sums.clear();
        for (const auto& [id, block] : scene.state.rows(Kind::Block)) {
            if (scene.state.deviceOf(block) == m_device) count(block, 1);
        }
    }

    // By holder first, so that a name is spelt once for all categories and sites.
    std::map<std::pair<std::string, bool>, HashMap<Ref, std::uint64_t>> holders;
    auto untracked = scene.state.usage(m_device).live.bytes;
    for (const auto& [holding, named] : m_sums) {
        const auto* owner = scene.state.find(Kind::Owner, holding.owner);
        auto& sums =
            holders[{owner != nullptr ? scene.text(owner->label) : scene.holderName(holding, false), owner != nullptr}];
        for (const auto& [label, tally] : named) {
            sums[label] += tally.bytes;
            untracked -= tally.bytes;
        }
    }
    m_amounts = {{"untracked", untracked}};
    for (const auto& [holder, sums] : holders) {
        const auto prefix = holder.second ? holder.first + " · " : "";
        for (const auto& [label, bytes] : sums)
            m_amounts[label != 0 ? prefix + scene.text(label) : holder.first] += bytes;
    }
    return m_amounts;
}

Difference compare(const Scene& before, const Scene& after, std::array<NamedMemory, 2>* memory) {
    std::array<NamedMemory, 2> fresh;
    auto& [baseline, shown] = memory != nullptr ? *memory : fresh;
    Difference difference{
        {"", before.state.usage(before.device).live.bytes, after.state.usage(after.device).live.bytes},
        changesBetween(baseline.of(before), shown.of(after)),
        changesBetween(referencesOf(before), referencesOf(after)),
        changesBetween(nodesOf(before), nodesOf(after)),
        {},
        stepsOf(before, after)};
    std::map<std::string, Difference::HitRates> caches;
    for (const auto& [name, rate] : hitRatesOf(before)) caches[name] = {name, rate};
    for (const auto& [name, rate] : hitRatesOf(after))
        caches.try_emplace(name, Difference::HitRates{name}).first->second.after = rate;
    difference.caches.reserve(caches.size());
    for (auto& [name, rates] : caches) difference.caches.push_back(std::move(rates));
    return difference;
}

Chart overlaySteps(const Difference& difference) {
    const auto& steps = difference.steps;
    if (steps.size() < 2) return {};
    Plot plot{"Peak of each step", Unit::Bytes, {0, static_cast<Time>(steps[1].first) * kUntimedEvent, steps.size()}};
    plot.layers = {{"Baseline", Ink::Reserved, {}, {}, true}, {"Shown", Ink::Accent, {}, {}, true}};
    const auto valueOf = [](std::optional<std::uint64_t> bytes) {
        return bytes ? static_cast<double>(*bytes) : std::numeric_limits<double>::quiet_NaN();
    };
    for (const auto& each : steps) {
        plot.layers[0].values.push_back(valueOf(each.before));
        plot.layers[1].values.push_back(valueOf(each.after));
    }
    const TimeRange range{0, plot.columns.startOf(steps.size())};
    return {.range = range, .known = range, .plots = {std::move(plot)}, .counts = "step"};
}

} // namespace tenure
