#pragma once

#include <tenure/analysis/scene.h>
#include <tenure/exports/output_file.h>

namespace tenure {

/// `tenure report --json`, with a scene for each process.
void writeJsonReport(std::span<const Scene> scenes, const Sink& sink);

/// The whole trace, as `readSnapshot` takes it, with the report for other readers. Without a name it gets one.
void writeSnapshot(const Trace& trace, std::string_view name, const Sink& sink);

} // namespace tenure
