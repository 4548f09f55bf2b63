#pragma once

#include <tenure/base/hash_map.h>
#include <tenure/stores/view_table.h>

#include <boost/container/small_vector.hpp>

namespace tenure {

/// Persistent tensors such as weights: for each graph node, one per device. Thread-safe.
class TensorStore {
public:
    enum class Outcome : std::uint8_t { Added, Replaced, ReplacedWithAnotherSize };

    TensorStore();

    /// Replaces the node's tensor on the same device, if any. Leases on the old one keep its bytes.
    [[nodiscard]] Result<Outcome> insert(NodeKey node, Tensor tensor, const Site& site = Site::current());

    /// Cheap, since it takes neither a lease nor a lock.
    [[nodiscard]] std::optional<TensorView> view(NodeKey node, DeviceKey device) const {
        return shardOf(node).views.find(node, device);
    }

    [[nodiscard]] Result<Tensor> fetch(const OwnerRef& owner, NodeKey node, DeviceKey device,
                                       const Site& site = Site::current()) const;
    [[nodiscard]] std::vector<Tensor> fetchAll(const OwnerRef& owner, NodeKey node,
                                               const Site& site = Site::current()) const;

    /// Removes the node's tensors on every device. False if it had none.
    bool remove(NodeKey node);
    void clear();
    /// The number of nodes.
    [[nodiscard]] std::size_t size() const;

private:
    using Entries = boost::container::small_vector<KeptTensor, 1>;
    struct Shard {
        alignas(64) ViewTable views;
        alignas(64) mutable ShortLock lock;
        HashMap<NodeKey, Entries> nodes;

        void supersede(NodeKey node, const Entries& entries);
    };
    static constexpr std::size_t kShards = 1 << ViewTable::kCallersBits;

    [[nodiscard]] const Shard& shardOf(NodeKey node) const { return m_shards[indexOf(node)]; }
    [[nodiscard]] static std::size_t indexOf(NodeKey node) {
        return ViewTable::hashOf(node) >> (64 - ViewTable::kCallersBits);
    }

    feed::Published m_row;
    std::array<Shard, kShards> m_shards;
};

} // namespace tenure
