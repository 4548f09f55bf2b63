#pragma once

#include <tenure/device/device.h>

namespace tenure {

struct HostDeviceOptions {
    std::uint32_t index = 0;
    std::uint64_t capacityBytes = 0; ///< Zero for the machine's physical memory.
};

/// The processor as a device: `mmap` under a capacity, a worker thread per stream, and shared objects as kernels.
[[nodiscard]] std::shared_ptr<Device> makeHostDevice(const HostDeviceOptions& options = {});

} // namespace tenure
