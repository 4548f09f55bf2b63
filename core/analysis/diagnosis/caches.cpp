#include <tenure/analysis/diagnosis/detectors.h>
#include <tenure/analysis/diagnosis/near_twins.h>
#include <tenure/policy/replay.h>

#include <format>
#include <ranges>
#include <set>

namespace tenure {
namespace {

constexpr std::size_t kMostLookups = 1'000'000;

/// The newest lookups of one cache.
struct Lookups {
    struct Key {
        Ref text = 0;
        std::uint64_t bytes = 0;
        std::uint64_t builds = 0;
        std::uint64_t nanoseconds = 0;
    };

    std::vector<std::uint64_t> hashes;
    std::deque<bool> missed;
    HashMap<std::uint64_t, Key> keys;
};

std::map<Id, Lookups> readLookups(const Scene& scene) {
    std::map<Id, Lookups> caches;
    const auto end = scene.moment.events;
    scene.trace.history.readBackwards(
        end - std::min(end, kMostEventsForLookups), end,
        [&](std::uint64_t, std::span<const Event> events) {
            for (const auto& [time, op, mark] : std::views::reverse(events)) {
                if (mark.kind != Kind::Lookup || mark.is(Outcome::Eviction)) continue;
                auto& lookups = caches[mark.parent];
                if (lookups.hashes.size() == kMostLookups) continue;
                if (mark.is(Outcome::Insert)) {
                    auto& key = lookups.keys[mark.key];
                    key = {key.text, mark.target, key.builds + 1, key.nanoseconds + mark.amount};
                    continue;
                }
                if (mark.label != 0) lookups.keys[mark.key].text = mark.label;
                lookups.hashes.push_back(mark.key);
                lookups.missed.push_back(mark.is(Outcome::Miss));
            }
            return true;
        },
        History::only(Kind::Lookup));
    for (auto& [id, lookups] : caches) {
        std::ranges::reverse(lookups.hashes);
        std::ranges::reverse(lookups.missed);
    }
    return caches;
}

void sortMisses(const Scene& scene, Lookups& lookups, std::span<const std::uint32_t> numbers, std::size_t uncounted,
                CacheStudy& study) {
    constexpr std::size_t kMostTwins = 500;
    NearTwins twins;
    std::multimap<std::uint64_t, CacheStudy::Twin, std::greater<>> costliest;
    std::uint32_t seen = 0;
    for (std::size_t use = 0; use < numbers.size(); ++use) {
        const bool isFirst = numbers[use] == seen;
        seen += isFirst ? 1 : 0;
        if (!lookups.missed[use]) continue;
        const auto& key = lookups.keys[lookups.hashes[use]];
        const auto difference = isFirst ? twins.add(scene.trace.texts[key.text]) : std::string();
        if (use < uncounted) continue;
        const auto cost = key.nanoseconds / std::max<std::uint64_t>(key.builds, 1);
        auto& fresh = difference.empty() ? study.firstUses : study.nearTwins;
        auto& misses = isFirst ? fresh : study.evicted;
        misses = {misses.count + 1, misses.nanoseconds + cost};
        if (!difference.empty())
            costliest.emplace(cost, CacheStudy::Twin{lookups.hashes[use], scene.text(key.text), difference});
        if (costliest.size() > kMostTwins) costliest.erase(std::prev(costliest.end()));
    }
    study.twins.reserve(costliest.size());
    for (auto& [cost, twin] : costliest) study.twins.push_back(std::move(twin));
}

/// Of two significant digits.
std::uint64_t roundedUp(std::uint64_t number) {
    std::uint64_t unit = 1;
    while (number / unit >= 100) unit *= 10;
    return (number + unit - 1) / unit * unit;
}

void drawCurve(const Scene& scene, const Row& cache, Lookups& lookups, const LookupReplay& replay, CacheStudy& study) {
    std::vector<std::uint64_t> bytes(replay.distinctKeys());
    for (const auto use : std::views::iota(std::size_t{0}, cache.key != 0 ? lookups.hashes.size() : 0)) {
        if (lookups.missed[use]) bytes[replay.numbers()[use]] = lookups.keys[lookups.hashes[use]].bytes;
    }
    const auto policy = scene.trace.texts[cache.detail] == nameOf(Policy::Adaptive) ? Policy::Adaptive : Policy::Lru;
    // With twelve digits, a rate comes back from JSON exactly as it went.
    const auto rateOf = [&](std::uint64_t misses) {
        return std::round(1e12 * (1 - (static_cast<double>(misses) / static_cast<double>(study.lookups)))) / 1e12;
    };

    // The least at which LRU comes within half a point of a cache that never evicts.
    const auto all = replay.distinctKeys();
    const auto enough = roundedUp(
        *std::ranges::partition_point(std::views::iota(std::uint64_t{1}, all + 1), [&](std::uint64_t capacity) {
            return replay.lru(capacity) > replay.lru(all) + (study.lookups / 200);
        }));
    const auto own = std::min<std::uint64_t>(cache.amount, std::uint64_t{1} << 40);
    std::set<std::uint64_t> capacities{enough, roundedUp(all), own / 2, own, 2 * own, 4 * own};
    for (std::uint64_t sixth = 1; sixth < 6; ++sixth) capacities.insert(roundedUp(enough * sixth / 6));
    capacities.erase(0);
    for (const auto capacity : capacities) {
        study.whatIf.push_back(
            {capacity, rateOf(replay.under(policy, {capacity, cache.key != 0 ? cache.key : ~std::uint64_t{0}}, bytes)),
             rateOf(replay.lru(capacity)), rateOf(replay.optimal(capacity)), replay.lru(capacity)});
    }
    const auto best = std::ranges::max(study.whatIf, {}, &CacheStudy::WhatIf::hitRate).hitRate;
    study.recommendedCapacity =
        std::ranges::find_if(study.whatIf, [&](const auto& point) { return point.hitRate >= best - 0.006; })->capacity;
}

double hitRateAt(const CacheStudy& study, std::uint64_t capacity) {
    const auto point = std::ranges::find(study.whatIf, capacity, &CacheStudy::WhatIf::capacity);
    return point != study.whatIf.end() ? point->hitRate : 1;
}

/// Evictions cause at least 2% of the lookups to miss, and a larger cache would avoid half of those.
std::optional<Finding> thrashOf(const Scene& scene, const Row& cache, const CacheStudy& study) {
    const auto share = static_cast<double>(study.evicted.count) / static_cast<double>(study.lookups);
    const auto gain = hitRateAt(study, study.recommendedCapacity) - hitRateAt(study, cache.amount);
    if (cache.amount == 0 || study.evicted.count < 100 || share < 0.02 || gain < share / 2) return std::nullopt;
    Finding finding{.kind = FindingKind::CacheThrash,
                    .summary = std::format(
                        "In the cache {}, {} of {} missed because the entry had been evicted from its {} places.",
                        quote(scene.text(cache.label)), formatFraction(share), formatCount(study.lookups, "lookup"),
                        formatCount(cache.amount)),
                    .culprit = scene.text(cache.label),
                    .advice = adviceOn(study, cache.amount),
                    .object = {Kind::Cache, cache.id}};
    for (const auto& [name, misses] : {std::pair("Evicted earlier", study.evicted),
                                       {"Near twins of known keys", study.nearTwins},
                                       {"First uses", study.firstUses}})
        finding.evidence.push_back(
            {"Misses", name,
             formatCount(misses.count) +
                 (misses.nanoseconds > 0 ? ", " + formatDuration(static_cast<Time>(misses.nanoseconds)) : "")});
    for (const auto& twin : std::span(study.twins).first(std::min<std::size_t>(study.twins.size(), 3)))
        finding.evidence.push_back({"Near twins", twin.key, twin.difference});
    return finding;
}

} // namespace

std::string adviceOn(const CacheStudy& study, std::uint64_t capacity) {
    const auto rate = hitRateAt(study, study.recommendedCapacity);
    const auto offer =
        std::format("capacity of {} would give {}", formatCount(study.recommendedCapacity), formatFraction(rate));
    if (study.recommendedCapacity == capacity) return "Its capacity is about right.";
    if (capacity == 0 || study.recommendedCapacity < capacity) return "It is large enough: a " + offer + ".";
    const auto avoided = std::min((rate - hitRateAt(study, capacity)) * static_cast<double>(study.lookups) /
                                      static_cast<double>(std::max<std::uint64_t>(study.evicted.count, 1)),
                                  1.0);
    const auto saved =
        static_cast<Time>(std::clamp(avoided * static_cast<double>(study.evicted.nanoseconds), 0.0, 1e18));
    return "A " + offer + (saved > 0 ? " and save " + formatDuration(saved) + " of rebuilding." : ".");
}

void studyCaches(const Scene& scene, Diagnosis& diagnosis) {
    for (auto& [id, lookups] : readLookups(scene)) {
        const auto* cache = scene.state.find(Kind::Cache, id);
        const auto total = scene.state.metric(id, Metric::Lookups);
        if (cache == nullptr || !total || lookups.hashes.empty()) continue;
        // Lookups that begin in mid-run met a warm cache, so a part of them only warms the replay.
        const auto count = lookups.hashes.size();
        const auto uncounted = *total > count ? count / 5 : 0;
        const LookupReplay replay(lookups.hashes, uncounted);
        auto& study = diagnosis.caches.emplace_back(CacheStudy{id, count - uncounted});
        sortMisses(scene, lookups, replay.numbers(), uncounted, study);
        drawCurve(scene, *cache, lookups, replay, study);
        if (auto finding = thrashOf(scene, *cache, study)) diagnosis.findings.push_back(std::move(*finding));
    }
    for (const auto& [id, cache] : scene.state.rows(Kind::Cache)) {
        const auto* study = diagnosis.studyOf(id);
        const bool isSampled = study != nullptr && (study->lookups >= scene.state.metric(id, Metric::Lookups) ||
                                                    study->lookups / 10 >= cache.amount);
        if (cache.amount != 0 && scene.state.metric(id, Metric::Misses) > cache.amount && !isSampled)
            diagnosis.unanswered.push_back(
                {FindingKind::CacheThrash, "too few lookups of " + quote(scene.text(cache.label)) + " were recorded"});
    }
}

} // namespace tenure
