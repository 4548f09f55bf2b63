#pragma once

// What every device must do, and the pool and stores on it. It is free of Qt, so that it can run where Qt is not.

#include <tenure/device/device.h>

namespace tenure::test {

struct Clause {
    const char* name;
    /// An error is the device's own, or says which expectation failed.
    Status (*check)(const std::shared_ptr<Device>& device);
};

[[nodiscard]] std::span<const Clause> deviceContract();

} // namespace tenure::test
