#pragma once

#include <tenure/base/hash_map.h>
#include <tenure/events/row.h>

#include <set>

namespace tenure {

/// The ids of the rows that have each value of one field. It is cheapest where most values have a single row.
class RowIndex {
public:
    void add(std::uint64_t value, Id id) {
        if (!m_first.try_emplace(value, id).second) m_others.emplace(value, id);
    }

    /// The pair must have been added.
    void remove(std::uint64_t value, Id id) {
        const auto first = m_first.find(value);
        if (first->second != id) {
            m_others.erase({value, id});
        } else if (const auto next = m_others.lower_bound({value, 0}); next != m_others.end() && next->first == value) {
            first->second = next->second;
            m_others.erase(next);
        } else {
            m_first.erase(first);
        }
    }

    /// In no particular order.
    template <typename Use> void each(std::uint64_t value, Use use) const {
        const auto* first = lookUp(m_first, value);
        if (first == nullptr) return;
        use(*first);
        for (auto next = m_others.lower_bound({value, 0}); next != m_others.end() && next->first == value; ++next)
            use(next->second);
    }

private:
    HashMap<std::uint64_t, Id> m_first;
    std::set<std::pair<std::uint64_t, Id>> m_others;
};

} // namespace tenure
