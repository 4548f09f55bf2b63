#include <tenure/analysis/diagnosis/detectors.h>

#include <numeric>

namespace tenure {

std::vector<double> intakeOfFillingCaches(const Scene& scene, std::uint64_t from) {
    struct Intake {
        const Row* cache = nullptr;
        HashMap<std::uint64_t, bool> keys;
        std::uint64_t bytes = 0;

        /// A cache that evicts, or takes more than it has room for, has not kept all that it took.
        bool staysFilling(const Row& lookup) {
            if (lookup.is(Outcome::Insert) && !std::exchange(keys[lookup.key], true)) bytes += lookup.target;
            return !lookup.is(Outcome::Eviction) && (cache->amount == 0 || keys.size() <= cache->amount) &&
                   (cache->key == 0 || bytes <= cache->key);
        }
    };
    std::map<Id, Intake> filling;
    for (const auto& [id, cache] : scene.state.rows(Kind::Cache)) {
        if (cache.amount != 0 || cache.key != 0) filling[id].cache = &cache;
    }
    if (filling.empty()) return {};
    scene.trace.history.readBackwards(
        from, scene.moment.events,
        [&](std::uint64_t, std::span<const Event> events) {
            for (const auto& [time, op, mark] : events) {
                auto* intake = mark.kind == Kind::Lookup ? lookUp(filling, mark.parent) : nullptr;
                if (intake != nullptr && !intake->staysFilling(mark)) filling.erase(mark.parent);
            }
            return !filling.empty();
        },
        History::only(Kind::Lookup));
    std::vector<double> bytes;
    bytes.reserve(filling.size());
    for (const auto& [id, intake] : filling) bytes.push_back(static_cast<double>(intake.bytes));
    return bytes;
}

bool isIntake(double bytes, std::span<const double> kept, std::span<const double> intakes) {
    constexpr double kTolerance = 0.02;
    // A cache answers for one group. If more groups have its size, one of them leaks.
    const auto isAlike = [&](double other) { return std::abs(bytes - other) < kTolerance * bytes; };
    if (bytes > 0 && std::ranges::count_if(intakes, isAlike) >= std::ranges::count_if(kept, isAlike)) return true;
    // Entries may have several holders. A group that the sum would match as well without is not among them.
    const auto all = std::reduce(kept.begin(), kept.end());
    const auto isSum = [&](double intake) { return std::abs(all - intake) < std::min(kTolerance * all, bytes / 2); };
    return isSum(std::reduce(intakes.begin(), intakes.end())) || std::ranges::any_of(intakes, isSum);
}

} // namespace tenure
