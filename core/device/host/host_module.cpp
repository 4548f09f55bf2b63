#include <tenure/device/host/host_module.h>

#include <dlfcn.h>
#include <sys/mman.h>

#include <mutex>

namespace tenure {
namespace {

/// The loader has such a lock itself, but ThreadSanitizer cannot see it.
std::mutex loaderMutex;

} // namespace

Result<std::unique_ptr<Module>> HostModule::load(const KernelBinary& binary) {
    auto module = std::make_unique<HostModule>();
    const auto failure = "cannot load the kernel " + binary.entry;
    module->m_file = Descriptor(memfd_create(("kernel " + binary.entry.substr(0, 200)).c_str(), MFD_CLOEXEC));
    const auto size = static_cast<ssize_t>(binary.image.size());
    if (!module->m_file || write(module->m_file.get(), binary.image.data(), binary.image.size()) != size) {
        return failSystem(failure);
    }
    const std::scoped_lock lock(loaderMutex);
    module->m_library = dlopen(module->path().c_str(), RTLD_NOW | RTLD_LOCAL);
    void* entry = module->m_library != nullptr ? dlsym(module->m_library, binary.entry.c_str()) : nullptr;
    if (entry == nullptr) {
        const char* reason = dlerror();
        return fail(ErrorCode::Device, failure + ": " + (reason != nullptr ? reason : "its entry is null"));
    }
    module->m_entry = reinterpret_cast<decltype(m_entry)>(entry);
    return module;
}

HostModule::~HostModule() {
    if (m_library == nullptr) return;
    const std::scoped_lock lock(loaderMutex);
    dlclose(m_library);
    // Some libraries cannot be unloaded. Their path must then never be offered to the loader again.
    if (dlopen(path().c_str(), RTLD_NOW | RTLD_NOLOAD) != nullptr) m_file.release();
}

} // namespace tenure
