#pragma once

// The processes of a job, side by side.

#include <tenure/analysis/charts.h>
#include <tenure/analysis/tables.h>

namespace tenure {

/// The places of the scenes: the least headroom first, and where that is unknown, the highest peak.
[[nodiscard]] std::vector<std::size_t> tightestFirst(std::span<const Scene> scenes);

[[nodiscard]] std::span<const Column> processColumns();
/// One for each of those columns.
[[nodiscard]] std::vector<Value> processCells(const Scene& scene);

/// The bytes in use of up to 64 of them, in that order, on the clock of the one that started first.
[[nodiscard]] Chart overlayProcesses(std::span<const Scene> scenes, std::size_t pixels);

} // namespace tenure
