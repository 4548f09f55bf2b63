#include <tenure/policy/replay.h>

#include <tenure/base/hash_map.h>

#include <algorithm>

namespace tenure {

/// LRU hits if fewer other keys than its capacity were used since a key's last use. Counting those for every lookup, in
/// a Fenwick tree of the uses that are still the last of their key, gives every capacity at once.
LookupReplay::LookupReplay(std::span<const std::uint64_t> keys, std::size_t uncounted)
    : m_uncounted(uncounted), m_nextUses(keys.size(), static_cast<std::uint32_t>(keys.size())) {
    struct Known {
        std::uint32_t number;
        std::uint32_t lastUse;
    };
    HashMap<std::uint64_t, Known> known;
    std::vector<std::uint32_t> superseded(keys.size() + 1);
    std::vector<std::uint64_t> hitsAt(keys.size() + 1);
    std::uint32_t repeats = 0;
    m_numbers.reserve(keys.size());
    for (std::uint32_t use = 0; use < keys.size(); ++use) {
        const auto [place, isNew] =
            known.try_emplace(keys[use], Known{static_cast<std::uint32_t>(m_hashes.size()), use});
        m_numbers.push_back(place->second.number);
        if (isNew) {
            m_hashes.push_back(keys[use]);
            continue;
        }
        const auto former = std::exchange(place->second.lastUse, use);
        m_nextUses[former] = use;
        auto supersededSince = repeats++;
        for (auto node = former + 1; node > 0; node &= node - 1) supersededSince -= superseded[node];
        for (auto node = former + 1; node < superseded.size(); node += node & -node) ++superseded[node];
        if (use >= uncounted) ++hitsAt[use - former - supersededSince];
    }
    m_lruMisses = {keys.size() - uncounted};
    m_lruMisses.reserve(m_hashes.size() + 1);
    for (std::size_t capacity = 1; capacity <= m_hashes.size(); ++capacity)
        m_lruMisses.push_back(m_lruMisses.back() - hitsAt[capacity]);
}

std::uint64_t LookupReplay::optimal(std::uint64_t capacity) const {
    if (capacity == 0 || capacity >= distinctKeys()) return lru(capacity);
    std::vector<bool> willHit(m_numbers.size() + 1);
    std::vector<std::uint32_t> heap; // The next uses of the keys in the cache, and some that have passed.
    std::uint64_t held = 0;
    std::uint64_t misses = 0;
    for (std::uint32_t use = 0; use < m_numbers.size(); ++use) {
        if (!willHit[use]) {
            misses += use >= m_uncounted ? 1 : 0;
            if (held == capacity) {
                std::ranges::pop_heap(heap);
                willHit[heap.back()] = false;
                heap.pop_back();
            }
            held = std::min(held + 1, capacity);
        }
        if (heap.size() > 4 * capacity) {
            std::erase_if(heap, [&](std::uint32_t next) { return next <= use; });
            std::ranges::make_heap(heap);
        }
        willHit[m_nextUses[use]] = true;
        heap.push_back(m_nextUses[use]);
        std::ranges::push_heap(heap);
    }
    return misses;
}

std::uint64_t LookupReplay::under(Policy policy, CacheBudget budget, std::span<const std::uint64_t> bytes) const {
    std::uint64_t allBytes = 0;
    for (const auto size : bytes) allBytes += size;
    if (allBytes <= budget.bytes && (policy == Policy::Lru || budget.entries >= distinctKeys()))
        return lru(budget.entries);
    Evictor evictor(budget, policy);
    std::vector<std::uint64_t> evicted;
    std::uint64_t misses = 0;
    for (std::size_t use = 0; use < m_numbers.size(); ++use) {
        const auto number = m_numbers[use];
        if (evictor.touch(m_hashes[number])) continue;
        misses += use >= m_uncounted ? 1 : 0;
        evictor.admit(m_hashes[number], bytes[number], evicted);
        evicted.clear();
    }
    return misses;
}

} // namespace tenure
