#include <tenure/stores/tensor_store.h>

#include <algorithm>

namespace tenure {

TensorStore::TensorStore() : m_row({.detail = feed::intern("tensor store"), .kind = Kind::Service}) {}

Result<TensorStore::Outcome> TensorStore::insert(NodeKey node, Tensor tensor, const Site& site) {
    if (node == NodeKey{}) return misuse("a tensor was stored under a null node", tensor.owner().id());
    if (!tensor) return misuse("an empty tensor lease was put in the tensor store");
    const auto view = tensor.view();
    Entry entry{view,
                std::make_unique<KeptTensor>(std::move(tensor), Role::Stored, m_row.id(), static_cast<Id>(node), site)};

    auto& shard = m_shards[indexOf(node)];
    std::unique_lock lock(shard.lock);
    auto& entries = shard.nodes[node];
    const auto former = std::ranges::find(entries, view.device, [](const Entry& each) { return each.view.device; });
    if (former == entries.end()) {
        entries.push_back(std::move(entry));
        return Outcome::Added;
    }
    std::swap(*former, entry);
    if (entry.view.id != view.id) entry.kept->supersede();
    lock.unlock();
    return entry.view.bytes == view.bytes ? Outcome::Replaced : Outcome::ReplacedWithAnotherSize;
}

Result<Tensor> TensorStore::fetch(const OwnerRef& owner, NodeKey node, DeviceKey device, const Site& site) const {
    if (node == NodeKey{}) return misuse("a tensor was fetched for a null node", owner.id());
    const auto& shard = shardOf(node);
    const std::scoped_lock lock(shard.lock);
    if (const auto* entry = find(shard, node, device)) return entry->kept->tensor().share(owner, site);
    return fail(ErrorCode::NotFound, "the node has no tensor on " + device.text());
}

std::vector<Tensor> TensorStore::fetchAll(const OwnerRef& owner, NodeKey node, const Site& site) const {
    std::vector<Tensor> tensors;
    const auto& shard = shardOf(node);
    const std::scoped_lock lock(shard.lock);
    if (const auto* entries = lookUp(shard.nodes, node)) {
        for (const auto& entry : *entries) tensors.push_back(entry.kept->tensor().share(owner, site));
    }
    return tensors;
}

bool TensorStore::remove(NodeKey node) {
    Entries removed;
    auto& shard = m_shards[indexOf(node)];
    const std::scoped_lock lock(shard.lock);
    if (auto* entries = lookUp(shard.nodes, node)) removed = std::move(*entries);
    for (const auto& entry : removed) entry.kept->supersede();
    return shard.nodes.erase(node) > 0;
}

void TensorStore::clear() {
    for (auto& shard : m_shards) {
        HashMap<NodeKey, Entries> removed;
        const std::scoped_lock lock(shard.lock);
        removed.swap(shard.nodes);
        for (const auto& [node, entries] : removed) {
            for (const auto& entry : entries) entry.kept->supersede();
        }
    }
}

std::size_t TensorStore::size() const {
    std::size_t total = 0;
    for (const auto& shard : m_shards) {
        const std::scoped_lock lock(shard.lock);
        total += shard.nodes.size();
    }
    return total;
}

} // namespace tenure
