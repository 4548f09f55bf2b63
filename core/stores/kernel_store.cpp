#include <tenure/stores/kernel_store.h>

#include <tenure/base/hash_map.h>
#include <tenure/feed/cache_ledger.h>
#include <tenure/feed/pool_ledger.h>
#include <tenure/stores/stream_set.h>

#include <condition_variable>
#include <limits>

namespace tenure {

/// Members are destroyed from the last: launches end, then the module is unloaded, then the monitor is told.
struct LoadedKernel {
    /// An owner's references from one call site. They are kept apart so that a leak names the line that took it.
    struct Hold {
        Ref site = 0;
        feed::Published row;
        std::uint32_t references = 0;
        std::uint32_t detached = 0;
    };
    struct Holder {
        OwnerRef owner;
        std::vector<Hold> holds;

        [[nodiscard]] auto from(Ref site) { return std::ranges::find(holds, site, &Hold::site); }
        [[nodiscard]] std::uint32_t sum(std::uint32_t Hold::* count) const {
            std::uint32_t total = 0;
            for (const auto& hold : holds) total += hold.*count;
            return total;
        }
    };

    LoadedKernel(std::shared_ptr<Device> on, std::string_view named, KernelBinary from,
                 std::chrono::nanoseconds loadTime)
        : device(std::move(on)), name(named), binary(std::make_shared<const KernelBinary>(std::move(from))),
          row({.parent = feed::publishDevice(device->description()),
               .key = static_cast<std::uint64_t>(loadTime.count()),
               .amount = binary->image.size(),
               .label = feed::intern(name),
               .kind = Kind::Kernel}),
          counters(row.id(), {Metric::Launches, Metric::LastLaunch}) {}

    std::shared_ptr<Device> device;
    std::string name;
    std::shared_ptr<const KernelBinary> binary;
    feed::Published row;
    feed::Counters counters;
    std::unique_ptr<Module> module;
    StreamSet streams;
    HashMap<Id, Holder> holders; ///< Guarded by the table's lock, as is `references`.
    std::uint32_t references = 0;
};

class KernelTable : public std::enable_shared_from_this<KernelTable> {
public:
    using Lock = std::unique_lock<ShortLock>;
    using Unloading = std::unique_ptr<LoadedKernel>; ///< Declare it before the lock, so that it is destroyed outside.

    [[nodiscard]] Lock lock() { return Lock(m_lock); }

    LoadedKernel* find(DeviceKey device, std::string_view name) {
        auto* named = lookUp(m_kernels, device);
        auto* slot = named != nullptr ? lookUp(*named, name) : nullptr;
        return slot != nullptr ? slot->get() : nullptr;
    }

    /// Returns the kernel if it is loaded. Otherwise the caller now has the sole right to load it, until `finishLoad`.
    LoadedKernel* findOrBeginLoad(Lock& lock, DeviceKey device, std::string_view name) {
        auto& named = m_kernels[device];
        auto* kernel = find(device, name);
        if (kernel == nullptr) {
            m_loadEnded.wait(lock, [&] { return (kernel = find(device, name)) != nullptr || !named.contains(name); });
        }
        if (kernel == nullptr) named.emplace(name, nullptr);
        m_ledger.lookedUp(kernel != nullptr);
        return kernel;
    }

    /// A null kernel means that the load failed.
    LoadedKernel* finishLoad(DeviceKey device, std::string_view name, std::unique_ptr<LoadedKernel> kernel,
                             std::chrono::nanoseconds cost) {
        m_loadEnded.notify_all();
        auto& named = m_kernels[device];
        if (!kernel) {
            named.erase(name);
            return nullptr;
        }
        m_ledger.built(cost);
        m_ledger.holds(++m_count, m_bytes += kernel->binary->image.size());
        return (named.find(name)->second = std::move(kernel)).get();
    }

    Result<KernelLease> refer(LoadedKernel& kernel, const OwnerRef& owner, std::uint32_t count, const Site& site) {
        if (count > std::numeric_limits<std::uint32_t>::max() - kernel.references) {
            return misuse("the reference count of the kernel " + kernel.name + " would overflow", owner.id());
        }
        const auto stack = feed::intern(site);
        auto& holder = kernel.holders[owner.id()];
        if (const auto hold = holder.from(stack); hold != holder.holds.end()) {
            hold->references += count;
            hold->row.edit([&](Row& row) { row.amount = hold->references; });
        } else {
            auto row = owner.hold(Role::KernelReference, kernel.row.id(), stack);
            row.amount = count;
            holder.owner = owner;
            holder.holds.push_back({stack, feed::Published(row), count});
        }
        kernel.references += count;
        KernelLease lease;
        lease.m_table = shared_from_this();
        lease.m_kernel = &kernel;
        lease.m_owner = owner.id();
        lease.m_site = stack;
        lease.m_count = count;
        return lease;
    }

    [[nodiscard]] Unloading release(LoadedKernel& kernel, Id owner, Ref site, std::uint32_t count) {
        const auto holder = kernel.holders.find(owner);
        const auto hold = holder->second.from(site);
        hold->references -= count;
        kernel.references -= count;
        if (hold->references > 0) {
            hold->row.edit([&](Row& row) { row.amount = hold->references; });
        } else {
            holder->second.holds.erase(hold);
            if (holder->second.holds.empty()) kernel.holders.erase(holder);
        }
        if (kernel.references > 0) return nullptr;
        auto& named = m_kernels.find(kernel.device->key())->second;
        const auto slot = named.find(kernel.name);
        auto unloading = std::move(slot->second);
        named.erase(slot);
        m_ledger.holds(--m_count, m_bytes -= kernel.binary->image.size());
        return unloading;
    }

    [[nodiscard]] std::size_t size() const { return m_count; }

private:
    ShortLock m_lock;
    std::condition_variable_any m_loadEnded;
    feed::CacheLedger m_ledger{{.name = "kernels", .policy = "reference counts"}};
    std::map<DeviceKey, TextMap<std::unique_ptr<LoadedKernel>>> m_kernels; ///< Null while one is being loaded.
    std::uint64_t m_count = 0;
    std::uint64_t m_bytes = 0;
};

namespace {

using ModuleAndBinary = std::pair<std::unique_ptr<Module>, KernelBinary>;

template <typename Load>
Result<KernelLease> referOrLoad(KernelTable& table, const OwnerRef& owner, const std::shared_ptr<Device>& device,
                                std::string_view name, const Site& site, Load load) {
    if (name.empty()) return misuse("a kernel was given an empty name", owner.id());
    if (!device) return misuse("the kernel " + std::string(name) + " was given a null device", owner.id());
    const auto key = device->key();
    auto lock = table.lock();
    if (auto* kernel = table.findOrBeginLoad(lock, key, name)) return table.refer(*kernel, owner, 1, site);
    lock.unlock();

    std::unique_ptr<LoadedKernel> kernel;
    std::chrono::nanoseconds cost{};
    Result<ModuleAndBinary> loaded;
    try {
        loaded = load(cost);
        if (loaded) {
            kernel = std::make_unique<LoadedKernel>(device, name, std::move(loaded->second), cost);
            kernel->module = std::move(loaded->first);
        }
    } catch (...) {
        lock.lock();
        table.finishLoad(key, name, nullptr, {});
        throw;
    }
    lock.lock();
    auto* stored = table.finishLoad(key, name, std::move(kernel), cost);
    TENURE_CHECK(loaded);
    return table.refer(*stored, owner, 1, site);
}

} // namespace

KernelLease::~KernelLease() {
    if (m_kernel == nullptr) return;
    KernelTable::Unloading unloading;
    const auto lock = m_table->lock();
    unloading = m_table->release(*m_kernel, m_owner, m_site, m_count);
}

void KernelLease::swap(KernelLease& other) noexcept {
    std::swap(m_table, other.m_table);
    std::swap(m_kernel, other.m_kernel);
    std::swap(m_owner, other.m_owner);
    std::swap(m_site, other.m_site);
    std::swap(m_count, other.m_count);
}

Status KernelLease::launch(const std::shared_ptr<Stream>& stream, std::uint64_t items,
                           const Arguments& arguments) const {
    if (m_kernel == nullptr) return misuse("an empty kernel lease was launched");
    if (!stream || &stream->device() != &device()) {
        return misuse("the kernel " + m_kernel->name + " was launched without a stream of its own device", m_owner);
    }
    TENURE_CHECK(stream->launch(Launch{&module(), items, arguments}));
    m_kernel->streams.add(stream);
    countLaunch();
    return {};
}

void KernelLease::countLaunch() const {
    m_kernel->counters.addShared(Metric::Launches);
    m_kernel->counters.set(Metric::LastLaunch, feed::now());
}

Result<KernelLease> KernelLease::share(const OwnerRef& owner, const Site& site) const {
    if (m_kernel == nullptr) return misuse("an empty kernel lease was shared", owner.id());
    const auto lock = m_table->lock();
    return m_table->refer(*m_kernel, owner, 1, site);
}

void KernelLease::detach() {
    if (m_kernel == nullptr) return;
    const auto table = std::move(m_table);
    const auto lock = table->lock();
    std::exchange(m_kernel, nullptr)->holders.at(m_owner).from(m_site)->detached += m_count;
}

Id KernelLease::id() const {
    return m_kernel->row.id();
}

const Device& KernelLease::device() const {
    return *m_kernel->device;
}

const Module& KernelLease::module() const {
    return *m_kernel->module;
}

KernelStore::KernelStore() : m_table(std::make_shared<KernelTable>()) {}

Result<KernelLease> KernelStore::acquire(const OwnerRef& owner, const std::shared_ptr<Device>& device,
                                         std::string_view name, const BinarySource& source, const Site& site) {
    if (!source) return misuse("the kernel " + std::string(name) + " was given no source for its binary", owner.id());
    return referOrLoad(*m_table, owner, device, name, site,
                       [&](std::chrono::nanoseconds& cost) -> Result<ModuleAndBinary> {
                           const auto start = std::chrono::steady_clock::now();
                           TENURE_TRY(binary, source());
                           TENURE_TRY(module, device->load(binary));
                           cost = std::chrono::steady_clock::now() - start;
                           return std::pair(std::move(module), std::move(binary));
                       });
}

Result<KernelLease> KernelStore::store(const OwnerRef& owner, const std::shared_ptr<Device>& device,
                                       std::string_view name, std::unique_ptr<Module> module, KernelBinary binary,
                                       const Site& site) {
    if (!module) return misuse("a null module was stored as the kernel " + std::string(name), owner.id());
    return referOrLoad(*m_table, owner, device, name, site, [&](std::chrono::nanoseconds&) {
        return Result<ModuleAndBinary>(std::pair(std::move(module), std::move(binary)));
    });
}

Result<KernelLease> KernelStore::refer(const OwnerRef& owner, DeviceKey device, std::string_view name,
                                       std::uint32_t count, const Site& site) {
    if (name.empty() || count == 0)
        return misuse("a kernel was referred to with an empty name or a count of zero", owner.id());
    const auto lock = m_table->lock();
    if (auto* kernel = m_table->find(device, name)) return m_table->refer(*kernel, owner, count, site);
    return fail(ErrorCode::NotFound, "the kernel " + std::string(name) + " is not loaded on " + device.text());
}

Status KernelStore::release(const OwnerRef& owner, DeviceKey device, const Counts& counts) {
    std::vector<KernelTable::Unloading> unloading;
    unloading.reserve(counts.size());
    const auto lock = m_table->lock();
    for (const auto& [name, count] : counts) {
        auto* kernel = m_table->find(device, name);
        const auto* holder = kernel != nullptr ? lookUp(kernel->holders, owner.id()) : nullptr;
        const auto held = holder != nullptr ? holder->sum(&LoadedKernel::Hold::detached) : 0;
        if (held < count) {
            return misuse("\"" + owner.name() + "\" released " + std::to_string(count) + " references to the kernel " +
                              name + " but has " + std::to_string(held) + " to give back",
                          owner.id());
        }
    }
    for (const auto& [name, count] : counts) {
        for (auto left = count; left > 0;) {
            auto& kernel = *m_table->find(device, name);
            auto& hold = *std::ranges::find_if(kernel.holders.at(owner.id()).holds, &LoadedKernel::Hold::detached);
            const auto taken = std::min(left, hold.detached);
            hold.detached -= taken;
            left -= taken;
            if (auto last = m_table->release(kernel, owner.id(), hold.site, taken))
                unloading.push_back(std::move(last));
        }
    }
    return {};
}

std::optional<KernelInfo> KernelStore::find(DeviceKey device, std::string_view name) const {
    const auto lock = m_table->lock();
    const auto* kernel = m_table->find(device, name);
    if (kernel == nullptr) return std::nullopt;
    KernelInfo info{kernel->row.id(), kernel->references, {}, kernel->binary};
    for (const auto& [owner, holder] : kernel->holders) {
        info.holders.push_back({owner, holder.owner.name(), holder.sum(&LoadedKernel::Hold::references)});
    }
    return info;
}

std::size_t KernelStore::size() const {
    const auto lock = m_table->lock();
    return m_table->size();
}

} // namespace tenure
