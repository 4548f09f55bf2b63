#include <tenure/device/host/host_device.h>

#include <tenure/device/host/host_module.h>
#include <tenure/device/host/host_stream.h>

#include <sys/mman.h>

#include <algorithm>
#include <atomic>
#include <bit>

namespace tenure {
namespace {

// NOLINTBEGIN(performance-no-int-to-ptr): on the host an address is a pointer
class HostDevice final : public Device, public std::enable_shared_from_this<HostDevice> {
public:
    explicit HostDevice(const HostDeviceOptions& options)
        : m_description{{DeviceKind::Host, options.index}, "Host memory", options.capacityBytes},
          m_pageBytes(std::bit_ceil(std::clamp<std::uint64_t>(options.pageBytes, 64 << 10, 1 << 30))) {
        if (options.capacityBytes == 0) {
            m_description.capacityBytes = static_cast<std::uint64_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
        }
    }

    [[nodiscard]] const DeviceDescription& description() const override { return m_description; }
    [[nodiscard]] bool isShared() const override { return false; }
    [[nodiscard]] std::uint64_t pageBytes() const override { return m_pageBytes; }

    [[nodiscard]] Result<MemoryInfo> memory() const override {
        const auto capacity = m_description.capacityBytes;
        return MemoryInfo{capacity - std::min(capacity, m_mappedBytes.load()), capacity};
    }

    Result<Address> reserve(std::uint64_t bytes) override {
        const void* start = mmap(nullptr, bytes, PROT_NONE, kAnonymous, -1, 0);
        if (start == MAP_FAILED) return failSystem("cannot reserve addresses on " + key().text());
        return reinterpret_cast<Address>(start);
    }

    void unreserve(Address address, std::uint64_t bytes) noexcept override {
        munmap(reinterpret_cast<void*>(address), bytes);
    }

    Status mapPage(Address address) override {
        if (m_mappedBytes.fetch_add(m_pageBytes) + m_pageBytes <= m_description.capacityBytes &&
            mprotect(reinterpret_cast<void*>(address), m_pageBytes, PROT_READ | PROT_WRITE) == 0) {
            return {};
        }
        m_mappedBytes -= m_pageBytes;
        return fail(ErrorCode::OutOfMemory, key().text() + " is full");
    }

    void unmapPage(Address address) noexcept override {
        madvise(reinterpret_cast<void*>(address), m_pageBytes, MADV_DONTNEED);
        mprotect(reinterpret_cast<void*>(address), m_pageBytes, PROT_NONE);
        m_mappedBytes -= m_pageBytes;
    }

    Result<std::shared_ptr<Stream>> createStream() override {
        try {
            return std::make_shared<HostStream>(shared_from_this());
        } catch (const std::system_error& error) {
            return failSystem("cannot start a stream's thread", error.code().value());
        }
    }

    Result<std::unique_ptr<Module>> load(const KernelBinary& binary) override { return HostModule::load(binary); }

    Result<std::unique_ptr<Executable>> instantiate(std::span<const Launch> launches) override {
        auto executable = std::make_unique<HostExecutable>();
        executable->launches.assign(launches.begin(), launches.end());
        return executable;
    }

private:
    static constexpr int kAnonymous = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;

    DeviceDescription m_description;
    std::uint64_t m_pageBytes;
    std::atomic<std::uint64_t> m_mappedBytes = 0;
};
// NOLINTEND(performance-no-int-to-ptr)

} // namespace

std::shared_ptr<Device> makeHostDevice(const HostDeviceOptions& options) {
    return std::make_shared<HostDevice>(options);
}

} // namespace tenure
