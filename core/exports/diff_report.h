#pragma once

#include <tenure/analysis/comparison.h>
#include <tenure/exports/output_file.h>

namespace tenure {

/// `tenure diff`, as text or JSON.
void writeDifference(const Scene& before, const Scene& after, bool asJson, const Sink& sink);

} // namespace tenure
