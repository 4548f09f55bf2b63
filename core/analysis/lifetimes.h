#pragma once

#include <tenure/analysis/charts.h>

namespace tenure {

/// Each block of a device that was live within the range, as a bar from its allocation to its free, as tall as it is
/// large. Where there are too many, those that held the most for the longest; the title says so.
[[nodiscard]] Plot plotLifetimes(const Trace& trace, Id device, TimeRange range, std::uint64_t mostEvents);

} // namespace tenure
