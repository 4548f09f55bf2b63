#pragma once

#include <tenure/device/device.h>

namespace tenure {

/// A GPU, through the driver API and its primary context, which the CUDA runtime shares. The driver is loaded by the
/// first call, so a program starts on machines without one. No call changes the calling thread's current context.
///
/// The error says why there is none: no toolkit at build time, no driver, no such GPU, or no virtual memory management.
[[nodiscard]] Result<std::shared_ptr<Device>> makeCudaDevice(std::uint32_t index = 0);

} // namespace tenure
