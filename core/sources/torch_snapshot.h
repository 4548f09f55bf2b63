#pragma once

#include <tenure/sources/input_file.h>
#include <tenure/trace/trace.h>

namespace tenure {

/// Reads what `torch.cuda.memory._dump_snapshot` writes.
[[nodiscard]] Result<Trace> readTorchSnapshot(InputFile& file);

} // namespace tenure
