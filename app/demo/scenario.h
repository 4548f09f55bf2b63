#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace tenure::demo {

enum class Scenario : std::uint8_t { Steady, Leak, StuckKernel, Thrash, OutOfMemory };

struct ScenarioText {
    std::string_view name;
    std::string_view description;
};

/// In the order of Scenario.
inline constexpr std::array<ScenarioText, 5> kScenarios{{
    {"steady", "A healthy server: everything that is taken is given back."},
    {"leak", "Some finished conversations keep their KV cache, so memory climbs."},
    {"stuck-kernel", "An unloaded model keeps a reference, so one of its kernels stays loaded."},
    {"thrash", "Requests are not padded to fixed lengths, so their plans overflow the operator cache."},
    {"out-of-memory", "Now and then a training batch is far too large for the device."},
}};

} // namespace tenure::demo
