#pragma once

// What the pool and the stores need of a device. Every call is safe from any thread, and every object made here keeps
// its device alive.

#include <tenure/base/device_key.h>
#include <tenure/base/result.h>

#include <array>
#include <cstring>
#include <memory>
#include <span>
#include <vector>

namespace tenure {

using Address = std::uint64_t;

/// On the host, a shared object with `extern "C" void entry(const void* arguments, uint64_t items)`. On a GPU, a fat
/// binary, cubin or PTX with `extern "C" __global__ void entry(YourArguments arguments, uint64_t items)`, which must
/// loop over the items with the stride of its one-dimensional grid.
struct KernelBinary {
    std::vector<std::byte> image;
    std::string entry;
};

/// A loaded kernel. Destroying it unloads it, so no launch of it may be pending.
class Module {
public:
    virtual ~Module() = default;
};

/// The one parameter structure that a kernel takes, by value.
class Arguments {
public:
    Arguments() = default;
    template <typename T> Arguments(const T& value) {
        static_assert(std::is_trivially_copyable_v<T> && sizeof value <= sizeof m_bytes);
        std::memcpy(m_bytes.data(), &value, sizeof value);
    }
    [[nodiscard]] const void* data() const { return m_bytes.data(); }

private:
    alignas(16) std::array<std::byte, 128> m_bytes{};
};

struct Launch {
    const Module* module = nullptr;
    std::uint64_t items = 0; ///< Independent pieces of work.
    Arguments arguments;
};

/// Launches fixed in advance, addresses and all, that run in order. No run of it may be pending when it is destroyed.
class Executable {
public:
    virtual ~Executable() = default;
};

/// An event in a stream, reached when all that was queued before it is done.
enum class Fence : std::uint64_t {};

class Device;

/// Runs work in order, apart from the caller. Destroying it waits for that work.
class Stream {
public:
    virtual ~Stream() = default;

    [[nodiscard]] virtual const Device& device() const = 0;

    [[nodiscard]] virtual Status launch(const Launch& launch) = 0;
    [[nodiscard]] virtual Status launch(const Executable& executable) = 0;
    /// `source` may be reused as soon as this returns.
    [[nodiscard]] virtual Status upload(Address target, std::span<const std::byte> source) = 0;
    /// Waits for the bytes.
    [[nodiscard]] virtual Status download(std::span<std::byte> target, Address source) = 0;
    /// The two ranges may not overlap.
    [[nodiscard]] virtual Status copy(Address target, Address source, std::uint64_t bytes) = 0;
    [[nodiscard]] virtual Status zero(Address target, std::uint64_t bytes) = 0;

    [[nodiscard]] virtual Result<Fence> fence() = 0;
    [[nodiscard]] virtual bool reached(Fence fence) = 0;
    /// Holds back this stream's later work until `other`, on the same device, has done what it has been given so far.
    [[nodiscard]] virtual Status follow(Stream& other) = 0;
    /// Blocks the caller until the work queued so far is done. After an error, none of that work will still run.
    [[nodiscard]] virtual Status synchronize() = 0;
};

struct MemoryInfo {
    std::uint64_t freeBytes = 0;
    std::uint64_t totalBytes = 0;
};

class Device {
public:
    virtual ~Device() = default;

    [[nodiscard]] virtual const DeviceDescription& description() const = 0;
    [[nodiscard]] DeviceKey key() const { return description().key; }
    /// A sample, which on a shared device counts other processes too.
    [[nodiscard]] virtual Result<MemoryInfo> memory() const = 0;
    [[nodiscard]] virtual bool isShared() const = 0;

    /// The unit of the four calls below, a power of two.
    [[nodiscard]] virtual std::uint64_t pageBytes() const = 0;
    /// Takes addresses, and no memory.
    [[nodiscard]] virtual Result<Address> reserve(std::uint64_t bytes) = 0;
    /// Nothing may be mapped in the range.
    virtual void unreserve(Address address, std::uint64_t bytes) noexcept = 0;
    /// Backs one page with memory. A full device gives ErrorCode::OutOfMemory.
    [[nodiscard]] virtual Status mapPage(Address address) = 0;
    /// No pending work may touch the page.
    virtual void unmapPage(Address address) noexcept = 0;

    [[nodiscard]] virtual Result<std::shared_ptr<Stream>> createStream() = 0;
    [[nodiscard]] virtual Result<std::unique_ptr<Module>> load(const KernelBinary& binary) = 0;
    [[nodiscard]] virtual Result<std::unique_ptr<Executable>> instantiate(std::span<const Launch> launches) = 0;
};

} // namespace tenure
