#include "device_choice.h"

#include "engine.h"

#include <charconv>

namespace tenure::demo {
namespace {

constexpr std::uint64_t kHostCapacityBytes = 64 << 20;

/// A driver may be too old for the toolkit that compiled the kernels, which shows only when one is loaded.
Result<std::shared_ptr<Device>> usableGpu(std::uint32_t index) {
    TENURE_TRY(device, makeCudaDevice(index));
    TENURE_TRY(binary, readKernel("add", DeviceKind::Cuda));
    TENURE_CHECK(device->load(binary));
    return device;
}

} // namespace

Result<DeviceChoice> chooseDevice(const std::string& wanted) {
    const auto host = [](std::string reason) {
        return DeviceChoice{makeHostDevice({.capacityBytes = kHostCapacityBytes}), std::move(reason)};
    };
    if (wanted == "host") return host("it was asked for");
    if (wanted.empty()) {
        const auto gpu = usableGpu(0);
        return gpu ? DeviceChoice{*gpu, "it is the first GPU"} : host(gpu.error().message);
    }
    std::uint32_t index = 0;
    if (wanted.starts_with("cuda:")) std::from_chars(wanted.data() + 5, wanted.data() + wanted.size(), index);
    if (wanted != "cuda" && wanted != DeviceKey{DeviceKind::Cuda, index}.text()) {
        return fail(ErrorCode::Input, "--device takes host or cuda[:N], not " + wanted);
    }
    const auto gpu = usableGpu(index);
    if (!gpu) return fail(ErrorCode::Device, "cannot use --device " + wanted + ": " + gpu.error().message);
    return DeviceChoice{*gpu, "it was asked for"};
}

} // namespace tenure::demo
