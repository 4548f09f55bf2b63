#pragma once

#include <tenure/base/hash_map.h>
#include <tenure/feed/owner.h>

namespace tenure::feed {

/// Keeps one reference to each owner for all its blocks in a pool, which spares every block two atomic operations on a
/// count that threads share. The pool's lock guards it.
class OwnerTally {
public:
    /// Returns the owner's place.
    [[nodiscard]] std::uint32_t add(const OwnerRef& owner) {
        if (owner.id() != m_lastOwner) [[unlikely]]
            find(owner);
        ++m_entries[m_lastPlace].blocks;
        return m_lastPlace;
    }

    /// With the owner's last block, hands the reference back.
    [[nodiscard]] OwnerRef remove(std::uint32_t place) noexcept {
        return --m_entries[place].blocks > 0 || place == 0 ? OwnerRef() : forget(place);
    }

private:
    struct Entry {
        OwnerRef owner;
        std::uint32_t blocks = 0;
        std::uint32_t nextSpare = 0;
    };

    [[gnu::noinline]] OwnerRef forget(std::uint32_t place) noexcept {
        auto& entry = m_entries[place];
        m_places.erase(entry.owner.id());
        entry.nextSpare = std::exchange(m_spare, place);
        m_lastOwner = m_lastPlace = 0;
        return std::move(entry.owner);
    }

    [[gnu::noinline]] void find(const OwnerRef& owner) {
        if (m_spare == 0) {
            m_entries.emplace_back();
            m_spare = static_cast<std::uint32_t>(m_entries.size() - 1);
        }
        const auto [known, isNew] = m_places.try_emplace(owner.id(), m_spare);
        if (isNew) {
            m_entries[m_spare].owner = owner;
            m_spare = m_entries[m_spare].nextSpare;
        }
        m_lastOwner = owner.id();
        m_lastPlace = known->second;
    }

    std::vector<Entry> m_entries{1}; ///< The first is for blocks without an owner.
    HashMap<Id, std::uint32_t> m_places{{0, 0}};
    Id m_lastOwner = 0;
    std::uint32_t m_lastPlace = 0;
    std::uint32_t m_spare = 0;
};

} // namespace tenure::feed
