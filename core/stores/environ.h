#pragma once

#include <tenure/stores/tensor.h>

namespace tenure {

/// Names one environment, and never a second one.
enum class EnvironHandle : std::uint64_t {};

struct EnvironTable;

/// A lease on an environment. Ending it frees the values and makes the handle stale. It may outlive its store.
class Environ {
public:
    Environ() = default;
    Environ(Environ&&) noexcept = default;
    Environ& operator=(Environ&& other) noexcept {
        Environ taken(std::move(other));
        std::swap(m_table, taken.m_table);
        std::swap(m_handle, taken.m_handle);
        return *this;
    }
    ~Environ();

    [[nodiscard]] EnvironHandle handle() const { return m_table ? m_handle : EnvironHandle{}; }

private:
    friend class EnvironStore;
    std::shared_ptr<EnvironTable> m_table;
    EnvironHandle m_handle{};
};

/// Environments: maps from a 64-bit key to a value on any device, such as the gradients of a step. Thread-safe.
class EnvironStore {
public:
    EnvironStore();

    [[nodiscard]] Result<Environ> create(const OwnerRef& owner, std::string_view name,
                                         const Site& site = Site::current());

    /// Frees the key's former value, once no lease on it is left.
    [[nodiscard]] Status set(EnvironHandle handle, std::int64_t key, Tensor value, const Site& site = Site::current());
    [[nodiscard]] Result<Tensor> get(const OwnerRef& owner, EnvironHandle handle, std::int64_t key,
                                     const Site& site = Site::current()) const;
    /// Frees each value on its own device.
    [[nodiscard]] Status clear(EnvironHandle handle);
    [[nodiscard]] Result<std::size_t> valueCount(EnvironHandle handle) const;

private:
    std::shared_ptr<EnvironTable> m_table;
};

} // namespace tenure
