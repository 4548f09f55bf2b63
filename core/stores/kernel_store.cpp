#include <tenure/stores/kernel_store.h>

#include <tenure/feed/cache_ledger.h>
#include <tenure/stores/loaded_kernel.h>

#include <boost/unordered/unordered_flat_set.hpp>

#include <condition_variable>
#include <limits>
#include <set>

namespace tenure {

/// Kernels are spread over shards by name. A call that names a kernel needs its shard locked.
class KernelTable : public std::enable_shared_from_this<KernelTable> {
public:
    using Lock = std::unique_lock<ShortLock>;
    using Unloading = std::unique_ptr<LoadedKernel>; ///< Declare it before the lock, so that it is destroyed outside.

    [[nodiscard]] Lock lock(const KernelName& name) { return Lock(shardOf(name).lock); }

    [[nodiscard]] std::vector<Lock> lock(std::span<const KernelName> names) {
        std::set<Shard*> inOrder;
        for (const auto& name : names) inOrder.insert(&shardOf(name));
        std::vector<Lock> locks;
        locks.reserve(inOrder.size());
        for (auto* shard : inOrder) locks.emplace_back(shard->lock);
        return locks;
    }

    LoadedKernel* find(const KernelName& name) {
        auto& kernels = shardOf(name).kernels;
        const auto found = kernels.find(name);
        return found != kernels.end() ? *found : nullptr;
    }

    /// Returns the kernel if it is loaded. Otherwise the caller now has the sole right to load it, until `finishLoad`.
    LoadedKernel* findOrBeginLoad(Lock& lock, const KernelName& name) {
        auto* kernel = find(name);
        if (kernel == nullptr) {
            m_loadEnded.wait(lock, [&] {
                return (kernel = find(name)) != nullptr || shardOf(name).loading.emplace(name.device, name.text).second;
            });
        }
        const std::scoped_lock counting(m_ledgerLock);
        m_ledger.lookedUp(kernel != nullptr);
        return kernel;
    }

    /// A null kernel means that the load failed.
    LoadedKernel* finishLoad(const KernelName& name, std::unique_ptr<LoadedKernel> kernel,
                             std::chrono::nanoseconds cost) {
        m_loadEnded.notify_all();
        shardOf(name).loading.erase({name.device, name.text});
        if (!kernel) return nullptr;
        shardOf(name).kernels.insert(kernel.get());
        auto* stored = kernel.release();
        const std::scoped_lock counting(m_ledgerLock);
        m_ledger.built(cost);
        m_ledger.holds(++m_count, m_bytes += stored->binary->image.size());
        return stored;
    }

    Result<KernelLease> refer(LoadedKernel& kernel, const OwnerRef& owner, std::uint32_t count, const Site& site) {
        if (count > std::numeric_limits<std::uint32_t>::max() - kernel.references) [[unlikely]]
            return misuse("the reference count of the kernel " + kernel.text() + " would overflow", owner.id());
        const auto stack = feed::intern(site);
        auto& holder = kernel.holders.findOrAdd(owner);
        if (const auto hold = holder.from(stack); hold != holder.holds.end()) {
            hold->references += count;
            hold->row.edit([&](Row& row) { row.amount = hold->references; });
        } else {
            auto row = owner.hold(Role::KernelReference, kernel.row.id(), stack);
            row.amount = count;
            holder.holds.push_back({stack, count, 0, feed::Published(row)});
        }
        kernel.references += count;
        if (kernel.leases++ == 0) kernel.table = shared_from_this();
        KernelLease lease;
        lease.m_kernel = &kernel;
        lease.m_owner = owner.id();
        lease.m_site = stack;
        lease.m_count = count;
        return lease;
    }

    /// The result may be all that is left of this table, so it must be kept until the shard is unlocked.
    [[nodiscard]] static std::shared_ptr<KernelTable> endLease(LoadedKernel& kernel) {
        return --kernel.leases == 0 ? std::move(kernel.table) : nullptr;
    }

    [[nodiscard]] Unloading release(LoadedKernel& kernel, Id owner, Ref site, std::uint32_t count) {
        auto& holder = *kernel.holders.find(owner);
        const auto hold = holder.from(site);
        hold->references -= count;
        kernel.references -= count;
        if (hold->references > 0) {
            hold->row.edit([&](Row& row) { row.amount = hold->references; });
        } else {
            holder.holds.erase(hold);
            if (holder.holds.empty()) kernel.holders.remove(holder);
        }
        return kernel.references > 0 ? nullptr : unlink(kernel);
    }

    [[nodiscard]] std::size_t size() {
        const std::scoped_lock counting(m_ledgerLock);
        return m_count;
    }

private:
    struct ByName {
        using is_transparent = void;
        using is_avalanching = void;

        static KernelName of(const KernelName& name) { return name; }
        static const KernelName& of(const LoadedKernel* kernel) { return kernel->name; }
        std::size_t operator()(const auto& one) const { return of(one).hash; }
        bool operator()(const auto& one, const auto& other) const {
            return of(one).device == of(other).device && of(one).text == of(other).text;
        }
    };
    struct alignas(64) Shard {
        Shard() = default;
        Shard(const Shard&) = delete;
        Shard& operator=(const Shard&) = delete;
        ~Shard() {
            for (const auto* kernel : kernels) delete kernel;
        }

        boost::unordered_flat_set<LoadedKernel*, ByName, ByName> kernels; ///< It owns them.
        std::set<std::pair<DeviceKey, std::string_view>> loading;
        alignas(64) ShortLock lock;
    };

    /// By bits that the sets do not use.
    Shard& shardOf(const KernelName& name) { return m_shards[(name.hash >> 16) % m_shards.size()]; }

    Unloading unlink(LoadedKernel& kernel) {
        shardOf(kernel.name).kernels.erase(&kernel);
        const std::scoped_lock counting(m_ledgerLock);
        m_ledger.holds(--m_count, m_bytes -= kernel.binary->image.size());
        return Unloading(&kernel);
    }

    std::condition_variable_any m_loadEnded;
    ShortLock m_ledgerLock;
    feed::CacheLedger m_ledger{{.name = "kernels", .policy = "reference counts"}};
    std::uint64_t m_count = 0;
    std::uint64_t m_bytes = 0;
    std::array<Shard, 64> m_shards;
};

namespace {

[[gnu::noinline]] Failure notLoaded(const KernelName& name) {
    return fail(ErrorCode::NotFound,
                "the kernel " + std::string(name.text) + " is not loaded on " + name.device.text());
}

using ModuleAndBinary = std::pair<std::unique_ptr<Module>, KernelBinary>;

template <typename Load>
Result<KernelLease> referOrLoad(KernelTable& table, const OwnerRef& owner, const std::shared_ptr<Device>& device,
                                std::string_view name, const Site& site, Load load) {
    if (name.empty()) return misuse("a kernel was given an empty name", owner.id());
    if (!device) return misuse("the kernel " + std::string(name) + " was given a null device", owner.id());
    const KernelName key(device->key(), name);
    auto lock = table.lock(key);
    if (auto* kernel = table.findOrBeginLoad(lock, key)) return table.refer(*kernel, owner, 1, site);
    lock.unlock();

    std::unique_ptr<LoadedKernel> kernel;
    std::chrono::nanoseconds cost{};
    Result<ModuleAndBinary> loaded;
    try {
        loaded = load(cost);
        if (loaded) {
            kernel = std::make_unique<LoadedKernel>(device, key, std::move(loaded->second), cost);
            kernel->module = std::move(loaded->first);
        }
    } catch (...) {
        lock.lock();
        table.finishLoad(key, nullptr, {});
        throw;
    }
    lock.lock();
    auto* stored = table.finishLoad(key, std::move(kernel), cost);
    TENURE_CHECK(loaded);
    return table.refer(*stored, owner, 1, site);
}

} // namespace

[[gnu::flatten]] void KernelLease::release() noexcept {
    auto& table = *m_kernel->table;
    std::shared_ptr<KernelTable> last;
    KernelTable::Unloading unloading;
    const auto lock = table.lock(m_kernel->name);
    last = KernelTable::endLease(*m_kernel);
    unloading = table.release(*m_kernel, m_owner, m_site, m_count);
}

Status KernelLease::launch(const std::shared_ptr<Stream>& stream, std::uint64_t items,
                           const Arguments& arguments) const {
    if (m_kernel == nullptr) return misuse("an empty kernel lease was launched");
    if (!stream || &stream->device() != &device()) {
        return misuse("the kernel " + m_kernel->text() + " was launched without a stream of its own device", m_owner);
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
    const auto lock = m_kernel->table->lock(m_kernel->name);
    return m_kernel->table->refer(*m_kernel, owner, 1, site);
}

void KernelLease::detach() {
    if (m_kernel == nullptr) return;
    auto& kernel = *std::exchange(m_kernel, nullptr);
    std::shared_ptr<KernelTable> last;
    const auto lock = kernel.table->lock(kernel.name);
    kernel.holders.find(m_owner)->from(m_site)->detached += m_count;
    last = KernelTable::endLease(kernel);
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

[[gnu::flatten]] Result<KernelLease> KernelStore::refer(const OwnerRef& owner, DeviceKey device, std::string_view name,
                                                        std::uint32_t count, const Site& site) {
    if (name.empty() || count == 0)
        return misuse("a kernel was referred to with an empty name or a count of zero", owner.id());
    const KernelName key(device, name);
    const auto lock = m_table->lock(key);
    if (auto* kernel = m_table->find(key)) return m_table->refer(*kernel, owner, count, site);
    return notLoaded(key);
}

Status KernelStore::release(const OwnerRef& owner, DeviceKey device, const Counts& counts) {
    std::vector<KernelTable::Unloading> unloading;
    unloading.reserve(counts.size());
    std::vector<KernelName> names;
    names.reserve(counts.size());
    for (const auto& [name, count] : counts) names.emplace_back(device, name);
    const auto locks = m_table->lock(names);
    for (const auto& [name, count] : counts) {
        auto* kernel = m_table->find({device, name});
        const auto* holder = kernel != nullptr ? kernel->holders.find(owner.id()) : nullptr;
        const auto held = holder != nullptr ? holder->sum(&KernelHolders::Hold::detached) : 0;
        if (held < count) {
            return misuse("\"" + owner.name() + "\" released " + std::to_string(count) + " references to the kernel " +
                              name + " but has " + std::to_string(held) + " to give back",
                          owner.id());
        }
    }
    for (const auto& [name, count] : counts) {
        for (auto left = count; left > 0;) {
            auto& kernel = *m_table->find({device, name});
            auto& hold = *std::ranges::find_if(kernel.holders.find(owner.id())->holds, &KernelHolders::Hold::detached);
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
    const KernelName key(device, name);
    const auto lock = m_table->lock(key);
    const auto* kernel = m_table->find(key);
    if (kernel == nullptr) return std::nullopt;
    KernelInfo info{kernel->row.id(), kernel->references, {}, kernel->binary};
    kernel->holders.each([&](const KernelHolders::Holder& holder) {
        info.holders.push_back({holder.id, holder.owner.name(), holder.sum(&KernelHolders::Hold::references)});
    });
    return info;
}

std::size_t KernelStore::size() const {
    return m_table->size();
}

} // namespace tenure
