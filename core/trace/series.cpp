#include <tenure/trace/series.h>

#include <algorithm>
#include <ranges>

namespace tenure {
namespace {

unsigned bitsOf(std::size_t tier) {
    return Series::kFinestBits + (2 * static_cast<unsigned>(tier));
}

/// Folds into the tier's newest bucket if that covers `time`.
bool mergeInto(std::deque<Series::Bucket>& tier, unsigned bits, Time time, Series::Values peak, Series::Values last) {
    if (tier.empty() || (tier.back().start ^ time) >> bits != 0) return false;
    auto* values = tier.back().values.data();
    if (peak.front() > values[0]) std::ranges::copy(peak, values);
    std::ranges::copy(last, values + peak.size());
    return true;
}

} // namespace

void Series::record(Time time, Values values, std::size_t bucketsPerTier) {
    if (tiers.empty()) tiers.emplace_back();
    if (mergeInto(tiers.front(), kFinestBits, time, values, values)) return;
    auto& added = tiers.front().emplace_back(Bucket{time, std::vector<std::uint64_t>(2 * values.size())});
    std::ranges::copy(values, std::ranges::copy(values, added.values.begin()).out);

    for (std::size_t tier = 0; tier < tiers.size() && tiers[tier].size() > bucketsPerTier; ++tier) {
        auto oldest = std::move(tiers[tier].front());
        tiers[tier].pop_front();
        if (tier + 1 == kTiers) break;
        if (tier + 1 == tiers.size()) tiers.emplace_back();
        auto& coarser = tiers[tier + 1];
        if (!mergeInto(coarser, bitsOf(tier + 1), oldest.start, oldest.peak(), oldest.last()))
            coarser.push_back(std::move(oldest));
    }
}

std::vector<Series::Sample> Series::sample(const Columns& columns) const {
    std::vector<Sample> samples;
    samples.reserve(columns.count);
    Values carried;
    const auto reach = [&](std::size_t count) { samples.resize(std::max(count, samples.size()), {carried, carried}); };
    for (const auto& tier : std::views::reverse(tiers)) {
        auto bucket = std::ranges::lower_bound(tier, columns.from, {}, &Bucket::start);
        if (bucket != tier.begin()) carried = std::prev(bucket)->last();
        for (; bucket != tier.end() && bucket->start < columns.startOf(columns.count); ++bucket) {
            reach(static_cast<std::size_t>((bucket->start - columns.from) / columns.width) + 1);
            auto& sample = samples.back();
            if (sample.peak.empty() || bucket->peak().front() > sample.peak.front()) sample.peak = bucket->peak();
            sample.last = carried = bucket->last();
            sample.changed = true;
        }
    }
    reach(columns.count);
    return samples;
}

Time Series::resolutionAt(Time time) const {
    std::size_t tier = 0;
    while (tier + 1 < tiers.size() && tiers[tier].front().start > time) ++tier;
    return Time{1} << bitsOf(tier);
}

} // namespace tenure
