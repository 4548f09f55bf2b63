#include <tenure/trace/series.h>

#include <algorithm>
#include <ranges>

namespace tenure {
namespace {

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
    if (mergeInto(tiers.front(), finestBits, time, values, values)) return;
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

void Series::reassign(Time time, std::size_t from, std::size_t to, std::uint64_t amount) {
    const auto move = [&](std::uint64_t* values) {
        const auto moved = std::min(amount, values[from]);
        values[from] -= moved;
        values[to] += moved;
    };
    for (auto& tier : tiers) {
        for (auto& bucket : std::views::reverse(tier)) {
            // Of the bucket in which it began, only the end is sure to have it.
            if (bucket.start >= time || bucket.peak().front() == bucket.last().front()) move(bucket.values.data());
            move(bucket.values.data() + (bucket.values.size() / 2));
            if (bucket.start <= time) return;
        }
    }
}

void Series::endAt(Time time) {
    for (std::size_t tier = 0; tier < tiers.size(); ++tier) {
        auto& buckets = tiers[tier];
        while (!buckets.empty() && buckets.back().start >> bitsOf(tier) >= time >> bitsOf(tier)) buckets.pop_back();
    }
    std::erase_if(tiers, [](const auto& tier) { return tier.empty(); });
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
            if (sample.own.empty() || bucket->peak().front() > sample.own.front()) sample.own = bucket->peak();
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
