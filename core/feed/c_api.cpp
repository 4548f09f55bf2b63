#include <tenure/feed/tenure.h>

#include <tenure/base/hash_map.h>
#include <tenure/feed/cache_ledger.h>
#include <tenure/feed/pool_ledger.h>

#include <limits>

// NOLINTBEGIN(readability-identifier-naming): these are the C API's names

struct tenure_owner {
    explicit tenure_owner(std::string_view name) : owner(name, tenure::Site()) {}
    tenure::Owner owner;
};

struct tenure_allocator {
    struct Range {
        tenure::feed::PoolLedger::Entry entry;
        std::uint64_t bytes = 0;
    };
    tenure_allocator(const tenure::DeviceDescription& device, std::string_view name) : ledger(device, name, 1, 0) {}

    tenure::feed::PoolLedger ledger;
    tenure::HashMap<const void*, Range> blocks;
    tenure::HashMap<const void*, Range> segments;
    std::uint64_t liveBytes = 0;
    std::uint64_t reservedBytes = 0;
};

struct tenure_kernels {
    struct Hold {
        tenure::OwnerRef owner;
        tenure::feed::Published row;
        std::int64_t count = 0;
    };
    struct Kernel {
        tenure::feed::Published row;
        tenure::HashMap<tenure::Id, Hold> holds;
    };
    explicit tenure_kernels(tenure::DeviceKey key) : device(tenure::feed::publishDevice({.key = key})) {}

    tenure::Id device;
    std::mutex mutex;
    tenure::TextMap<Kernel> byName;
};

struct tenure_cache {
    explicit tenure_cache(const tenure::feed::CacheDescription& description) : ledger(description) {}

    std::shared_ptr<tenure::feed::Domain> domain = tenure::feed::claimDomain();
    tenure::feed::CacheLedger ledger;
    tenure::HashMap<std::uint64_t, std::uint64_t> bytesByKey;
    std::uint64_t bytes = 0;
};

// NOLINTEND(readability-identifier-naming)

namespace tenure {
namespace {

static_assert(TENURE_RESULTS == static_cast<int>(Category::Results) &&
              TENURE_CUDA == static_cast<int>(DeviceKind::Cuda));

/// Runs `report` if there is an object and a feed. No exception may reach a C caller, so short of memory a report is
/// lost.
template <typename Report> void guarded(const void* object, Report report) noexcept {
    try {
        if (object != nullptr && feed::active()) report();
    } catch (const std::exception&) { // NOLINT(bugprone-empty-catch)
    }
}

template <typename T, typename... Arguments> T* openGuarded(const Arguments&... arguments) noexcept {
    try {
        return feed::active() ? new T(arguments...) : nullptr;
    } catch (const std::exception&) {
        return nullptr;
    }
}

std::string_view textOf(const char* text) {
    return text != nullptr ? text : "";
}

const OwnerRef& refOf(const tenure_owner* owner) {
    static const OwnerRef kNobody;
    return owner != nullptr ? owner->owner.ref() : kNobody;
}

DeviceKey keyOf(tenure_device_kind kind, std::uint32_t index) {
    return {kind == TENURE_CUDA ? DeviceKind::Cuda : DeviceKind::Host, index};
}

void reportMisuse(std::string message, Id owner = 0) {
    [[maybe_unused]] const auto error = misuse(std::move(message), owner);
}

using Ranges = HashMap<const void*, tenure_allocator::Range>;

/// Calls `publish` under the lock for an address that `ranges` lacks; otherwise reports `complaint`.
template <typename Publish>
void addRange(tenure_allocator& allocator, Ranges& ranges, const void* address, const char* complaint,
              Publish publish) {
    std::unique_lock lock(allocator.ledger.domain());
    const auto [place, isNew] = ranges.try_emplace(address);
    if (isNew) return publish(place->second);
    lock.unlock();
    reportMisuse(complaint);
}

template <typename Withdraw>
void removeRange(tenure_allocator& allocator, Ranges& ranges, const void* address, const char* complaint,
                 Withdraw withdraw) {
    OwnerRef last; // Outlives the lock: letting go of an owner may publish.
    std::unique_lock lock(allocator.ledger.domain());
    if (const auto place = ranges.find(address); place != ranges.end()) {
        last = withdraw(place->second);
        return ranges.erase(place);
    }
    lock.unlock();
    reportMisuse(complaint);
}

} // namespace
} // namespace tenure

using tenure::guarded;

void tenure_step(uint64_t number) {
    tenure::markStep(number);
}

tenure_owner* tenure_owner_open(const char* name) {
    return tenure::openGuarded<tenure_owner>(tenure::textOf(name));
}

void tenure_owner_close(tenure_owner* owner) {
    delete owner;
}

tenure_allocator* tenure_allocator_open(const char* name, tenure_device_kind kind, uint32_t index,
                                        uint64_t capacity_bytes) {
    const tenure::DeviceDescription device{.key = tenure::keyOf(kind, index), .capacityBytes = capacity_bytes};
    return tenure::openGuarded<tenure_allocator>(device, tenure::textOf(name));
}

void tenure_allocator_close(tenure_allocator* allocator) {
    guarded(allocator, [&] {
        const std::unique_ptr<tenure_allocator> closing(allocator);
        std::vector<tenure::OwnerRef> owners;
        owners.reserve(allocator->blocks.size());
        const std::scoped_lock lock(allocator->ledger.domain());
        for (const auto& [address, block] : allocator->blocks)
            owners.push_back(allocator->ledger.freed(block.entry, block.bytes));
        for (const auto& [address, range] : allocator->segments) allocator->ledger.released(range.entry, range.bytes);
    });
}

void tenure_allocated(tenure_allocator* allocator, const void* address, uint64_t bytes, const tenure_owner* owner,
                      const char* name, tenure_category category) {
    if (address == nullptr) return; // A failed or empty allocation.
    guarded(allocator, [&] {
        tenure::BlockLabel label;
        label.name = tenure::feed::intern(tenure::textOf(name));
        label.category = static_cast<tenure::Category>(static_cast<unsigned>(category) % tenure::kCategories);
        tenure::addRange(*allocator, allocator->blocks, address, "tenure_allocated: the address is already allocated",
                         [&](tenure_allocator::Range& block) {
                             block.bytes = bytes;
                             block.entry = allocator->ledger.allocated(reinterpret_cast<std::uintptr_t>(address), bytes,
                                                                       tenure::refOf(owner), label, 0);
                             allocator->liveBytes += bytes;
                         });
    });
}

void tenure_freed(tenure_allocator* allocator, const void* address) {
    if (address == nullptr) return;
    guarded(allocator, [&] {
        tenure::removeRange(*allocator, allocator->blocks, address, "tenure_freed: the address is not allocated",
                            [&](const tenure_allocator::Range& block) {
                                allocator->liveBytes -= block.bytes;
                                return allocator->ledger.freed(block.entry, block.bytes);
                            });
    });
}

void tenure_reserved(tenure_allocator* allocator, const void* address, uint64_t bytes) {
    guarded(allocator, [&] {
        tenure::addRange(*allocator, allocator->segments, address, "tenure_reserved: the address is already reserved",
                         [&](tenure_allocator::Range& range) {
                             range.bytes = bytes;
                             range.entry = allocator->ledger.reserved(reinterpret_cast<std::uintptr_t>(address), bytes);
                             allocator->reservedBytes += bytes;
                         });
    });
}

void tenure_released(tenure_allocator* allocator, const void* address) {
    guarded(allocator, [&] {
        tenure::removeRange(*allocator, allocator->segments, address, "tenure_released: the address is not reserved",
                            [&](const tenure_allocator::Range& range) {
                                allocator->ledger.released(range.entry, range.bytes);
                                allocator->reservedBytes -= range.bytes;
                                return tenure::OwnerRef();
                            });
    });
}

void tenure_out_of_memory(tenure_allocator* allocator, uint64_t bytes, const tenure_owner* owner) {
    guarded(allocator, [&] {
        const auto ownerId = tenure::refOf(owner).id();
        const std::scoped_lock lock(allocator->ledger.domain());
        std::optional<std::uint64_t> freeBytes;
        if (!allocator->segments.empty() && allocator->reservedBytes >= allocator->liveBytes) {
            freeBytes = allocator->reservedBytes - allocator->liveBytes;
        }
        allocator->ledger.outOfMemory(bytes, ownerId, {}, freeBytes, std::nullopt);
    });
}

tenure_kernels* tenure_kernels_open(tenure_device_kind kind, uint32_t index) {
    return tenure::openGuarded<tenure_kernels>(tenure::keyOf(kind, index));
}

void tenure_kernels_close(tenure_kernels* kernels) {
    guarded(kernels, [&] { delete kernels; });
}

void tenure_referenced(tenure_kernels* kernels, const char* name, const tenure_owner* owner, int64_t change) {
    using namespace tenure;
    if (change == 0) return;
    guarded(kernels, [&] {
        const auto& holder = refOf(owner);
        const auto text = textOf(name);
        if (text.empty()) return reportMisuse("tenure_referenced: the kernel's name is empty", holder.id());
        const std::scoped_lock lock(kernels->mutex);
        auto* kernel = lookUp(kernels->byName, text);
        auto* hold = kernel != nullptr ? lookUp(kernel->holds, holder.id()) : nullptr;
        std::int64_t count = 0;
        if (__builtin_add_overflow(hold != nullptr ? hold->count : 0, change, &count) || count < 0) {
            return reportMisuse("tenure_referenced: the count of \"" + holder.name() + "\" on " + std::string(text) +
                                    " would " + (change < 0 ? "fall below zero" : "overflow"),
                                holder.id());
        }
        if (kernel == nullptr) {
            kernel = &kernels->byName[std::string(text)];
            kernel->row =
                feed::Published({.parent = kernels->device, .label = feed::intern(text), .kind = Kind::Kernel});
        }
        if (hold == nullptr) {
            auto row = holder.hold(Role::KernelReference, kernel->row.id(), 0);
            row.amount = static_cast<std::uint64_t>(count);
            kernel->holds.emplace(holder.id(), tenure_kernels::Hold{holder, feed::Published(row), count});
        } else if (count > 0) {
            hold->count = count;
            hold->row.edit([&](Row& row) { row.amount = static_cast<std::uint64_t>(count); });
        } else {
            kernel->holds.erase(holder.id());
            if (kernel->holds.empty()) kernels->byName.erase(text);
        }
    });
}

tenure_cache* tenure_cache_open(const char* name, uint64_t capacity) {
    return tenure::openGuarded<tenure_cache>(
        tenure::feed::CacheDescription{.name = tenure::textOf(name), .maxEntries = capacity});
}

void tenure_cache_close(tenure_cache* cache) {
    guarded(cache, [&] { delete cache; });
}

void tenure_cache_hit(tenure_cache* cache, uint64_t key_hash) {
    guarded(cache, [&] {
        const std::scoped_lock lock(*cache->domain);
        cache->ledger.lookedUp(*cache->domain, key_hash, true, 0);
    });
}

void tenure_cache_miss(tenure_cache* cache, uint64_t key_hash, const char* key_text) {
    guarded(cache, [&] {
        const auto text = tenure::feed::intern(tenure::textOf(key_text));
        const std::scoped_lock lock(*cache->domain);
        cache->ledger.lookedUp(*cache->domain, key_hash, false, text);
    });
}

void tenure_cache_inserted(tenure_cache* cache, uint64_t key_hash, uint64_t bytes, uint64_t build_nanoseconds) {
    guarded(cache, [&] {
        const std::scoped_lock lock(*cache->domain);
        cache->bytes += bytes - std::exchange(cache->bytesByKey[key_hash], bytes);
        cache->ledger.inserted(*cache->domain, key_hash, bytes, std::chrono::nanoseconds(build_nanoseconds));
        cache->ledger.holds(cache->bytesByKey.size(), cache->bytes);
    });
}

void tenure_cache_evicted(tenure_cache* cache, uint64_t key_hash) {
    guarded(cache, [&] {
        const std::scoped_lock lock(*cache->domain);
        cache->ledger.evicted(*cache->domain, key_hash);
        if (const auto* bytes = tenure::lookUp(cache->bytesByKey, key_hash)) {
            cache->bytes -= *bytes;
            cache->bytesByKey.erase(key_hash);
            cache->ledger.holds(cache->bytesByKey.size(), cache->bytes);
        }
    });
}
