#include <tenure/device/cuda/driver.h>

#include <dlfcn.h>

#include <mutex>

namespace tenure::cuda {
namespace {

Status loadDriver(Driver& driver) {
    void* library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
    if (library == nullptr) return fail(ErrorCode::Device, "there is no NVIDIA driver (libcuda.so.1 cannot be loaded)");
    driver.findSymbol = reinterpret_cast<PFN_cuGetProcAddress_v12000>(dlsym(library, "cuGetProcAddress_v2"));
    if (driver.findSymbol == nullptr) return fail(ErrorCode::Device, "the NVIDIA driver is older than CUDA 12.0");
#define TENURE_FIND_CALL(member, symbol, version) TENURE_CHECK(driver.find(driver.member, #symbol, version));
    TENURE_DRIVER_CALLS(TENURE_FIND_CALL)
#undef TENURE_FIND_CALL
    const auto started = driver.init.function(0);
    if (started == CUDA_ERROR_NO_DEVICE) return fail(ErrorCode::Device, "the NVIDIA driver sees no GPU");
    return driver.check(driver.init.name, started);
}

} // namespace

Result<const Driver*> Driver::get() {
    static std::mutex mutex;
    static Driver driver;
    static bool loaded = false;
    const std::scoped_lock lock(mutex);
    if (!loaded) {
        TENURE_CHECK(loadDriver(driver));
        loaded = true;
    }
    return &driver;
}

Status Driver::check(const char* call, CUresult result) const {
    if (result == CUDA_SUCCESS) return {};
    const char* name = nullptr;
    errorName.function(result, &name);
    return fail(result == CUDA_ERROR_OUT_OF_MEMORY ? ErrorCode::OutOfMemory : ErrorCode::Device,
                std::string(call) + ": " + (name != nullptr ? name : "error " + std::to_string(result)));
}

} // namespace tenure::cuda
