#pragma once

// Tenure's files are found from the running program, so a build folder or an unpacked archive works wherever it is.

#include <filesystem>

namespace tenure {

[[nodiscard]] inline std::filesystem::path programFolder() {
    std::error_code error;
    return std::filesystem::read_symlink("/proc/self/exe", error).parent_path();
}

[[nodiscard]] inline std::filesystem::path libraryFolder() {
    return programFolder().parent_path() / "lib" / "tenure";
}

} // namespace tenure
