#pragma once

#include <tenure/device/device.h>
#include <tenure/feed/owner.h>

#include <functional>
#include <map>
#include <optional>

namespace tenure {

class KernelTable;
struct LoadedKernel;

/// References to a loaded kernel, counted against an owner. It may outlive its store.
/// Ending the last one waits for the kernel's pending launches, and unloads it.
class KernelLease {
public:
    KernelLease() = default;
    KernelLease(KernelLease&& other) noexcept { swap(other); }
    KernelLease& operator=(KernelLease&& other) noexcept {
        KernelLease(std::move(other)).swap(*this);
        return *this;
    }
    ~KernelLease() {
        if (m_kernel != nullptr) release();
    }

    explicit operator bool() const { return m_kernel != nullptr; }

    [[nodiscard]] Status launch(const std::shared_ptr<Stream>& stream, std::uint64_t items,
                                const Arguments& arguments) const;
    /// One more reference to the same kernel.
    [[nodiscard]] Result<KernelLease> share(const OwnerRef& owner, const Site& site = Site::current()) const;
    /// Empties the lease but leaves its references with the owner, to be given back by `KernelStore::release`.
    void detach();

    // These need a lease that is not empty.
    [[nodiscard]] Id id() const;
    [[nodiscard]] const Device& device() const;
    [[nodiscard]] const Module& module() const;
    /// For launches made other than by `launch`.
    void countLaunch() const;

private:
    friend class KernelTable;
    void swap(KernelLease& other) noexcept {
        std::swap(m_kernel, other.m_kernel);
        std::swap(m_owner, other.m_owner);
        std::swap(m_site, other.m_site);
        std::swap(m_count, other.m_count);
    }
    void release() noexcept;

    LoadedKernel* m_kernel = nullptr;
    Id m_owner = 0;
    Ref m_site = 0;
    std::uint32_t m_count = 0;
};

struct KernelInfo {
    struct Holder {
        Id owner = 0;
        std::string name;
        std::uint32_t references = 0;
    };
    Id id = 0;
    std::uint32_t references = 0;
    std::vector<Holder> holders;
    std::shared_ptr<const KernelBinary> binary;
};

/// Loaded kernels, by device and name, each unloaded when its last reference goes. Thread-safe.
class KernelStore {
public:
    using BinarySource = std::function<Result<KernelBinary>()>;
    using Counts = std::map<std::string, std::uint32_t, std::less<>>;

    KernelStore();

    /// Refers to the kernel, loading it first if need be. Of several threads that find it missing, one loads it.
    [[nodiscard]] Result<KernelLease> acquire(const OwnerRef& owner, const std::shared_ptr<Device>& device,
                                              std::string_view name, const BinarySource& source,
                                              const Site& site = Site::current());

    /// Takes a module that the caller has loaded. If the name is known, refers to that kernel and unloads this module.
    [[nodiscard]] Result<KernelLease> store(const OwnerRef& owner, const std::shared_ptr<Device>& device,
                                            std::string_view name, std::unique_ptr<Module> module, KernelBinary binary,
                                            const Site& site = Site::current());

    /// Refers to a kernel that is loaded. A kernel has at most 2^32 - 1 references.
    [[nodiscard]] Result<KernelLease> refer(const OwnerRef& owner, DeviceKey device, std::string_view name,
                                            std::uint32_t count = 1, const Site& site = Site::current());

    /// Gives back detached references: all of them, or none if the owner lacks any.
    [[nodiscard]] Status release(const OwnerRef& owner, DeviceKey device, const Counts& counts);

    [[nodiscard]] std::optional<KernelInfo> find(DeviceKey device, std::string_view name) const;
    [[nodiscard]] std::size_t size() const;

private:
    std::shared_ptr<KernelTable> m_table;
};

} // namespace tenure
