#include <tenure/feed/native_stack.h>

#include <tenure/base/hash_map.h>
#include <tenure/feed/writer.h>

#include <dlfcn.h>
#include <execinfo.h>
#include <link.h>
#include <sys/stat.h>

#include <cstdlib>
#include <filesystem>

namespace tenure::feed {
namespace {

using Unwind = int (*)(void**, int);

/// libunwind is over ten times as fast as glibc. Linking it would replace the program's own exception handling.
Unwind chooseUnwinder() {
    void* library = dlopen("libunwind.so.8", RTLD_NOW | RTLD_LOCAL);
    return library != nullptr ? reinterpret_cast<Unwind>(dlsym(library, "unw_backtrace")) : backtrace;
}

/// Not `dladdr`, whose lock a thread that runs a library's constructors holds while it may be waiting for a pool.
Ref internNativeFrame(void* returnAddress) {
    dl_find_object binary{};
    if (_dl_find_object(returnAddress, &binary) != 0) return intern("??\t");
    const auto& map = *binary.dlfo_link_map;
    std::error_code error;
    const auto path = std::filesystem::canonical(*map.l_name != '\0' ? map.l_name : "/proc/self/exe", error).string();
    struct stat status{};
    stat(path.c_str(), &status);
    const NativeFrame frame{reinterpret_cast<std::uintptr_t>(returnAddress) - 1 - map.l_addr,
                            (status.st_mtim.tv_sec * kSecond) + status.st_mtim.tv_nsec};
    return intern(std::string(reinterpret_cast<const char*>(&frame), sizeof frame) + path, TextForm::NativeFrame);
}

struct KnownStacks {
    ShortLock lock;
    TextMap<Ref> byAddresses;
    HashMap<void*, Ref> frames;
};

} // namespace

bool takesNativeStacks() noexcept {
    static const bool kWanted = [] {
        const char* setting = secure_getenv("TENURE_STACKS");
        return setting != nullptr && std::string_view(setting) == "native";
    }();
    return kWanted;
}

Ref internNativeStack() noexcept {
    if (!active()) return 0;
    const int savedErrno = errno;
    Ref stack = kUnrecordedText;
    try {
        static const auto kUnwind = chooseUnwinder();
        static auto& known = *new KnownStacks;
        std::array<void*, 64> buffer; // NOLINT(cppcoreguidelines-pro-type-member-init)
        const auto addresses =
            std::span(buffer).first(static_cast<std::size_t>(std::max(kUnwind(buffer.data(), buffer.size()), 0)));
        const std::string_view key(reinterpret_cast<const char*>(addresses.data()), addresses.size_bytes());
        const std::scoped_lock lock(known.lock);
        if (const auto* found = lookUp(known.byAddresses, key)) return *found;
        std::vector<Ref> frames;
        frames.reserve(addresses.size());
        for (void* address : addresses) {
            auto& frame = known.frames[address];
            if (frame == 0) frame = internNativeFrame(address);
            frames.push_back(frame);
        }
        stack = internStack(frames);
        if (stack != kUnrecordedText) known.byAddresses.emplace(key, stack);
    } catch (const std::bad_alloc&) { // NOLINT(bugprone-empty-catch): the stack stays unrecorded
    }
    errno = savedErrno;
    return stack;
}

} // namespace tenure::feed
