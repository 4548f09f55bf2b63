#pragma once

#include <tenure/base/result.h>
#include <tenure/trace/trace.h>

#include <filesystem>

namespace tenure {

inline constexpr std::uint64_t kMaxSnapshotBytes = std::uint64_t{4} << 30;

[[nodiscard]] Result<Trace> readSnapshot(const std::filesystem::path& path);

} // namespace tenure
