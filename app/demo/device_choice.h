#pragma once

#include <tenure/device/device.h>

namespace tenure::demo {

struct DeviceChoice {
    std::shared_ptr<Device> device;
    std::string reason;
};

/// `wanted` is "host" or "cuda[:N]". Empty takes the first GPU if it can run the demo's kernels, and otherwise the
/// host.
[[nodiscard]] Result<DeviceChoice> chooseDevice(const std::string& wanted);

} // namespace tenure::demo
