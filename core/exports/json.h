#pragma once

#include <tenure/analysis/scene.h>
#include <tenure/exports/output_file.h>

namespace tenure {

/// `tenure report --json`.
void writeJsonReport(const Scene& scene, const Sink& sink);

/// The whole trace, as `readSnapshot` takes it, with the report for other readers. Without a name it gets one.
void writeSnapshot(const Trace& trace, std::string_view name, const Sink& sink);

} // namespace tenure
