#include "engine.h"

#include "common/installation.h"
#include "operators.h"
#include "runner.h"

#include <fstream>

namespace tenure::demo {
namespace {

struct StreamBackend final : Backend {
    [[nodiscard]] std::string name() const override { return std::to_string(streams.size()) + " streams"; }
    void clearResources() noexcept override { streams.clear(); }

    std::vector<std::shared_ptr<Stream>> streams;
};

struct ServingSession final : GraphSession {
    [[nodiscard]] std::string name() const override { return "serving"; }
};

} // namespace

Result<KernelBinary> readKernel(std::string_view name, DeviceKind kind) {
    const auto path =
        libraryFolder() / "kernels" / (std::string(name) + (kind == DeviceKind::Cuda ? ".fatbin" : ".so"));
    std::ifstream file(path, std::ios::binary | std::ios::ate);
    KernelBinary binary{std::vector<std::byte>(file ? static_cast<std::size_t>(file.tellg()) : 0),
                        "tenure_" + std::string(name)};
    if (!file || !file.seekg(0).read(reinterpret_cast<char*>(binary.image.data()), std::ssize(binary.image))) {
        return failSystem("cannot read " + path.string());
    }
    return binary;
}

Engine::Engine(std::shared_ptr<Device> onDevice, std::uint64_t cacheCapacity)
    : device(std::move(onDevice)), pool(device, "memory pool"), resources({.entries = cacheCapacity}) {}

Result<std::unique_ptr<Engine>> Engine::create(std::shared_ptr<Device> device, unsigned streams,
                                               std::uint64_t cacheCapacity) {
    auto engine = std::make_unique<Engine>(std::move(device), cacheCapacity);
    auto backend = std::make_shared<StreamBackend>();
    while (backend->streams.size() < streams) {
        TENURE_TRY(stream, engine->device->createStream());
        backend->streams.push_back(stream);
    }
    TENURE_CHECK(engine->resources.cacheBackend(engine->device->key(), backend));
    TENURE_CHECK(engine->graphs.setSession(std::make_shared<ServingSession>()));
    TENURE_CHECK(engine->graphs.setRunner(std::make_shared<Runner>(*engine)));
    return engine;
}

std::shared_ptr<Stream> Engine::stream(unsigned index) {
    return std::static_pointer_cast<StreamBackend>(resources.backend(device->key()))->streams.at(index);
}

Result<KernelLease> Engine::acquireKernel(const OwnerRef& owner, std::string_view operation, const Site& site) {
    return kernels.acquire(
        owner, device, kernelName(operation), [&] { return readKernel(operation, device->key().kind); }, site);
}

Result<Tensor> Engine::uploadTokens(const OwnerRef& owner, std::string_view name, std::span<const std::int32_t> tokens,
                                    const std::shared_ptr<Stream>& stream) {
    TENURE_TRY(tensor,
               Tensor::create(pool, owner, name, {DataType::I32, {std::ssize(tokens)}}, Category::Inputs, stream));
    TENURE_CHECK(stream->upload(tensor.address(), std::as_bytes(tokens)));
    return std::move(tensor);
}

Result<std::vector<float>> download(Stream& stream, const Tensor& tensor) {
    std::vector<float> values(tensor.view().bytes / sizeof(float));
    TENURE_CHECK(stream.download(std::as_writable_bytes(std::span(values)), tensor.address()));
    return values;
}

} // namespace tenure::demo
