#include <tenure/analysis/comparison.h>

#include <bit>

namespace tenure {
namespace {

using Amounts = std::map<std::string, std::uint64_t>;

Amounts memoryOf(const Scene& scene) {
    struct Sums {
        std::uint64_t unnamed = 0;
        HashMap<Ref, std::uint64_t> named;
    };
    HashMap<Holding, Sums> holdings;
    auto untracked = scene.state.usage(scene.device).live.bytes;
    for (const auto& [id, block] : scene.state.rows(Kind::Block)) {
        if (scene.state.deviceOf(block) != scene.device) continue;
        auto& sums = holdings[Holding::of(scene.device, block)];
        (block.label != 0 ? sums.named[block.label] : sums.unnamed) += block.amount;
        untracked -= block.amount;
    }
    Amounts amounts{{"untracked", untracked}};
    for (const auto& [holding, sums] : holdings) {
        const auto* owner = scene.state.find(Kind::Owner, holding.owner);
        const auto holder = owner != nullptr ? scene.text(owner->label) : scene.holderName(holding, false);
        amounts[holder] += sums.unnamed;
        for (const auto& [label, bytes] : sums.named)
            amounts[(owner != nullptr ? holder + " · " : "") + scene.text(label)] += bytes;
    }
    return amounts;
}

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
    std::map<std::string, Difference::Change> both;
    for (const auto& [name, amount] : before) both[name] = {name, amount, 0};
    for (const auto& [name, amount] : after)
        both.try_emplace(name, Difference::Change{name}).first->second.after = amount;
    std::vector<Difference::Change> changes;
    for (auto& [name, change] : both) {
        if (change.amount() != 0) changes.push_back(std::move(change));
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

Difference compare(const Scene& before, const Scene& after) {
    Difference difference{
        {"", before.state.usage(before.device).live.bytes, after.state.usage(after.device).live.bytes},
        changesBetween(memoryOf(before), memoryOf(after)),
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
