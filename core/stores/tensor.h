#pragma once

#include <tenure/pool/pool.h>
#include <tenure/stores/tensor_spec.h>

namespace tenure {

/// Facts about a tensor at one moment. It holds nothing, so its address must not be used to touch the bytes.
struct TensorView {
    Id id = 0;
    Address address = 0;
    std::uint64_t bytes = 0;
    DeviceKey device;
    DataType type = DataType::F32;
};

/// A lease on a labelled block. The block is freed when its last lease ends.
class Tensor {
public:
    Tensor() = default;
    Tensor(Tensor&&) noexcept = default;
    Tensor& operator=(Tensor&& other) noexcept {
        m_hold = std::move(other.m_hold);
        m_storage = std::move(other.m_storage);
        m_owner = std::move(other.m_owner);
        return *this;
    }
    ~Tensor() = default;

    /// The bytes are not initialised. For `stream`, see Block. A tensor with no elements has no block.
    [[nodiscard]] static Result<Tensor> create(Pool& pool, const OwnerRef& owner, std::string_view name,
                                               TensorSpec spec, Category category = Category::Other,
                                               const std::shared_ptr<Stream>& stream = {},
                                               const Site& site = Site::current());

    /// A second lease on the same bytes. Empty if this one is.
    [[nodiscard]] Tensor share(const OwnerRef& owner, const Site& site = Site::current()) const;

    explicit operator bool() const { return m_storage != nullptr; }
    [[nodiscard]] const OwnerRef& owner() const { return m_owner; }

    // These need a lease that is not empty.
    [[nodiscard]] const TensorView& view() const { return m_storage->view; }
    [[nodiscard]] Address address() const { return view().address; }
    [[nodiscard]] const TensorSpec& spec() const { return m_storage->spec; }
    /// Whether the tensor store has since replaced or removed it.
    [[nodiscard]] bool isSuperseded() const { return m_storage->superseded; }

private:
    friend class KeptTensor;
    struct Storage {
        TensorView view;
        TensorSpec spec;
        Block block;
        std::atomic<bool> superseded = false;
    };

    OwnerRef m_owner;
    std::shared_ptr<Storage> m_storage;
    feed::Published m_hold; ///< The first lease needs none: the block's own row names its owner.
};

/// A lease that has been handed to a container, which the monitor shows as holding it.
class KeptTensor {
public:
    KeptTensor() = default;
    KeptTensor(Tensor tensor, Role role, Id container, std::uint64_t key, const Site& site);

    [[nodiscard]] const Tensor& tensor() const { return m_tensor; }
    void supersede() const { m_tensor.m_storage->superseded = true; }

private:
    Tensor m_tensor;
};

} // namespace tenure
