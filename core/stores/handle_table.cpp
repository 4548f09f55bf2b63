#include <tenure/stores/handle_table.h>

namespace tenure {

Result<Handle> HandleTable::add(Entry entry, std::string_view name, Id target, const Site& site) {
    if (!entry.object) return misuse("a null object was stored behind a handle", entry.owner.id());
    static constinit std::atomic<std::uint64_t> lastHandle = 0;
    auto row = entry.owner.hold(Role::Handle, target, feed::intern(site));
    row.key = ++lastHandle;
    row.detail = feed::intern(name);
    entry.row = feed::Published(row);
    auto stored = std::make_unique<Entry>(std::move(entry));
    const std::scoped_lock lock(m_mutex);
    m_entries.emplace(Handle{row.key}, std::move(stored));
    return Handle{row.key};
}

Result<std::shared_ptr<void>> HandleTable::find(Handle handle, const std::type_info& type) const {
    const std::scoped_lock lock(m_mutex);
    const auto* entry = lookUp(m_entries, handle);
    if (entry == nullptr) return misuse("a stale or unknown handle was used");
    if (*(*entry)->type != type) return misuse("a handle was read as another type than it holds", (*entry)->owner.id());
    return (*entry)->object;
}

Status HandleTable::release(Handle handle) {
    std::unique_ptr<Entry> removed; // Freed after unlocking.
    const std::scoped_lock lock(m_mutex);
    const auto entry = m_entries.find(handle);
    if (entry == m_entries.end()) return misuse("a stale or unknown handle was released");
    removed = std::move(entry->second);
    m_entries.erase(entry);
    return {};
}

std::size_t HandleTable::size() const {
    const std::scoped_lock lock(m_mutex);
    return m_entries.size();
}

} // namespace tenure
