#include "system.h"

#include <tenure/base/descriptor.h>

#include <dlfcn.h>
#include <fcntl.h>

#include <array>
#include <cstdio>
#include <cstdlib>

namespace tenure::probe {
namespace {

std::string startOfFile(const char* path, std::size_t bytes) {
    std::string content(bytes, '\0');
    const Descriptor file(open(path, O_RDONLY | O_CLOEXEC));
    content.resize(static_cast<std::size_t>(std::max<ssize_t>(::read(file.get(), content.data(), bytes), 0)));
    return content;
}

/// The script or module on a Python command line; otherwise the program.
std::string scriptName() {
    const auto line = startOfFile("/proc/self/cmdline", 4096);
    if (line.contains("multiprocessing.")) return "multiprocessing worker";
    std::string_view rest = line;
    const auto next = [&] {
        const auto word = rest.substr(0, rest.find('\0'));
        rest.remove_prefix(std::min(word.size() + 1, rest.size()));
        return word;
    };
    const auto baseOf = [](std::string_view path) { return std::string(path.substr(path.rfind('/') + 1)); };
    auto program = baseOf(next());
    while (program.starts_with("python") && !rest.empty()) {
        const auto word = next();
        if (word == "-c" || word == "-") break;
        if (word == "-W" || word == "-X") next();
        if (!word.starts_with('-')) return baseOf(word);
    }
    return program.empty() ? "python" : program;
}

} // namespace

std::string processName(bool isForked) {
    return scriptName() + (isForked ? " (forked)" : "");
}

std::optional<std::uint64_t> privateResidentBytes() {
    unsigned long resident = 0;
    unsigned long shared = 0;
    // NOLINTNEXTLINE(bugprone-unchecked-string-to-number-conversion): the kernel wrote them from this type
    if (std::sscanf(startOfFile("/proc/self/statm", 128).c_str(), "%*u %lu %lu", &resident, &shared) != 2)
        return std::nullopt;
    return (resident - std::min(resident, shared)) * static_cast<std::uint64_t>(getpagesize());
}

std::optional<CardSample> sampleCard(std::uint32_t index) {
    // Only called for a card that has blocks, by when the driver is loaded if it ever will be.
    static void* const kDriver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
    const auto call = []<typename... Arguments>(const char* name, Arguments... arguments) {
        auto* function = kDriver != nullptr ? reinterpret_cast<int (*)(Arguments...)>(dlsym(kDriver, name)) : nullptr;
        return function != nullptr && function(arguments...) == 0;
    };
    int card = 0;
    int isActive = 0;
    unsigned flags = 0;
    void* context = nullptr;
    if (!call("cuDeviceGet", &card, static_cast<int>(index)) ||
        !call("cuDevicePrimaryCtxGetState", card, &flags, &isActive) || isActive == 0 ||
        !call("cuDevicePrimaryCtxRetain", &context, card))
        return std::nullopt;

    std::size_t freeBytes = 0;
    std::size_t totalBytes = 0;
    std::array<char, 128> name{};
    int captureMode = 2; // Relaxed, so that nothing here can spoil a graph that is being captured.
    const bool relaxed = call("cuThreadExchangeStreamCaptureMode", &captureMode);
    if (call("cuCtxPushCurrent_v2", context)) {
        call("cuMemGetInfo_v2", &freeBytes, &totalBytes);
        call("cuDeviceGetName", name.data(), static_cast<int>(name.size() - 1), card);
        call("cuCtxPopCurrent_v2", &context);
    }
    if (relaxed) call("cuThreadExchangeStreamCaptureMode", &captureMode);
    call("cuDevicePrimaryCtxRelease_v2", card);
    if (totalBytes == 0) return std::nullopt;
    return CardSample{{{DeviceKind::Cuda, index}, name.data(), totalBytes}, freeBytes};
}

} // namespace tenure::probe
