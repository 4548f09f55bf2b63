#include <tenure/policy/eviction.h>

#include <tenure/base/hash_map.h>
#include <tenure/policy/frequency_sketch.h>

#include <boost/intrusive/list.hpp>

#include <deque>

namespace tenure {
namespace eviction {

using ListHook = boost::intrusive::list_member_hook<boost::intrusive::link_mode<boost::intrusive::normal_link>>;

/// Where the W-TinyLFU shadow has a key. `Rejected` keys are in the cache but not in that shadow.
enum class Standing : std::uint8_t { Window, Probation, Protected, Rejected, Absent };

/// One record serves the cache and both shadows, so a lookup hashes once.
struct KeyRecord {
    std::uint64_t key = 0;
    std::uint64_t bytes = 0;
    ListHook cachedHook;
    ListHook recentHook;
    ListHook standingHook;
    bool cached = false;
    bool recent = false;
    Standing standing = Standing::Absent;
};

/// Oldest first.
template <ListHook KeyRecord::* Hook>
using KeyList = boost::intrusive::list<KeyRecord, boost::intrusive::member_hook<KeyRecord, ListHook, Hook>>;

template <typename List> void moveToBack(List& list, KeyRecord& record) {
    list.splice(list.end(), list, list.iterator_to(record));
}

} // namespace eviction

using eviction::KeyList;
using eviction::KeyRecord;
using eviction::Standing;

class Evictor::Lists {
public:
    Lists(CacheBudget budget, Policy policy)
        : m_budget(budget), m_duels(policy == Policy::Adaptive && budget.entries > 0), m_shadowSize(budget.entries),
          m_sketch(m_duels ? budget.entries : 0) {}

    bool touch(std::uint64_t key) {
        auto* record = m_duels ? &recordOf(key) : find(key);
        if (record == nullptr) return false;
        if (record->cached) moveToBack(m_cached, *record);
        if (m_duels) {
            const auto limit = static_cast<std::int64_t>(std::min<std::uint64_t>(m_shadowSize, 1ULL << 62));
            const int recencyHit = touchRecency(*record) ? 1 : 0;
            const int frequencyHit = touchFrequency(*record) ? 1 : 0;
            m_frequencyLead = std::clamp<std::int64_t>(m_frequencyLead + frequencyHit - recencyHit, -limit, limit);
        }
        return record->cached;
    }

    bool admit(std::uint64_t key, std::uint64_t bytes, std::vector<std::uint64_t>& evicted) {
        const bool fits = bytes <= m_budget.bytes && m_budget.entries > 0;
        if (auto* former = find(key); former != nullptr && former->cached) {
            uncache(*former);
            if (!fits) evicted.push_back(key); // The old value must not go on answering for the new one.
        }
        if (!fits) return false;
        while (m_cached.size() >= m_budget.entries || bytes > m_budget.bytes - m_bytes) {
            // Where bytes are the limit that binds, the shadows must be as small as the cache really is.
            m_shadowSize = m_cached.size();
            auto& rejected = listOf(Standing::Rejected);
            auto& victim = m_frequencyLead > 0 && !rejected.empty() ? rejected.front() : m_cached.front();
            evicted.push_back(victim.key);
            uncache(victim);
        }
        auto& record = recordOf(key);
        record.cached = true;
        record.bytes = bytes;
        m_bytes += bytes;
        m_cached.push_back(record);
        m_shadowSize = std::max<std::uint64_t>(m_shadowSize, m_cached.size());
        if (record.standing == Standing::Absent) place(record, Standing::Rejected);
        return true;
    }

    [[nodiscard]] std::uint64_t bytes() const { return m_bytes; }

private:
    KeyRecord* find(std::uint64_t key) {
        auto* const* record = lookUp(m_records, key);
        return record != nullptr ? *record : nullptr;
    }

    KeyRecord& recordOf(std::uint64_t key) {
        if (auto* known = find(key)) return *known;
        if (m_spare.empty()) m_spare.push_back(&m_storage.emplace_back());
        auto& record = *m_records.emplace(key, m_spare.back()).first->second;
        m_spare.pop_back();
        record.key = key;
        return record;
    }

    void forgetIfUnused(KeyRecord& record) {
        if (record.cached || record.recent || record.standing != Standing::Absent) return;
        m_records.erase(record.key);
        m_spare.push_back(&record);
    }

    void uncache(KeyRecord& record) {
        m_cached.erase(m_cached.iterator_to(record));
        m_bytes -= record.bytes;
        record.cached = false;
        if (record.standing == Standing::Rejected) place(record, Standing::Absent);
        forgetIfUnused(record);
    }

    bool touchRecency(KeyRecord& record) {
        if (std::exchange(record.recent, true)) {
            moveToBack(m_recent, record);
            return true;
        }
        m_recent.push_back(record);
        while (m_recent.size() > m_shadowSize) {
            auto& oldest = m_recent.front();
            m_recent.pop_front();
            oldest.recent = false;
            forgetIfUnused(oldest);
        }
        return false;
    }

    bool touchFrequency(KeyRecord& record) {
        m_sketch.count(record.key);
        const auto windowSize = std::max<std::uint64_t>(m_shadowSize / 100, 1);
        const auto mainSize = m_shadowSize - windowSize;
        auto& window = listOf(Standing::Window);
        auto& probation = listOf(Standing::Probation);
        auto& kept = listOf(Standing::Protected);

        const bool hit = record.standing < Standing::Rejected;
        place(record, hit && record.standing != Standing::Window ? Standing::Protected : Standing::Window);
        while (kept.size() > mainSize / 5 * 4) place(kept.front(), Standing::Probation);
        while (window.size() > windowSize) place(window.front(), Standing::Probation);
        while (probation.size() + kept.size() > mainSize) {
            auto& newcomer = probation.back();
            auto& oldest = probation.front();
            auto& loser = m_sketch.estimate(newcomer.key) > m_sketch.estimate(oldest.key) ? oldest : newcomer;
            place(loser, loser.cached ? Standing::Rejected : Standing::Absent);
            forgetIfUnused(loser);
        }
        return hit;
    }

    KeyList<&KeyRecord::standingHook>& listOf(Standing standing) {
        return m_standings[static_cast<std::size_t>(standing)];
    }

    void place(KeyRecord& record, Standing standing) {
        if (record.standing != Standing::Absent)
            listOf(record.standing).erase(listOf(record.standing).iterator_to(record));
        record.standing = standing;
        if (standing != Standing::Absent) listOf(standing).push_back(record);
    }

    CacheBudget m_budget;
    bool m_duels;
    std::uint64_t m_shadowSize;
    FrequencySketch m_sketch;
    std::deque<KeyRecord> m_storage;
    std::vector<KeyRecord*> m_spare;
    HashMap<std::uint64_t, KeyRecord*> m_records;
    KeyList<&KeyRecord::cachedHook> m_cached;
    KeyList<&KeyRecord::recentHook> m_recent;
    std::array<KeyList<&KeyRecord::standingHook>, 4> m_standings;
    std::uint64_t m_bytes = 0;
    std::int64_t m_frequencyLead = 0;
};

Evictor::Evictor(CacheBudget budget, Policy policy) : m_lists(std::make_unique<Lists>(budget, policy)) {}
Evictor::Evictor(Evictor&&) noexcept = default;
Evictor& Evictor::operator=(Evictor&&) noexcept = default;
Evictor::~Evictor() = default;

bool Evictor::touch(std::uint64_t key) {
    return m_lists->touch(key);
}

bool Evictor::admit(std::uint64_t key, std::uint64_t bytes, std::vector<std::uint64_t>& evicted) {
    return m_lists->admit(key, bytes, evicted);
}

std::uint64_t Evictor::bytes() const {
    return m_lists->bytes();
}

} // namespace tenure
