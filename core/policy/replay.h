#pragma once

// What a cache would have done with a recorded run of lookups.

#include <tenure/policy/eviction.h>

#include <span>

namespace tenure {

class LookupReplay {
public:
    /// The first `uncounted` only warm the cache.
    LookupReplay(std::span<const std::uint64_t> keys, std::size_t uncounted);

    [[nodiscard]] std::uint64_t distinctKeys() const { return m_hashes.size(); }
    /// A key's number, which is its place among the keys in order of first use.
    [[nodiscard]] std::span<const std::uint32_t> numbers() const { return m_numbers; }

    /// Each gives the misses at a capacity in entries.
    [[nodiscard]] std::uint64_t lru(std::uint64_t capacity) const {
        return m_lruMisses[std::min(capacity, distinctKeys())];
    }
    /// Knowing the future, it evicts the key that is needed last.
    [[nodiscard]] std::uint64_t optimal(std::uint64_t capacity) const;
    /// `bytes` is by number.
    [[nodiscard]] std::uint64_t under(Policy policy, CacheBudget budget, std::span<const std::uint64_t> bytes) const;

private:
    std::size_t m_uncounted;
    std::vector<std::uint64_t> m_hashes;
    std::vector<std::uint32_t> m_numbers;
    std::vector<std::uint32_t> m_nextUses;
    std::vector<std::uint64_t> m_lruMisses; ///< By capacity.
};

} // namespace tenure
