#include <tenure/feed/cache_ledger.h>

namespace tenure::feed {

CacheLedger::CacheLedger(const CacheDescription& description)
    : m_rows(std::make_unique<Rows>(Row{.parent = description.device, .key = description.maxBytes,
                                        .amount = description.maxEntries, .label = intern(description.name),
                                        .detail = intern(description.policy), .kind = Kind::Cache})) {}

CacheLedger::~CacheLedger() {
    if (!active()) return;
    static std::mutex mutex;
    static auto& closed = *new std::array<std::unique_ptr<Rows>, 16>;
    static std::size_t next = 0;
    m_rows->cache.setFlag(flag::kClosed, true);
    const std::scoped_lock lock(mutex);
    closed[next++ % closed.size()].swap(m_rows);
}

void CacheLedger::built(std::chrono::nanoseconds cost) noexcept {
    if (cost.count() <= 0) return;
    counters().enable(Metric::MissNanoseconds);
    counters().add(Metric::MissNanoseconds, static_cast<std::uint64_t>(cost.count()));
}

void CacheLedger::inserted(Domain& domain, std::uint64_t keyHash, std::uint64_t bytes,
                           std::chrono::nanoseconds cost) noexcept {
    built(cost);
    record(domain, Outcome::Insert, {.target = bytes, .key = keyHash, .amount = static_cast<std::uint64_t>(cost.count())});
}

void CacheLedger::evicted(Domain& domain, std::uint64_t keyHash) noexcept {
    counters().add(Metric::Evictions);
    record(domain, Outcome::Eviction, {.key = keyHash});
}

void CacheLedger::holds(std::uint64_t entries, std::uint64_t bytes) noexcept {
    counters().set(Metric::Entries, entries);
    counters().set(Metric::CachedBytes, bytes);
    if (std::exchange(m_reportsSize, true)) return;
    counters().enable(Metric::Entries);
    counters().enable(Metric::CachedBytes);
}

} // namespace tenure::feed
