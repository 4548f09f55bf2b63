#include <tenure/stores/tensor_store.h>

#include <algorithm>

namespace tenure {

namespace {

DeviceKey deviceOf(const KeptTensor& kept) {
    return kept.tensor().view().device;
}

} // namespace

void TensorStore::Shard::supersede(NodeKey node, const Entries& entries) {
    for (const auto& entry : entries) {
        views.erase(node, deviceOf(entry));
        entry.supersede();
    }
}

TensorStore::TensorStore() : m_row({.detail = feed::intern("tensor store"), .kind = Kind::Service}) {}

Result<TensorStore::Outcome> TensorStore::insert(NodeKey node, Tensor tensor, const Site& site) {
    if (node == NodeKey{}) return misuse("a tensor was stored under a null node", tensor.owner().id());
    if (!tensor) return misuse("an empty tensor lease was put in the tensor store");
    const auto view = tensor.view();
    KeptTensor entry(std::move(tensor), Role::Stored, m_row.id(), static_cast<Id>(node), site);

    auto& shard = m_shards[indexOf(node)];
    const std::scoped_lock lock(shard.lock);
    shard.views.reserveOne();
    auto& entries = shard.nodes[node];
    auto place = std::ranges::find(entries, view.device, deviceOf);
    if (place == entries.end()) place = entries.emplace(place);
    std::swap(*place, entry);
    shard.views.set(node, view);
    if (!entry.tensor()) return Outcome::Added;
    const auto& former = entry.tensor().view();
    if (former.id != view.id) entry.supersede();
    return former.bytes == view.bytes ? Outcome::Replaced : Outcome::ReplacedWithAnotherSize;
}

Result<Tensor> TensorStore::fetch(const OwnerRef& owner, NodeKey node, DeviceKey device, const Site& site) const {
    if (node == NodeKey{}) return misuse("a tensor was fetched for a null node", owner.id());
    const auto& shard = shardOf(node);
    const std::scoped_lock lock(shard.lock);
    if (const auto* entries = lookUp(shard.nodes, node)) {
        if (const auto entry = std::ranges::find(*entries, device, deviceOf); entry != entries->end())
            return entry->tensor().share(owner, site);
    }
    return fail(ErrorCode::NotFound, "the node has no tensor on " + device.text());
}

std::vector<Tensor> TensorStore::fetchAll(const OwnerRef& owner, NodeKey node, const Site& site) const {
    std::vector<Tensor> tensors;
    const auto& shard = shardOf(node);
    const std::scoped_lock lock(shard.lock);
    if (const auto* entries = lookUp(shard.nodes, node)) {
        for (const auto& entry : *entries) tensors.push_back(entry.tensor().share(owner, site));
    }
    return tensors;
}

bool TensorStore::remove(NodeKey node) {
    Entries removed;
    auto& shard = m_shards[indexOf(node)];
    const std::scoped_lock lock(shard.lock);
    if (auto* entries = lookUp(shard.nodes, node)) removed = std::move(*entries);
    shard.supersede(node, removed);
    return shard.nodes.erase(node) > 0;
}

void TensorStore::clear() {
    for (auto& shard : m_shards) {
        HashMap<NodeKey, Entries> removed;
        const std::scoped_lock lock(shard.lock);
        removed.swap(shard.nodes);
        for (const auto& [node, entries] : removed) shard.supersede(node, entries);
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
