#pragma once

#include <tenure/base/hash_map.h>
#include <tenure/stores/tensor.h>

#include <typeinfo>

namespace tenure {

/// Names one stored object, and never a second one, in any table.
enum class Handle : std::uint64_t {};

/// Objects behind opaque handles, for callers that cannot hold a lease. Thread-safe.
class HandleTable {
public:
    template <typename T>
    [[nodiscard]] Result<Handle> store(const OwnerRef& owner, std::string_view name, std::shared_ptr<T> object,
                                       const Site& site = Site::current()) {
        Id target = 0;
        if constexpr (std::is_same_v<T, Tensor>) target = object && *object ? object->view().id : 0;
        return add({owner, std::move(object), &typeid(T), {}}, name, target, site);
    }

    /// A stale handle, or another type than was stored, is misuse.
    template <typename T> [[nodiscard]] Result<std::shared_ptr<T>> get(Handle handle) const {
        TENURE_TRY(object, find(handle, typeid(T)));
        return std::static_pointer_cast<T>(std::move(object));
    }

    [[nodiscard]] Status release(Handle handle);
    [[nodiscard]] std::size_t size() const;

private:
    struct Entry {
        OwnerRef owner;
        std::shared_ptr<void> object;
        const std::type_info* type = nullptr;
        feed::Published row;
    };

    Result<Handle> add(Entry entry, std::string_view name, Id target, const Site& site);
    Result<std::shared_ptr<void>> find(Handle handle, const std::type_info& type) const;

    mutable std::mutex m_mutex;
    HashMap<Handle, std::unique_ptr<Entry>> m_entries;
};

} // namespace tenure
