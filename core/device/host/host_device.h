#pragma once

#include <tenure/device/device.h>

namespace tenure {

struct HostDeviceOptions {
    std::uint32_t index = 0;
    std::uint64_t capacityBytes = 0;     ///< Zero for the machine's physical memory.
    std::uint64_t pageBytes = 256 << 10; ///< Rounded up to a power of two from 64 KiB to 1 GiB.
};

/// The processor as a device: `mmap` under a capacity, a worker thread per stream, and shared objects as kernels.
[[nodiscard]] std::shared_ptr<Device> makeHostDevice(const HostDeviceOptions& options = {});

} // namespace tenure
