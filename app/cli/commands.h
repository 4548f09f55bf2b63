#pragma once

#include "opened.h"

#include <tenure/exports/output_file.h>

namespace tenure::cli {

struct ExportOptions {
    std::string output;
    std::string format; ///< Empty to go by the output's extension.
    std::string table = "tensors";
};

[[nodiscard]] Status list(const std::string& host, bool asJson);
void writeReport(const Opened& opened, bool asJson, const Sink& sink);
[[nodiscard]] Status report(const Opened& opened, bool asJson);
[[nodiscard]] Status exportSource(const SourceOptions& options, const ExportOptions& target);

/// Each option is given once for both sources, or once for each.
struct DiffOptions {
    std::vector<std::string> sources;
    std::vector<std::string> processes;
    std::vector<std::string> devices;
    std::vector<std::string> moments;
};
[[nodiscard]] Status diff(const DiffOptions& options, bool asJson);

/// The rest return an exit status. `words` is a command if `isCommand`, and otherwise one source.
[[nodiscard]] Result<int> record(const std::string& output, const std::vector<std::string>& words, bool isCommand);

/// The far side of `ssh://`: a source as a recording on standard output, or with none, the programs here.
[[nodiscard]] Status stream(const std::string& source);
/// Returns only if it cannot listen, or on a signal.
[[nodiscard]] Status serve(const std::string& address);

/// These become the desktop app if they can, and otherwise say why not and give text.
[[nodiscard]] Result<int> show(const SourceOptions& options);
[[nodiscard]] Result<int> runAndShow(const std::vector<std::string>& command);
[[nodiscard]] Result<int> demo(const std::vector<std::string>& arguments);

} // namespace tenure::cli
