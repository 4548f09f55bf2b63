#pragma once

#include <cstdint>
#include <memory>
#include <vector>

namespace tenure {

enum class Policy : std::uint8_t {
    /// LRU scores nothing on a loop longer than the cache, and frequency policies are slow to follow a loop that
    /// changes.
    /// This one runs both on keys alone, and evicts as whichever has lately had more hits.
    Adaptive,
    Lru,
};

[[nodiscard]] constexpr const char* nameOf(Policy policy) {
    return policy == Policy::Lru ? "LRU" : "adaptive";
}

struct CacheBudget {
    std::uint64_t entries = 500;
    std::uint64_t bytes = std::uint64_t{64} << 20;
};

/// Decides what a cache keeps, from key hashes and sizes alone. Deterministic, and not thread-safe.
class Evictor {
public:
    Evictor(CacheBudget budget, Policy policy);
    Evictor(Evictor&&) noexcept;
    Evictor& operator=(Evictor&&) noexcept;
    ~Evictor();

    /// Notes a lookup, and tells whether the key is in the cache.
    bool touch(std::uint64_t key);
    /// Adds or resizes an entry, and appends those that must go to `evicted`. False for one that can never fit.
    bool admit(std::uint64_t key, std::uint64_t bytes, std::vector<std::uint64_t>& evicted);

    [[nodiscard]] std::uint64_t bytes() const;

private:
    class Lists;
    std::unique_ptr<Lists> m_lists;
};

} // namespace tenure
