#pragma once

#include "demo/engine.h"
#include "demo/kernels/arithmetic.h"
#include "support/testing.h"

namespace tenure::test {

inline constexpr std::uint64_t kMiB = 1 << 20;

/// Holds up a host stream from its construction until `open`, or its destruction.
class Gate {
public:
    Gate(Device& device, std::shared_ptr<Stream> stream)
        : m_module(need(device.load(need(demo::readKernel("gate"))))), m_stream(std::move(stream)) {
        need(m_stream->launch(
            Launch{m_module.get(), 1, demo::KernelArguments{.out = reinterpret_cast<float*>(&m_open)}}));
    }
    Gate(const Gate&) = delete;
    Gate& operator=(const Gate&) = delete;
    ~Gate() {
        open();
        std::ignore = m_stream->synchronize();
    }

    void open() { m_open = 1; }
    [[nodiscard]] bool isOpen() const { return m_open != 0; }

private:
    std::atomic<std::int32_t> m_open = 0;
    std::unique_ptr<Module> m_module;
    std::shared_ptr<Stream> m_stream;
};

/// A host device with a pool.
struct Bench {
    explicit Bench(std::uint32_t index = 0, std::uint64_t capacityBytes = 64 * kMiB)
        : device(makeHostDevice({index, capacityBytes})), pool(device) {}

    Tensor tensor(const OwnerRef& owner, std::int64_t floats = 256, std::string_view name = "tensor") {
        return need(Tensor::create(pool, owner, name, {DataType::F32, {floats}}));
    }
    [[nodiscard]] std::uint64_t liveBlocks() const { return pool.statistics().liveBlocks; }

    std::shared_ptr<Device> device;
    Pool pool;
};

/// How many times a kernel's shared object is mapped into this process.
[[nodiscard]] inline std::size_t timesLoaded(const std::string& kernel) {
    std::size_t count = 0;
    for (const auto& line : QByteArray::fromStdString(readFile("/proc/self/maps")).split('\n')) {
        count += line.contains(" r-xp ") && line.contains(("kernel tenure_" + kernel + " ").c_str()) ? 1 : 0;
    }
    return count;
}

[[nodiscard]] inline KernelStore::BinarySource binaryOf(const char* kernel) {
    return [kernel] { return demo::readKernel(kernel); };
}

} // namespace tenure::test
