// As much of the CUDA runtime and driver as PyTorch's caching allocator asks for, over cards that have only addresses.
// It is preloaded, and named libcuda.so.1 so that whoever looks for the driver finds it too.

#include <cuda.h>
#include <cuda_runtime_api.h>

#include <array>
#include <bit>

#include <cstring>
#include <map>
#include <mutex>

namespace {

const std::size_t kCardBytes = std::size_t{std::getenv("LARGE_TEST_CARDS") != nullptr ? 512U : 1U} << 30;
constexpr std::size_t kContextBytes = 100 << 20;
constexpr int kCards = 2;

struct Machine {
    std::mutex mutex;
    std::array<std::size_t, kCards> usedBytes{kContextBytes, kContextBytes};
    std::array<bool, kCards> hasContext{};
    std::map<void*, std::pair<int, std::size_t>> allocations;
    std::uintptr_t next = std::uintptr_t{0x7000} << 32;
};

Machine& machine() {
    static auto& one = *new Machine;
    return one;
}

thread_local int currentCard = 0;
thread_local int pushedCard = -1;

void describe(int card, std::size_t* freeBytes, std::size_t* totalBytes) {
    const std::scoped_lock lock(machine().mutex);
    machine().hasContext.at(card) = true;
    *freeBytes = kCardBytes - machine().usedBytes.at(card);
    *totalBytes = kCardBytes;
}

template <typename T, typename Value> cudaError_t give(T* place, Value value) {
    *place = static_cast<T>(value);
    return cudaSuccess;
}

} // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
#pragma GCC visibility push(default)
extern "C" {

/// A bit for each card that has a context.
int fakeContexts() {
    return (machine().hasContext[0] ? 1 : 0) + (machine().hasContext[1] ? 2 : 0);
}

cudaError_t cudaGetDeviceCount(int* count) {
    return give(count, kCards);
}
cudaError_t cudaDriverGetVersion(int* version) {
    return give(version, 13020);
}
cudaError_t cudaGetDevice(int* card) {
    return give(card, currentCard);
}
cudaError_t cudaGetLastError() {
    return cudaSuccess;
}
cudaError_t cudaDeviceSynchronize() {
    return cudaSuccess;
}
cudaError_t cudaStreamIsCapturing(cudaStream_t, cudaStreamCaptureStatus* status) {
    return give(status, 0);
}
cudaError_t cudaThreadExchangeStreamCaptureMode(cudaStreamCaptureMode*) {
    return cudaSuccess;
}
cudaError_t cudaDeviceGetStreamPriorityRange(int* least, int* greatest) {
    return give(least, *greatest = 0);
}

cudaError_t cudaSetDevice(int card) {
    machine().hasContext.at(card) = true;
    return give(&currentCard, card);
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int) {
    *properties = {.name = "Test card", .totalGlobalMem = kCardBytes, .major = 9};
    return cudaSuccess;
}

cudaError_t cudaMemGetInfo(std::size_t* freeBytes, std::size_t* totalBytes) {
    describe(currentCard, freeBytes, totalBytes);
    return cudaSuccess;
}

cudaError_t cudaMalloc(void** address, std::size_t bytes) {
    auto& all = machine();
    const std::scoped_lock lock(all.mutex);
    all.hasContext.at(currentCard) = true;
    if (bytes > kCardBytes - all.usedBytes.at(currentCard)) return cudaErrorMemoryAllocation;
    all.usedBytes.at(currentCard) += bytes;
    *address = std::bit_cast<void*>(all.next);
    all.next += bytes;
    all.allocations[*address] = {currentCard, bytes};
    return cudaSuccess;
}

cudaError_t cudaFree(void* address) {
    const std::scoped_lock lock(machine().mutex);
    if (const auto node = machine().allocations.extract(address))
        machine().usedBytes.at(node.mapped().first) -= node.mapped().second;
    return cudaSuccess;
}

CUresult cuInit(unsigned) {
    return CUDA_SUCCESS;
}
CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode*) {
    return CUDA_SUCCESS;
}
CUresult cuDevicePrimaryCtxRelease(CUdevice) {
    return CUDA_SUCCESS;
}

CUresult cuDeviceGet(CUdevice* card, int index) {
    *card = index;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetName(char* name, int length, CUdevice) {
    std::strncpy(name, "Test card", static_cast<std::size_t>(length));
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxGetState(CUdevice card, unsigned*, int* active) {
    *active = fakeContexts() >> card & 1;
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice card) {
    machine().hasContext.at(card) = true;
    *context = std::bit_cast<CUcontext>(std::intptr_t{card} + 1);
    return CUDA_SUCCESS;
}

CUresult cuCtxPushCurrent(CUcontext context) {
    pushedCard = static_cast<int>(std::bit_cast<std::intptr_t>(context)) - 1;
    return CUDA_SUCCESS;
}

CUresult cuCtxPopCurrent(CUcontext*) {
    pushedCard = -1;
    return CUDA_SUCCESS;
}

CUresult cuMemGetInfo(std::size_t* freeBytes, std::size_t* totalBytes) {
    if (pushedCard < 0) return CUDA_ERROR_INVALID_CONTEXT;
    describe(pushedCard, freeBytes, totalBytes);
    return CUDA_SUCCESS;
}
}
#pragma GCC visibility pop
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
