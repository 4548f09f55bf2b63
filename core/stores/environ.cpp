#include <tenure/stores/environ.h>

#include <tenure/base/hash_map.h>

namespace tenure {

struct EnvironTable {
    using Values = HashMap<std::int64_t, KeptTensor>;
    struct Entry {
        OwnerRef owner;
        feed::Published row;
        Values values;
    };

    /// Needs the mutex.
    Result<Entry*> find(EnvironHandle handle) {
        if (const auto* entry = lookUp(entries, handle)) return entry->get();
        return misuse("a stale or unknown environ handle was used");
    }

    std::mutex mutex;
    HashMap<EnvironHandle, std::unique_ptr<Entry>> entries;
};

// Below, whatever is removed is declared before the lock, so that it is freed after unlocking.

Environ::~Environ() {
    if (!m_table) return;
    std::unique_ptr<EnvironTable::Entry> removed;
    const std::scoped_lock lock(m_table->mutex);
    const auto entry = m_table->entries.find(m_handle);
    removed = std::move(entry->second);
    m_table->entries.erase(entry);
}

EnvironStore::EnvironStore() : m_table(std::make_shared<EnvironTable>()) {}

Result<Environ> EnvironStore::create(const OwnerRef& owner, std::string_view name, const Site& site) {
    if (name.empty()) return misuse("an environ was given an empty name", owner.id());
    static constinit std::atomic<std::uint64_t> lastHandle = 0;
    const auto handle = ++lastHandle;
    auto entry = std::make_unique<EnvironTable::Entry>();
    entry->owner = owner;
    entry->row = feed::Published({.owner = owner.id(),
                                  .key = handle,
                                  .label = feed::intern(name),
                                  .stack = feed::intern(site),
                                  .kind = Kind::Environ});
    Environ lease;
    lease.m_handle = EnvironHandle{handle};
    const std::scoped_lock lock(m_table->mutex);
    m_table->entries.emplace(lease.m_handle, std::move(entry));
    lease.m_table = m_table;
    return lease;
}

Status EnvironStore::set(EnvironHandle handle, std::int64_t key, Tensor value, const Site& site) {
    if (!value) return misuse("an empty tensor lease was set in an environ");
    KeptTensor former;
    const std::scoped_lock lock(m_table->mutex);
    TENURE_TRY(entry, m_table->find(handle));
    former = std::exchange(entry->values[key], KeptTensor(std::move(value), Role::EnvironValue, entry->row.id(),
                                                          static_cast<std::uint64_t>(key), site));
    return {};
}

Result<Tensor> EnvironStore::get(const OwnerRef& owner, EnvironHandle handle, std::int64_t key,
                                 const Site& site) const {
    const std::scoped_lock lock(m_table->mutex);
    TENURE_TRY(entry, m_table->find(handle));
    if (const auto* value = lookUp(entry->values, key)) return value->tensor().share(owner, site);
    return fail(ErrorCode::NotFound, "the environ has no value for the key " + std::to_string(key));
}

Status EnvironStore::clear(EnvironHandle handle) {
    EnvironTable::Values removed;
    const std::scoped_lock lock(m_table->mutex);
    TENURE_TRY(entry, m_table->find(handle));
    removed.swap(entry->values);
    return {};
}

Result<std::size_t> EnvironStore::valueCount(EnvironHandle handle) const {
    const std::scoped_lock lock(m_table->mutex);
    TENURE_TRY(entry, m_table->find(handle));
    return entry->values.size();
}

} // namespace tenure
