#pragma once

#include <tenure/sources/input_file.h>
#include <tenure/trace/trace.h>

namespace tenure {

inline constexpr std::uint64_t kMaxSnapshotBytes = std::uint64_t{4} << 30;

[[nodiscard]] Result<Trace> readSnapshot(InputFile& file);

} // namespace tenure
