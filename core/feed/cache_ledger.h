#pragma once

#include <tenure/feed/published.h>

#include <chrono>

namespace tenure::feed {

struct CacheDescription {
    std::string_view name;
    std::string_view policy;
    std::uint64_t maxEntries = 0; ///< Zero for no limit, as with `maxBytes`.
    std::uint64_t maxBytes = 0;
    Id device = 0;
    bool tellsOfHits = true; ///< Otherwise its lookups and hit rate are unknown.
    bool tellsOfEvictions = true;
};

/// Reports one cache. Calls exclude each other; those that take a domain need it locked, and also record the key.
/// The totals of the last few closed caches stay in the feed, for a report made after the program's teardown.
class CacheLedger {
public:
    explicit CacheLedger(const CacheDescription& description);
    CacheLedger(const CacheLedger&) = delete;
    CacheLedger& operator=(const CacheLedger&) = delete;
    ~CacheLedger();

    void lookedUp(bool hit) noexcept {
        m_counters.add(Metric::Lookups);
        if (!hit) m_counters.add(Metric::Misses);
    }
    void lookedUp(Domain& domain, std::uint64_t keyHash, bool hit, Ref keyText) noexcept {
        lookedUp(hit);
        record(domain, hit ? Outcome::Hit : Outcome::Miss, {.key = keyHash, .label = keyText});
    }

    void built(std::chrono::nanoseconds cost) noexcept;
    void inserted(Domain& domain, std::uint64_t keyHash, std::uint64_t bytes, std::chrono::nanoseconds cost) noexcept;
    void evicted(Domain& domain, std::uint64_t keyHash) noexcept;
    void holds(std::uint64_t entries, std::uint64_t bytes) noexcept;

private:
    void record(Domain& domain, Outcome outcome, Row row) noexcept {
        row.parent = m_row.id();
        row.kind = Kind::Lookup;
        row.variant = variantOf(outcome);
        domain.mark(row);
    }

    Published m_row;
    Counters m_counters;
    bool m_reportsSize = false;
};

} // namespace tenure::feed
