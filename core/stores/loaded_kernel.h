// The inside of the kernel store.
#pragma once

#include <tenure/base/hash_map.h>
#include <tenure/feed/pool_ledger.h>
#include <tenure/stores/kernel_store.h>
#include <tenure/stores/stream_set.h>

#include <boost/container/small_vector.hpp>

namespace tenure {

/// Who has references to a kernel. Most kernels have a holder or two, and those lie in the kernel's own memory.
class KernelHolders {
public:
    /// An owner's references from one call site. They are kept apart so that a leak names the line that took it.
    struct Hold {
        Ref site = 0;
        std::uint32_t references = 0;
        std::uint32_t detached = 0;
        feed::Published row;
    };
    struct Holder {
        Id id = 0;
        OwnerRef owner;
        boost::container::small_vector<Hold, 1> holds; ///< None in a place that is not in use.

        [[nodiscard]] auto from(Ref site) { return std::ranges::find(holds, site, &Hold::site); }
        [[nodiscard]] std::uint32_t sum(std::uint32_t Hold::* count) const {
            std::uint32_t total = 0;
            for (const auto& hold : holds) total += hold.*count;
            return total;
        }
    };

    [[nodiscard]] Holder* find(Id owner) {
        for (auto& holder : m_first) {
            if (holder.id == owner && !holder.holds.empty()) return &holder;
        }
        return m_rest.empty() ? nullptr : lookUp(m_rest, owner);
    }

    /// The caller gives a new holder its first hold.
    [[nodiscard]] Holder& findOrAdd(const OwnerRef& owner) {
        if (auto* known = find(owner.id())) return *known;
        auto* spare = std::ranges::find_if(m_first, [](const Holder& holder) { return holder.holds.empty(); });
        auto& holder = spare != m_first.end() ? *spare : m_rest[owner.id()];
        holder.id = owner.id();
        holder.owner = owner;
        return holder;
    }

    /// For one that has no hold left.
    void remove(Holder& holder) {
        const auto id = holder.id;
        holder.owner = {};
        if (!m_rest.empty()) m_rest.erase(id);
    }

    template <typename Use> void each(Use use) const {
        for (const auto& holder : m_first) {
            if (!holder.holds.empty()) use(holder);
        }
        for (const auto& [id, holder] : m_rest) use(holder);
    }

private:
    HashMap<Id, Holder> m_rest;
    std::array<Holder, 2> m_first;
};

struct KernelName {
    KernelName(DeviceKey on, std::string_view named) : device(on), text(named), hash(TextHash()(named)) {}

    DeviceKey device;
    std::string_view text;
    std::size_t hash;
};

/// Members are destroyed from the last: launches end, then the module is unloaded, then the monitor is told.
struct LoadedKernel {
    LoadedKernel(std::shared_ptr<Device> on, const KernelName& named, KernelBinary from,
                 std::chrono::nanoseconds loadTime)
        : device(std::move(on)), binary(std::make_shared<const KernelBinary>(std::move(from))),
          row({.parent = feed::publishDevice(device->description()),
               .key = static_cast<std::uint64_t>(loadTime.count()),
               .amount = binary->image.size(),
               .label = feed::intern(named.text),
               .kind = Kind::Kernel}),
          counters(row.id(), {Metric::Launches, Metric::LastLaunch}), letters(named.text.begin(), named.text.end()),
          name(named) {
        name.text = {letters.data(), letters.size()};
    }

    [[nodiscard]] std::string text() const { return std::string(name.text); }

    std::shared_ptr<Device> device;
    std::shared_ptr<const KernelBinary> binary;
    feed::Published row;
    feed::Counters counters;
    std::unique_ptr<Module> module;
    StreamSet streams;
    boost::container::small_vector<char, 48> letters;
    KernelName name;

    // The lock of the kernel's shard guards the rest.
    std::shared_ptr<KernelTable> table; ///< Set while there are leases, which may outlive the store.
    std::uint32_t leases = 0;
    std::uint32_t references = 0;
    KernelHolders holders;
};

} // namespace tenure
