#pragma once

#include <tenure/base/hash_map.h>
#include <tenure/stores/node_key.h>
#include <tenure/stores/tensor.h>

#include <boost/container/small_vector.hpp>

namespace tenure {

/// Persistent tensors such as weights: for each graph node, one per device. Thread-safe.
class TensorStore {
public:
    enum class Outcome : std::uint8_t { Added, Replaced, ReplacedWithAnotherSize };

    TensorStore();

    /// Replaces the node's tensor on the same device, if any. Leases on the old one keep its bytes.
    [[nodiscard]] Result<Outcome> insert(NodeKey node, Tensor tensor, const Site& site = Site::current());

    /// Cheap, since it takes no lease.
    [[nodiscard]] std::optional<TensorView> view(NodeKey node, DeviceKey device) const {
        const auto& shard = shardOf(node);
        const std::scoped_lock lock(shard.lock);
        const auto* entry = find(shard, node, device);
        return entry != nullptr ? std::optional(entry->view) : std::nullopt;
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
    struct Entry {
        TensorView view; ///< A copy, so that viewing follows no pointer.
        std::unique_ptr<KeptTensor> kept;
    };
    using Entries = boost::container::small_vector<Entry, 1>;
    struct alignas(64) Shard {
        mutable ShortLock lock;
        HashMap<NodeKey, Entries> nodes;
    };
    static constexpr std::size_t kShards = 64;

    [[nodiscard]] const Shard& shardOf(NodeKey node) const { return m_shards[indexOf(node)]; }
    [[nodiscard]] static std::size_t indexOf(NodeKey node) {
        return static_cast<std::uint64_t>(node) * 0x9E3779B97F4A7C15 >> 58;
    }
    [[nodiscard]] static const Entry* find(const Shard& shard, NodeKey node, DeviceKey device) {
        if (const auto* entries = lookUp(shard.nodes, node)) {
            for (const auto& entry : *entries) {
                if (entry.view.device == device) return &entry;
            }
        }
        return nullptr;
    }

    feed::Published m_row;
    std::array<Shard, kShards> m_shards;
};

} // namespace tenure
