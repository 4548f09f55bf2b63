#pragma once

#include <tenure/analysis/scene.h>
#include <tenure/exports/output_file.h>

namespace tenure {

/// For a terminal. Memory holders are listed for the scene's device.
void writeTextReport(const Scene& scene, const Sink& sink);

/// With its evidence and advice.
[[nodiscard]] std::string findingText(const Finding& finding);
/// A line for each, the tightest first.
void writeProcessTable(std::span<const Scene> scenes, const Sink& sink);

/// Lines with aligned columns, the first being the header. Columns marked in `rightAligned` are numbers.
[[nodiscard]] std::string alignColumns(const std::vector<std::vector<std::string>>& lines,
                                       const std::vector<bool>& rightAligned);

} // namespace tenure
