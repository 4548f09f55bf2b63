#pragma once

#include <tenure/stores/stores.h>

namespace tenure::demo {

/// The demo's pool and stores, on one device.
class Engine {
public:
    /// Installs the back end, with `streams` streams, and the graph session and runner.
    [[nodiscard]] static Result<std::unique_ptr<Engine>> create(std::shared_ptr<Device> device, unsigned streams,
                                                                std::uint64_t cacheCapacity);
    Engine(std::shared_ptr<Device> onDevice, std::uint64_t cacheCapacity);

    /// A thread's own stream, from the cached back end.
    [[nodiscard]] std::shared_ptr<Stream> stream(unsigned index);
    /// Reads the kernel's binary from beside the program if it is not loaded.
    [[nodiscard]] Result<KernelLease> acquireKernel(const OwnerRef& owner, std::string_view operation,
                                                    const Site& site = Site::current());
    [[nodiscard]] Result<Tensor> uploadTokens(const OwnerRef& owner, std::string_view name,
                                              std::span<const std::int32_t> tokens,
                                              const std::shared_ptr<Stream>& stream);

    std::shared_ptr<Device> device;
    Pool pool;
    TensorStore tensors;
    KernelStore kernels;
    EnvironStore environs;
    ResourceManager resources;
    GraphRegistry graphs;
};

/// From the folder of kernels beside the program.
[[nodiscard]] Result<KernelBinary> readKernel(std::string_view name, DeviceKind kind = DeviceKind::Host);

[[nodiscard]] Result<std::vector<float>> download(Stream& stream, const Tensor& tensor);

} // namespace tenure::demo
