#pragma once

#include <tenure/base/hash_map.h>
#include <tenure/feed/cache_ledger.h>
#include <tenure/policy/eviction.h>
#include <tenure/stores/tensor_spec.h>

#include <functional>

namespace tenure {

// Keys and plans are plain values that describe tensors, so an entry cannot keep one alive.

struct OperatorKey {
    std::string operation;
    std::vector<TensorSpec> inputs;
    std::vector<std::int64_t> attributes;

    bool operator==(const OperatorKey&) const = default;
    [[nodiscard]] std::uint64_t hash() const;
    /// "matmul f32[8, 64] f32[64, 64]".
    [[nodiscard]] std::string text() const;
};

/// What running an operator on given shapes takes.
struct OperatorPlan {
    std::string kernel;
    std::vector<TensorSpec> outputs;
    std::uint64_t items = 0;
    std::vector<std::int64_t> parameters; ///< Tile sizes and the like.
};

struct CacheStatistics {
    std::uint64_t hits = 0;
    std::uint64_t misses = 0;
    std::uint64_t evictions = 0;
    std::uint64_t entries = 0;
    std::uint64_t bytes = 0;
};

/// Operator plans under an entry and a byte budget. Thread-safe.
class OperatorCache {
public:
    using PlanPointer = std::shared_ptr<const OperatorPlan>;

    explicit OperatorCache(CacheBudget budget = {}, Policy policy = Policy::Adaptive,
                           std::string_view name = "operators");

    /// Null on a miss.
    [[nodiscard]] PlanPointer find(const OperatorKey& key);
    /// Returns the plan, which is not kept if it alone exceeds the budget. `cost` is the time that building it took.
    [[nodiscard]] Result<PlanPointer> insert(const OperatorKey& key, OperatorPlan plan,
                                             std::chrono::nanoseconds cost = {});
    /// On a miss, calls `build` with no lock held, and times it.
    [[nodiscard]] Result<PlanPointer> findOrBuild(const OperatorKey& key,
                                                  const std::function<Result<OperatorPlan>()>& build);

    [[nodiscard]] std::size_t size() const { return statistics().entries; }
    [[nodiscard]] CacheStatistics statistics() const;

private:
    struct Entry {
        OperatorKey key;
        OperatorPlan plan;
    };

    std::shared_ptr<feed::Domain> m_domain = feed::claimDomain(); ///< Also the cache's lock.
    feed::CacheLedger m_ledger;
    Evictor m_evictor;
    HashMap<std::uint64_t, std::shared_ptr<const Entry>>
        m_entries; ///< By hash. A colliding key misses, and then replaces.
    CacheStatistics m_statistics;
};

} // namespace tenure
