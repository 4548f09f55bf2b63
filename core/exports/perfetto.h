#pragma once

#include <tenure/base/progress.h>
#include <tenure/exports/output_file.h>
#include <tenure/trace/trace.h>

namespace tenure {

/// Chrome trace JSON, which Perfetto opens: each device's memory and the kernel references as counters, steps and
/// annotations as slices, and failures as instants. docs/formats.md has the details.
void writePerfetto(const Traces& traces, const Sink& sink, Progress& progress);

} // namespace tenure
