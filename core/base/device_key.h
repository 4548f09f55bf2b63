#pragma once

#include <compare>
#include <cstdint>
#include <string>

namespace tenure {

enum class DeviceKind : std::uint8_t { Host, Cuda };

[[nodiscard]] constexpr const char* nameOf(DeviceKind kind) {
    return kind == DeviceKind::Cuda ? "cuda" : "host";
}

/// Names one device within a process.
struct DeviceKey {
    DeviceKind kind = DeviceKind::Host;
    std::uint32_t index = 0;

    auto operator<=>(const DeviceKey&) const = default;
    /// "cuda:1".
    [[nodiscard]] std::string text() const { return nameOf(kind) + (":" + std::to_string(index)); }
    /// "cuda" alone matches every index.
    [[nodiscard]] bool isCalled(std::string_view name) const { return name == text() || name == nameOf(kind); }
};

struct DeviceDescription {
    DeviceKey key;
    std::string name;
    std::uint64_t capacityBytes = 0; ///< Zero when unknown.
};

} // namespace tenure
