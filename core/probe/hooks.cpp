// Stands in front of the functions through which PyTorch's allocators report to its profiler, and passes each call on.
// Those of the CPU are taken before its own table of sizes, whose lock a forked child could find held.

#include "hooks.h"

#include "helper.h"
#include "watched.h"

#include <dlfcn.h>
#include <pthread.h>

// NOLINTBEGIN(readability-identifier-naming): PyTorch's names
namespace c10 {

struct Device {
    std::int8_t type;
    std::int8_t index;
};

class [[gnu::visibility("default")]] ProfiledCPUMemoryReporter {
public:
    void New(void* pointer, std::size_t bytes);
    void Delete(void* pointer);
    void OutOfMemory(std::size_t bytes);
};

[[gnu::visibility("default")]] void reportMemoryUsageToProfiler(void* pointer, std::int64_t change,
                                                                std::size_t allocated, std::size_t reserved,
                                                                Device device);
[[gnu::visibility("default")]] void reportOutOfMemoryToProfiler(std::int64_t bytes, std::size_t allocated,
                                                                std::size_t reserved, Device device);

} // namespace c10
// NOLINTEND(readability-identifier-naming)

namespace tenure::probe {
namespace {

constexpr std::int8_t kTorchCpu = 0;
constexpr std::int8_t kTorchCuda = 1;

struct Originals {
    void (*allocated)(void*, void*, std::size_t);
    void (*freed)(void*, void*);
    void (*failed)(void*, std::size_t);
    decltype(&c10::reportMemoryUsageToProfiler) usage;
    decltype(&c10::reportOutOfMemoryToProfiler) outOfMemory;
};

/// Python loads PyTorch privately, where RTLD_NEXT does not look, so they are found from the library that calls.
const Originals& originals(const void* caller) {
    static const auto kOriginals = [&] {
        Dl_info info{};
        void* library = dladdr(caller, &info) != 0 ? dlopen(info.dli_fname, RTLD_LAZY | RTLD_NOLOAD) : nullptr;
        Originals found{};
        const auto find = [&]<typename T>(T& member, const char* name) {
            member = reinterpret_cast<T>(dlsym(library != nullptr ? library : RTLD_NEXT, name));
        };
        find(found.allocated, "_ZN3c1025ProfiledCPUMemoryReporter3NewEPvm");
        find(found.freed, "_ZN3c1025ProfiledCPUMemoryReporter6DeleteEPv");
        find(found.failed, "_ZN3c1025ProfiledCPUMemoryReporter11OutOfMemoryEm");
        find(found.usage, "_ZN3c1027reportMemoryUsageToProfilerEPvlmmNS_6DeviceE");
        find(found.outOfMemory, "_ZN3c1027reportOutOfMemoryToProfilerElmmNS_6DeviceE");
        return found;
    }();
    return kOriginals;
}

/// Under torch.profiler, the CPU's reporter goes on to report the same event again.
thread_local constinit bool isPassingOn = false;

template <typename Function, typename... Arguments> void passOn(Function function, Arguments... arguments) {
    struct Restore {
        bool former = std::exchange(isPassingOn, true);
        ~Restore() { isPassingOn = former; }
    } const restore;
    if (function != nullptr) function(arguments...);
}

bool isRecorded() {
    if (countedReports >= 0 && !isPassingOn) ++countedReports;
    return countedReports < 0 && !isPassingOn && !programHasEnded();
}

/// A change of zero or less is a free.
template <typename Choose>
void record(const void* pointer, std::int64_t change, DeviceKind kind, std::optional<std::uint64_t> reserved,
            Choose allocatorOf) {
    if (pointer == nullptr || !isRecorded() || (change <= 0 && !Watched::exists())) return;
    Watched::with([&](Watched& watched) {
        const auto address = reinterpret_cast<std::uintptr_t>(pointer);
        if (change <= 0) return allocatorOf(watched).freed(address, reserved);
        allocatorOf(watched).allocated(address, static_cast<std::uint64_t>(change), watched.labelHere(kind), reserved);
    });
    if (change > 0) keepHelperRunning();
}

Allocator& heapOf(Watched& watched) {
    return watched.heap();
}

void (*exitNow)(int) = nullptr;

[[gnu::constructor]] void load() {
    exitNow = reinterpret_cast<void (*)(int)>(dlsym(RTLD_NEXT, "_exit"));
    pthread_atfork(nullptr, nullptr, [] {
        Watched::forget();
        forgetHelper();
    });
}

} // namespace
} // namespace tenure::probe

using namespace tenure;
using namespace tenure::probe;

void c10::ProfiledCPUMemoryReporter::New(void* pointer, std::size_t bytes) {
    if (bytes > 0) record(pointer, static_cast<std::int64_t>(bytes), DeviceKind::Host, std::nullopt, heapOf);
    passOn(originals(__builtin_return_address(0)).allocated, this, pointer, bytes);
}

void c10::ProfiledCPUMemoryReporter::Delete(void* pointer) {
    record(pointer, 0, DeviceKind::Host, std::nullopt, heapOf);
    passOn(originals(__builtin_return_address(0)).freed, this, pointer);
}

void c10::ProfiledCPUMemoryReporter::OutOfMemory(std::size_t bytes) {
    if (isRecorded())
        Watched::with([&](Watched& watched) {
            watched.heap().outOfMemory(bytes, watched.labelHere(DeviceKind::Host), std::nullopt, std::nullopt);
        });
    passOn(originals(__builtin_return_address(0)).failed, this, bytes);
}

void c10::reportMemoryUsageToProfiler(void* pointer, std::int64_t change, std::size_t allocated, std::size_t reserved,
                                      Device device) {
    if (device.type == kTorchCpu)
        record(pointer, change, DeviceKind::Host, std::nullopt,
               [](Watched& watched) -> Allocator& { return watched.mappings(); });
    if (device.type == kTorchCuda && device.index >= 0)
        record(pointer, change, DeviceKind::Cuda, reserved,
               [&](Watched& watched) -> Allocator& { return watched.card(static_cast<std::uint8_t>(device.index)); });
    passOn(originals(__builtin_return_address(0)).usage, pointer, change, allocated, reserved, device);
}

void c10::reportOutOfMemoryToProfiler(std::int64_t bytes, std::size_t allocated, std::size_t reserved, Device device) {
    if (device.type == kTorchCuda && device.index >= 0 && isRecorded()) {
        const auto index = static_cast<std::uint8_t>(device.index);
        const auto sample = sampleCard(index);
        Watched::with([&](Watched& watched) {
            auto& card = watched.card(index);
            card.outOfMemory(static_cast<std::uint64_t>(bytes), watched.labelHere(DeviceKind::Cuda), reserved,
                             sample ? std::optional(sample->freeBytes) : std::nullopt);
            if (sample) card.sampled(*sample);
        });
    }
    passOn(originals(__builtin_return_address(0)).outOfMemory, bytes, allocated, reserved, device);
}

/// Workers of `multiprocessing` end this way, and have not died.
extern "C" [[gnu::visibility("default")]] void
_exit(int status) { // NOLINT(bugprone-reserved-identifier,readability-inconsistent-declaration-parameter-name)
    feed::markExited();
    if (exitNow != nullptr) exitNow(status);
    _Exit(status);
}
