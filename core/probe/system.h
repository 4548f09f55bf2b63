#pragma once

// What the probe asks of the operating system and of the NVIDIA driver.

#include <tenure/base/device_key.h>

#include <optional>

namespace tenure::probe {

/// "train.py", or "train.py (forked)".
[[nodiscard]] std::string processName(bool isForked);

/// Resident memory that is the process's alone: no files, and nothing shared, so not the feed.
[[nodiscard]] std::optional<std::uint64_t> privateResidentBytes();

struct CardSample {
    DeviceDescription description;
    std::uint64_t freeBytes = 0;
};

/// Nothing unless the program has loaded the driver and has a context on this card. It never makes one.
[[nodiscard]] std::optional<CardSample> sampleCard(std::uint32_t index);

} // namespace tenure::probe
