#include <tenure/stores/operator_cache.h>

#include <boost/container_hash/hash.hpp>

namespace tenure {

std::uint64_t OperatorKey::hash() const {
    std::size_t seed = TextHash()(operation);
    for (const auto& input : inputs) {
        boost::hash_combine(seed, (input.shape.size() << 8) + static_cast<std::size_t>(input.type));
        boost::hash_range(seed, input.shape.begin(), input.shape.end());
    }
    boost::hash_range(seed, attributes.begin(), attributes.end());
    return seed;
}

std::string OperatorKey::text() const {
    auto text = operation;
    for (const auto& input : inputs) text.append(" ").append(input.text());
    for (const auto attribute : attributes) text.append(" ").append(std::to_string(attribute));
    return text;
}

OperatorCache::OperatorCache(CacheBudget budget, Policy policy, std::string_view name)
    : m_ledger({.name = name, .policy = nameOf(policy), .maxEntries = budget.entries, .maxBytes = budget.bytes}),
      m_evictor(budget, policy) {
    m_ledger.holds(0, 0);
}

OperatorCache::PlanPointer OperatorCache::find(const OperatorKey& key) {
    const auto hash = key.hash();
    const std::scoped_lock lock(*m_domain);
    const auto* entry = m_evictor.touch(hash) ? lookUp(m_entries, hash) : nullptr;
    const bool hit = entry != nullptr && (*entry)->key == key;
    ++(hit ? m_statistics.hits : m_statistics.misses);
    m_ledger.lookedUp(*m_domain, hash, hit, hit || !feed::active() ? 0 : feed::intern(key.text()));
    return hit ? PlanPointer(*entry, &(*entry)->plan) : nullptr;
}

Result<OperatorCache::PlanPointer> OperatorCache::insert(const OperatorKey& key, OperatorPlan plan,
                                                         std::chrono::nanoseconds cost) {
    if (key.operation.empty()) return misuse("an operator plan was cached under an empty operation name");
    const auto bytes = sizeof(Entry) + key.operation.size() + plan.kernel.size() +
                       ((key.inputs.size() + plan.outputs.size()) * sizeof(TensorSpec)) +
                       ((key.attributes.size() + plan.parameters.size()) * sizeof(std::int64_t));
    const auto hash = key.hash();
    auto entry = std::make_shared<const Entry>(Entry{key, std::move(plan)});
    PlanPointer result(entry, &entry->plan);

    std::vector<std::uint64_t> evicted;
    std::vector<std::shared_ptr<const Entry>> removed; // Freed after unlocking.
    const std::scoped_lock lock(*m_domain);
    const bool kept = m_evictor.admit(hash, bytes, evicted);
    for (const auto victim : evicted) {
        const auto place = m_entries.find(victim);
        removed.push_back(std::move(place->second));
        m_entries.erase(place);
        m_ledger.evicted(*m_domain, victim);
    }
    if (kept) m_entries[hash].swap(entry);
    m_statistics.evictions += evicted.size();
    m_statistics.entries = m_entries.size();
    m_statistics.bytes = m_evictor.bytes();
    if (kept) m_ledger.inserted(*m_domain, hash, bytes, cost);
    m_ledger.holds(m_statistics.entries, m_statistics.bytes);
    return result;
}

Result<OperatorCache::PlanPointer> OperatorCache::findOrBuild(const OperatorKey& key,
                                                              const std::function<Result<OperatorPlan>()>& build) {
    if (auto plan = find(key)) return plan;
    const auto start = std::chrono::steady_clock::now();
    TENURE_TRY(plan, build());
    return insert(key, std::move(plan), std::chrono::steady_clock::now() - start);
}

CacheStatistics OperatorCache::statistics() const {
    const std::scoped_lock lock(*m_domain);
    return m_statistics;
}

} // namespace tenure
