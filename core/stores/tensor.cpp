#include <tenure/stores/tensor.h>

namespace tenure {

Result<Tensor> Tensor::create(Pool& pool, const OwnerRef& owner, std::string_view name, TensorSpec spec,
                              Category category, const std::shared_ptr<Stream>& stream, const Site& site) {
    const auto bytes = spec.bytes();
    if (!bytes)
        return misuse("the tensor \"" + std::string(name) + "\" has the impossible shape " + spec.text(), owner.id());
    Tensor tensor;
    tensor.m_owner = owner;
    tensor.m_storage = std::make_shared<Storage>();
    auto& storage = *tensor.m_storage;
    if (*bytes > 0) {
        const auto label = feed::active() ? BlockLabel(name, category, spec.text(), site) : BlockLabel();
        TENURE_TRY(block, pool.allocate(owner, *bytes, label, stream));
        storage.block = std::move(block);
    }
    storage.view = {storage.block.id(), storage.block.address(), *bytes, pool.device()->key(), spec.type};
    storage.spec = std::move(spec);
    return tensor;
}

Tensor Tensor::share(const OwnerRef& owner, const Site& site) const {
    Tensor lease;
    if (!m_storage) return lease;
    lease.m_owner = owner;
    lease.m_storage = m_storage;
    lease.m_hold = feed::Published(owner.hold(Role::Lease, view().id, feed::intern(site)));
    return lease;
}

KeptTensor::KeptTensor(Tensor tensor, Role role, Id container, std::uint64_t key, const Site& site)
    : m_tensor(std::move(tensor)) {
    auto row = m_tensor.owner().hold(role, m_tensor.view().id, feed::intern(site));
    row.parent = container;
    row.key = key;
    m_tensor.m_hold = feed::Published(row);
}

} // namespace tenure
