#include "probing.h"

#include "common/installation.h"

#include <tenure/sources/source.h>

#include <unistd.h>

#include <fstream>

namespace tenure::cli {
namespace {

constexpr std::string_view kProbeFile = "libtenure-probe.so";

bool hasProbe() {
    return access((libraryFolder() / kProbeFile).c_str(), R_OK) == 0;
}

std::string prepend(const char* name, std::string_view value) {
    const char* former = std::getenv(name);
    return name + ("=" + std::string(value)) + (former != nullptr && *former != '\0' ? ":" + std::string(former) : "");
}

std::string append(const char* name, std::string_view value) {
    const char* former = std::getenv(name);
    return name + ("=" + (former != nullptr && *former != '\0' ? std::string(former) + ":" : "")) + std::string(value);
}

} // namespace

std::vector<std::string> probeVariables() {
    if (!hasProbe()) return {};
    // A program built with AddressSanitizer would refuse to start behind any preloaded library.
    std::vector variables{prepend("ASAN_OPTIONS", "verify_asan_link_order=0")};
    const auto path = (libraryFolder() / kProbeFile).string();
    // LD_PRELOAD has no way to quote a space.
    const bool hasSpace = path.contains(' ');
    if (hasSpace) variables.push_back(append("LD_LIBRARY_PATH", libraryFolder().native()));
    variables.push_back(append("LD_PRELOAD", hasSpace ? kProbeFile : path));
    return variables;
}

std::optional<pid_t> findUnprobedProcess() {
    std::vector<pid_t> processes{getpid()};
    while (!processes.empty()) {
        const auto pid = processes.back();
        processes.pop_back();
        const auto folder = "/proc/" + std::to_string(pid);
        std::ifstream children(folder + "/task/" + std::to_string(pid) + "/children");
        for (pid_t child = 0; children >> child;) processes.push_back(child);
        // Reading a process's maps holds up its own mapping, so that is left for those that lack the variable.
        std::ifstream environment(folder + "/environ");
        bool probed = false;
        for (std::string variable; std::getline(environment, variable, '\0');)
            probed |= variable.starts_with("LD_PRELOAD=") && variable.contains(kProbeFile);
        if (probed) continue;
        bool hasTorch = false;
        std::ifstream maps(folder + "/maps");
        for (std::string line; std::getline(maps, line);) {
            hasTorch |= line.ends_with("/libc10.so");
            probed |= line.ends_with(kProbeFile);
        }
        if (hasTorch && !probed) return pid;
    }
    return std::nullopt;
}

std::string whyNothingWasReported() {
    if (!hasProbe()) return "it did not use Tenure's library, and this Tenure was built without the PyTorch probe";
    return kWhyNothingIsReported;
}

} // namespace tenure::cli
