#pragma once

#include <tenure/base/result.h>

#include <string>
#include <vector>

namespace tenure::cli {

struct SourceOptions {
    std::string source;
    std::string device; ///< "cuda:1". Empty for the one with the highest peak.
};

struct ExportOptions {
    std::string output;
    std::string format; ///< Empty to go by the output's extension.
    std::string table = "tensors";
};

[[nodiscard]] Status list(bool asJson);
[[nodiscard]] Status report(const SourceOptions& options, bool asJson);
[[nodiscard]] Status exportSource(const SourceOptions& options, const ExportOptions& target);

/// These become the desktop app if they can, and otherwise say why not and give text. They return an exit status.
[[nodiscard]] Result<int> show(const SourceOptions& options);
[[nodiscard]] Result<int> demo(const std::vector<std::string>& arguments);

} // namespace tenure::cli
