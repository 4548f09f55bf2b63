#include <tenure/feed/cache_ledger.h>

namespace tenure::feed {

CacheLedger::CacheLedger(const CacheDescription& description)
    : m_row({.parent = description.device,
             .key = description.maxBytes,
             .amount = description.maxEntries,
             .label = intern(description.name),
             .detail = intern(description.policy),
             .kind = Kind::Cache}),
      m_counters(m_row.id(), {Metric::Misses}) {
    if (description.tellsOfHits) m_counters.enable(Metric::Lookups);
    if (description.tellsOfEvictions) m_counters.enable(Metric::Evictions);
}

CacheLedger::~CacheLedger() {
    if (!active()) return;
    static std::mutex mutex;
    static auto* const closed = new (std::nothrow) std::array<std::pair<Published, Counters>, 16>;
    static std::size_t next = 0;
    m_row.setFlag(flag::kClosed, true);
    const std::scoped_lock lock(mutex);
    if (closed != nullptr) (*closed)[next++ % closed->size()] = {std::move(m_row), std::move(m_counters)};
}

void CacheLedger::built(std::chrono::nanoseconds cost) noexcept {
    if (cost.count() <= 0) return;
    m_counters.enable(Metric::MissNanoseconds);
    m_counters.add(Metric::MissNanoseconds, static_cast<std::uint64_t>(cost.count()));
}

void CacheLedger::inserted(Domain& domain, std::uint64_t keyHash, std::uint64_t bytes,
                           std::chrono::nanoseconds cost) noexcept {
    built(cost);
    record(domain, Outcome::Insert,
           {.target = bytes, .key = keyHash, .amount = static_cast<std::uint64_t>(cost.count())});
}

void CacheLedger::evicted(Domain& domain, std::uint64_t keyHash) noexcept {
    m_counters.add(Metric::Evictions);
    record(domain, Outcome::Eviction, {.key = keyHash});
}

void CacheLedger::holds(std::uint64_t entries, std::uint64_t bytes) noexcept {
    m_counters.set(Metric::Entries, entries);
    m_counters.set(Metric::CachedBytes, bytes);
    if (std::exchange(m_reportsSize, true)) return;
    m_counters.enable(Metric::Entries);
    m_counters.enable(Metric::CachedBytes);
}

} // namespace tenure::feed
