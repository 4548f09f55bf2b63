#pragma once

// Tenure's files are found from the running program, so a build folder or an unpacked archive works wherever it is.

#include <cstdlib>
#include <filesystem>

namespace tenure {

[[nodiscard]] inline std::filesystem::path programFolder() {
    std::error_code error;
    return std::filesystem::read_symlink("/proc/self/exe", error).parent_path();
}

[[nodiscard]] inline std::filesystem::path libraryFolder() {
    return programFolder().parent_path() / "lib" / "tenure";
}

[[nodiscard]] inline bool hasDisplay() {
    const auto isSet = [](const char* name) {
        const char* value = std::getenv(name);
        return value != nullptr && *value != '\0';
    };
    return isSet("DISPLAY") || isSet("WAYLAND_DISPLAY") || isSet("QT_QPA_PLATFORM");
}

} // namespace tenure
