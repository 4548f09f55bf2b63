#pragma once

#include <tenure/base/result.h>

#include <cuda.h>
#include <cudaTypedefs.h>

/// Each call: our name, the driver's, and the version whose signature we use. A driver refuses a version newer than
/// itself, so each is asked for at its own, and all exist in drivers for CUDA 12.0.
#define TENURE_DRIVER_CALLS(CALL)                                                                                      \
    CALL(init, cuInit, 2000)                                                                                           \
    CALL(errorName, cuGetErrorName, 6000)                                                                              \
    CALL(deviceCount, cuDeviceGetCount, 2000)                                                                          \
    CALL(deviceAt, cuDeviceGet, 2000)                                                                                  \
    CALL(deviceName, cuDeviceGetName, 2000)                                                                            \
    CALL(deviceAttribute, cuDeviceGetAttribute, 2000)                                                                  \
    CALL(retainContext, cuDevicePrimaryCtxRetain, 7000)                                                                \
    CALL(releaseContext, cuDevicePrimaryCtxRelease, 11000)                                                             \
    CALL(pushContext, cuCtxPushCurrent, 4000)                                                                          \
    CALL(popContext, cuCtxPopCurrent, 4000)                                                                            \
    CALL(memoryInfo, cuMemGetInfo, 3020)                                                                               \
    CALL(granularity, cuMemGetAllocationGranularity, 10020)                                                            \
    CALL(reserveAddresses, cuMemAddressReserve, 10020)                                                                 \
    CALL(freeAddresses, cuMemAddressFree, 10020)                                                                       \
    CALL(createMemory, cuMemCreate, 10020)                                                                             \
    CALL(releaseMemory, cuMemRelease, 10020)                                                                           \
    CALL(map, cuMemMap, 10020)                                                                                         \
    CALL(unmap, cuMemUnmap, 10020)                                                                                     \
    CALL(setAccess, cuMemSetAccess, 10020)                                                                             \
    CALL(createStream, cuStreamCreate, 2000)                                                                           \
    CALL(destroyStream, cuStreamDestroy, 4000)                                                                         \
    CALL(synchronizeStream, cuStreamSynchronize, 2000)                                                                 \
    CALL(waitForEvent, cuStreamWaitEvent, 3020)                                                                        \
    CALL(createEvent, cuEventCreate, 2000)                                                                             \
    CALL(destroyEvent, cuEventDestroy, 4000)                                                                           \
    CALL(recordEvent, cuEventRecord, 2000)                                                                             \
    CALL(queryEvent, cuEventQuery, 2000)                                                                               \
    CALL(loadModule, cuModuleLoadData, 2000)                                                                           \
    CALL(unloadModule, cuModuleUnload, 2000)                                                                           \
    CALL(findFunction, cuModuleGetFunction, 2000)                                                                      \
    CALL(launchKernel, cuLaunchKernel, 4000)                                                                           \
    CALL(upload, cuMemcpyHtoDAsync, 3020)                                                                              \
    CALL(download, cuMemcpyDtoHAsync, 3020)                                                                            \
    CALL(copy, cuMemcpyDtoDAsync, 3020)                                                                                \
    CALL(fill, cuMemsetD8Async, 3020)                                                                                  \
    CALL(createGraph, cuGraphCreate, 10000)                                                                            \
    CALL(destroyGraph, cuGraphDestroy, 10000)                                                                          \
    CALL(addKernelNode, cuGraphAddKernelNode, 12000)                                                                   \
    CALL(instantiateGraph, cuGraphInstantiateWithFlags, 11040)                                                         \
    CALL(destroyExecutable, cuGraphExecDestroy, 10000)                                                                 \
    CALL(launchGraph, cuGraphLaunch, 10000)

namespace tenure::cuda {

template <typename Function> struct DriverCall {
    Function function = nullptr;
    const char* name = nullptr;
};

struct Driver {
    /// Loads and initialises the driver once. It is never unloaded.
    [[nodiscard]] static Result<const Driver*> get();

    /// "cuMemMap: CUDA_ERROR_INVALID_VALUE".
    [[nodiscard]] Status check(const char* call, CUresult result) const;
    template <typename Function, typename... Parameters>
    [[nodiscard]] Status call(const DriverCall<Function>& entry, Parameters... parameters) const {
        return check(entry.name, entry.function(parameters...));
    }

    template <typename Function>
    [[nodiscard]] Status find(DriverCall<Function>& entry, const char* name, int version) const {
        void* address = nullptr;
        CUdriverProcAddressQueryResult outcome{};
        if (findSymbol(name, &address, version, CU_GET_PROC_ADDRESS_LEGACY_STREAM, &outcome) != CUDA_SUCCESS ||
            address == nullptr) {
            return fail(ErrorCode::Device,
                        std::string("the NVIDIA driver has no ") + name + "; it is too old, or only a stub");
        }
        entry = {reinterpret_cast<Function>(address), name};
        return {};
    }

    PFN_cuGetProcAddress_v12000 findSymbol = nullptr;
// NOLINTNEXTLINE(bugprone-macro-parentheses): a declarator
#define TENURE_DECLARE_CALL(member, symbol, version) DriverCall<PFN_##symbol##_v##version> member;
    TENURE_DRIVER_CALLS(TENURE_DECLARE_CALL)
#undef TENURE_DECLARE_CALL
};

} // namespace tenure::cuda
