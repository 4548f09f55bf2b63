#pragma once

#include <tenure/device/device.h>

namespace tenure::test {

/// Each gives a line of detail if it passes, and otherwise says what went wrong.
[[nodiscard]] Result<std::string> checkContract(const std::shared_ptr<Device>& device);
[[nodiscard]] Result<std::string> checkDemoAgainstHost(const std::shared_ptr<Device>& device);
[[nodiscard]] Result<std::string> checkReconciliation(const std::shared_ptr<Device>& device);

struct PoolSpeed {
    double poolNanoseconds = 0;
    double driverNanoseconds = 0;
};
/// The other side is cuMemAllocAsync, which is what cudaMallocAsync calls.
[[nodiscard]] Result<PoolSpeed> measurePoolSpeed(const std::shared_ptr<Device>& device);

} // namespace tenure::test
