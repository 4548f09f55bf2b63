#include <tenure/device/cuda/cuda_device.h>

#include <tenure/device/cuda/cuda_module.h>
#include <tenure/device/cuda/cuda_stream.h>

namespace tenure {
namespace cuda {
namespace {

class CudaDevice final : public Device, public std::enable_shared_from_this<CudaDevice> {
public:
    CudaDevice(std::shared_ptr<Context> context, CUdevice device, DeviceDescription description)
        : m_context(std::move(context)), m_driver(m_context->driver), m_description(std::move(description)) {
        m_properties.type = CU_MEM_ALLOCATION_TYPE_PINNED;
        m_properties.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
        m_properties.location.id = device;
    }

    Status measure() {
        TENURE_CHECK(
            m_context->call(m_driver.granularity, &m_pageBytes, &m_properties, CU_MEM_ALLOC_GRANULARITY_RECOMMENDED));
        TENURE_TRY(info, memory());
        m_description.capacityBytes = info.totalBytes;
        return {};
    }

    [[nodiscard]] const DeviceDescription& description() const override { return m_description; }
    [[nodiscard]] bool isShared() const override { return true; }
    [[nodiscard]] std::uint64_t pageBytes() const override { return m_pageBytes; }

    [[nodiscard]] Result<MemoryInfo> memory() const override {
        MemoryInfo info;
        TENURE_CHECK(m_context->call(m_driver.memoryInfo, &info.freeBytes, &info.totalBytes));
        return info;
    }

    Result<Address> reserve(std::uint64_t bytes) override {
        CUdeviceptr start = 0;
        TENURE_CHECK(m_context->call(m_driver.reserveAddresses, &start, bytes, m_pageBytes, 0U, 0U));
        return start;
    }

    void unreserve(Address address, std::uint64_t bytes) noexcept override {
        m_context->insist(m_driver.freeAddresses, address, bytes);
    }

    /// A mapping cannot be undone in part, so each page is an allocation of its own. The mapping keeps that alive.
    Status mapPage(Address address) override {
        CUmemGenericAllocationHandle memory = 0;
        TENURE_CHECK(m_context->call(m_driver.createMemory, &memory, m_pageBytes, &m_properties, 0U));
        auto mapped = m_context->call(m_driver.map, address, m_pageBytes, 0U, memory, 0U);
        if (mapped) {
            const CUmemAccessDesc access{m_properties.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
            mapped = m_context->call(m_driver.setAccess, address, m_pageBytes, &access, 1U);
            if (!mapped) unmapPage(address);
        }
        m_context->insist(m_driver.releaseMemory, memory);
        return mapped;
    }

    void unmapPage(Address address) noexcept override { m_context->insist(m_driver.unmap, address, m_pageBytes); }

    Result<std::shared_ptr<Stream>> createStream() override {
        return CudaStream::create(shared_from_this(), m_context);
    }
    Result<std::unique_ptr<Module>> load(const KernelBinary& binary) override {
        return CudaModule::load(m_context, binary);
    }
    Result<std::unique_ptr<Executable>> instantiate(std::span<const Launch> launches) override {
        return CudaExecutable::build(m_context, launches);
    }

private:
    std::shared_ptr<Context> m_context;
    const Driver& m_driver;
    DeviceDescription m_description;
    CUmemAllocationProp m_properties{};
    std::size_t m_pageBytes = 0;
};

} // namespace
} // namespace cuda

Result<std::shared_ptr<Device>> makeCudaDevice(std::uint32_t index) {
    TENURE_TRY(driver, cuda::Driver::get());
    const DeviceKey key{DeviceKind::Cuda, index};
    int count = 0;
    TENURE_CHECK(driver->call(driver->deviceCount, &count));
    if (std::cmp_greater_equal(index, count)) {
        return fail(ErrorCode::Device, "there is no " + key.text() + ": the NVIDIA driver sees " +
                                           std::to_string(count) + (count == 1 ? " GPU" : " GPUs"));
    }
    CUdevice handle = 0;
    std::array<char, 256> name{};
    int hasVirtualMemory = 0;
    TENURE_CHECK(driver->call(driver->deviceAt, &handle, static_cast<int>(index)));
    TENURE_CHECK(driver->call(driver->deviceName, name.data(), static_cast<int>(name.size() - 1), handle));
    TENURE_CHECK(driver->call(driver->deviceAttribute, &hasVirtualMemory,
                              CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED, handle));
    if (hasVirtualMemory == 0) {
        return fail(ErrorCode::Device,
                    key.text() + " (" + name.data() + ") has no virtual memory management, which the pool needs");
    }
    TENURE_TRY(context, cuda::Context::retain(*driver, handle));
    auto device =
        std::make_shared<cuda::CudaDevice>(std::move(context), handle, DeviceDescription{key, name.data(), 0});
    TENURE_CHECK(device->measure());
    return device;
}

} // namespace tenure
