// The operator cache's misses, at its default capacity.

#include "programs.h"

#include <tenure/stores/operator_cache.h>

#include <fstream>
#include <random>
#include <unordered_map>

namespace tenure::bench {
namespace {

using Keys = std::vector<std::int64_t>;
constexpr std::size_t kLookups = 200'000;

template <typename KeyAt> Keys keysBy(KeyAt keyAt) {
    Keys keys(kLookups);
    for (std::size_t turn = 0; turn < keys.size(); ++turn) keys[turn] = static_cast<std::int64_t>(keyAt(turn));
    return keys;
}

Keys zipf() {
    std::vector<double> weights(10'000);
    for (std::size_t rank = 0; rank < weights.size(); ++rank) weights[rank] = 1 / static_cast<double>(rank + 1);
    std::discrete_distribution<> draw(weights.begin(), weights.end());
    std::mt19937 random(1);
    return keysBy([&](std::size_t) { return draw(random); });
}

/// Two lookups in five are of a key that never comes again.
Keys loopWithOneOffs() {
    std::mt19937 random(1);
    std::size_t looped = 0;
    return keysBy([&](std::size_t turn) { return random() % 5 < 2 ? 1000 + turn : looped++ % 450; });
}

Keys keysIn(const std::string& name) {
    std::ifstream file(sampleFile("cache/" + name + ".keys"));
    Keys keys;
    for (std::string key; file >> key;) keys.push_back(static_cast<std::int64_t>(std::hash<std::string>()(key)));
    return keys;
}

double percentMissed(const Keys& keys, Policy policy) {
    OperatorCache cache({}, policy);
    for (const auto key : keys) cache.findOrBuild({"op", {}, {key}}, [] { return OperatorPlan(); }).value();
    return 100 * static_cast<double>(cache.statistics().misses) / static_cast<double>(keys.size());
}

/// It evicts whichever entry comes first in its hash map.
double percentMissedByOriginal(const Keys& keys) {
    std::unordered_map<std::size_t, bool> plans;
    double misses = 0;
    for (const auto key : keys) {
        const auto hash = OperatorKey{"op", {}, {key}}.hash();
        if (plans.contains(hash)) continue;
        ++misses;
        if (plans.size() > CacheBudget().entries) plans.erase(plans.begin());
        plans[hash] = true;
    }
    return 100 * misses / static_cast<double>(keys.size());
}

} // namespace

void addCacheComparisons() {
    struct Pattern {
        std::string name;
        Keys keys;
        bool isLoop;
    };
    static std::vector<Pattern> patterns{
        {"Zipf 1.0", zipf(), false},
        {"a loop of 550 keys", keysBy([](std::size_t turn) { return turn % 550; }), true},
        {"a loop mixed with one-off keys", loopWithOneOffs(), true},
        {"a new loop of 450 keys every 3 steps",
         keysBy([](std::size_t turn) { return (turn / 1350 * 450) + (turn % 450); }), true}};
    for (const std::string name : {"lirs_loop", "lirs_multi2", "web07"}) {
        if (!sampleFile("").empty()) patterns.push_back({name, keysIn(name), name == "lirs_loop"});
    }
    for (const auto& pattern : patterns) {
        const auto under = [&](Policy policy) {
            return figureOf([&pattern, policy] { return percentMissed(pattern.keys, policy); });
        };
        compare({.work = "Cache: misses, " + pattern.name,
                 .subject = under(Policy::Adaptive),
                 .peers = {{"original", figureOf([&] { return percentMissedByOriginal(pattern.keys); })},
                           {"LRU", under(Policy::Lru)}},
                 .goal = Comparison::Goal::Points,
                 .limit = 10,
                 .measure = Comparison::Measure::Percent,
                 .runs = 1});
    }
    const auto overLoops = [](Policy policy) {
        return figureOf([policy] {
            double sum = 0;
            for (const auto& pattern : patterns) sum += pattern.isLoop ? percentMissed(pattern.keys, policy) : 0;
            return sum / static_cast<double>(std::ranges::count_if(patterns, &Pattern::isLoop));
        });
    };
    compare({.work = "Cache: misses, the mean of the loops",
             .subject = overLoops(Policy::Adaptive),
             .peers = {{"LRU", overLoops(Policy::Lru)}},
             .limit = 0.5,
             .measure = Comparison::Measure::Percent,
             .runs = 1});
}

} // namespace tenure::bench
