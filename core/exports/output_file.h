#pragma once

#include <tenure/base/result.h>

#include <filesystem>
#include <functional>
#include <string_view>

namespace tenure {

using Sink = std::function<void(std::string_view)>;

/// Writes a file whole or not at all: `path` keeps its old content until the new one is safely on disk.
/// "-" is standard output. A link is followed, and a device or pipe is written directly.
[[nodiscard]] Status writeFile(const std::filesystem::path& path, const std::function<void(const Sink&)>& produce);

} // namespace tenure
