#pragma once

// The test driver's calls, under the back end's names for them. Each runs with the machine locked.

#include "fake_driver/machine.h"

#include <dlfcn.h>
#include <sys/mman.h>

#include <cstring>

namespace tenure::fake::calls {

inline Machine& machine() {
    return Machine::get();
}

inline std::size_t checked(CUdevice device) {
    require(machine().initialised, "cuInit must come first");
    require(device >= 0 && device < kDevices, "a device must exist");
    return static_cast<std::size_t>(device);
}

// Devices and contexts.

inline CUresult init(unsigned flags) {
    require(flags == 0, "cuInit takes no flags");
    machine().initialised = true;
    return CUDA_SUCCESS;
}
inline CUresult errorName(CUresult error, const char** name) {
    *name = error == CUDA_ERROR_OUT_OF_MEMORY ? "CUDA_ERROR_OUT_OF_MEMORY" : nullptr;
    return *name != nullptr ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}
inline CUresult deviceCount(int* count) {
    checked(0);
    *count = kDevices;
    return CUDA_SUCCESS;
}
inline CUresult deviceAt(CUdevice* device, int ordinal) {
    *device = static_cast<CUdevice>(checked(ordinal));
    return CUDA_SUCCESS;
}
inline CUresult deviceName(char* name, int length, CUdevice device) {
    std::snprintf(name, static_cast<std::size_t>(length), "Test GPU %zu", checked(device));
    return CUDA_SUCCESS;
}
inline CUresult deviceAttribute(int* value, CUdevice_attribute attribute, CUdevice device) {
    require(attribute == CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED,
            "the test driver knows one attribute");
    *value = checked(device) + 1 < kDevices ? 1 : 0;
    return CUDA_SUCCESS;
}
inline CUresult retainContext(CUcontext* context, CUdevice device) {
    ++machine().retained[checked(device)];
    *context = std::bit_cast<CUcontext>(checked(device) + 1);
    return CUDA_SUCCESS;
}
/// The last release of a lost context takes with it what could no longer be destroyed.
inline CUresult releaseContext(CUdevice device) {
    auto& count = machine().retained[checked(device)];
    require(count > 0, "a context may be released only as often as it was retained");
    --count;
    if (count == 0 && std::exchange(machine().lost[checked(device)], false)) {
        std::erase_if(machine().objects, [&](const auto& object) { return object.second.device == device; });
    }
    return CUDA_SUCCESS;
}
inline CUresult pushContext(CUcontext context) {
    const auto device = static_cast<int>(std::bit_cast<std::uintptr_t>(context) - 1);
    require(machine().retained[checked(device)] > 0, "a context must be retained to be pushed");
    Machine::contextStack().push_back(device);
    return CUDA_SUCCESS;
}
inline CUresult popContext(CUcontext* context) {
    *context = std::bit_cast<CUcontext>(checked(machine().current()) + 1);
    Machine::contextStack().pop_back();
    return CUDA_SUCCESS;
}

// Memory.

inline void checkProperties(const CUmemAllocationProp* properties) {
    require(properties->type == CU_MEM_ALLOCATION_TYPE_PINNED &&
                properties->location.type == CU_MEM_LOCATION_TYPE_DEVICE &&
                checked(properties->location.id) + 1 < kDevices,
            "memory must be pinned on a device with virtual memory management");
}
inline void forgetIfUnused(CUmemGenericAllocationHandle handle) {
    const auto& allocation = machine().allocations.at(handle);
    if (allocation.released && allocation.mappings == 0) machine().allocations.erase(handle);
}
inline MappedRange& wholeMapping(CUdeviceptr start, std::size_t bytes) {
    const auto range = machine().mappings.find(start);
    require(range != machine().mappings.end() && range->second.bytes == bytes, "a range must be one whole mapping");
    return range->second;
}
inline Allocation& heldAllocation(CUmemGenericAllocationHandle handle) {
    const auto allocation = machine().allocations.find(handle);
    require(allocation != machine().allocations.end() && !allocation->second.released,
            "an allocation handle must be live");
    return allocation->second;
}
inline bool isAnyMapped(CUdeviceptr start, std::size_t bytes) {
    const auto after = machine().mappings.lower_bound(start + bytes);
    return after != machine().mappings.begin() && std::prev(after)->first + std::prev(after)->second.bytes > start;
}

inline CUresult memoryInfo(std::size_t* free, std::size_t* total) {
    *free = machine().freeBytes(machine().current());
    *total = kCapacityBytes;
    return CUDA_SUCCESS;
}
inline CUresult granularity(std::size_t* bytes, const CUmemAllocationProp* properties,
                            CUmemAllocationGranularity_flags option) {
    checkProperties(properties);
    *bytes = option == CU_MEM_ALLOC_GRANULARITY_RECOMMENDED ? 4 * kGranularity : kGranularity;
    return CUDA_SUCCESS;
}
inline CUresult reserveAddresses(CUdeviceptr* start, std::size_t bytes, std::size_t alignment, CUdeviceptr hint,
                                 unsigned long long flags) {
    require(bytes > 0 && bytes % kGranularity == 0 && std::popcount(alignment) <= 1 && hint == 0 && flags == 0,
            "a reservation must be of whole granules");
    alignment = std::max<std::size_t>(alignment, 4096);
    auto* region = static_cast<char*>(
        mmap(nullptr, bytes + alignment, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0));
    if (region == MAP_FAILED) return CUDA_ERROR_OUT_OF_MEMORY;
    const auto skipped = -std::bit_cast<CUdeviceptr>(region) % alignment;
    munmap(region, skipped);
    munmap(region + skipped + bytes, alignment - skipped);
    *start = std::bit_cast<CUdeviceptr>(region + skipped);
    machine().reservations[*start] = bytes;
    return CUDA_SUCCESS;
}
inline CUresult freeAddresses(CUdeviceptr start, std::size_t bytes) {
    const auto reservation = machine().reservations.find(start);
    require(reservation != machine().reservations.end() && reservation->second == bytes,
            "a reservation must be freed whole, once");
    require(!isAnyMapped(start, bytes), "addresses must be unmapped before they are freed");
    machine().reservations.erase(reservation);
    munmap(std::bit_cast<void*>(start), bytes);
    return CUDA_SUCCESS;
}
inline CUresult createMemory(CUmemGenericAllocationHandle* handle, std::size_t bytes,
                             const CUmemAllocationProp* properties, unsigned long long flags) {
    checkProperties(properties);
    require(bytes > 0 && bytes % kGranularity == 0 && flags == 0, "an allocation must be of whole granules");
    if (bytes > machine().freeBytes(properties->location.id)) return CUDA_ERROR_OUT_OF_MEMORY;
    *handle = ++machine().lastAllocation;
    machine().allocations[*handle] = {properties->location.id, bytes};
    return CUDA_SUCCESS;
}
inline CUresult releaseMemory(CUmemGenericAllocationHandle handle) {
    heldAllocation(handle).released = true;
    forgetIfUnused(handle);
    return CUDA_SUCCESS;
}
inline CUresult map(CUdeviceptr start, std::size_t bytes, std::size_t offset, CUmemGenericAllocationHandle handle,
                    unsigned long long flags) {
    auto& allocation = heldAllocation(handle);
    require(start % kGranularity == 0 && bytes == allocation.bytes && offset == 0 && flags == 0,
            "a mapping must be aligned, and of a whole allocation");
    const auto after = machine().reservations.upper_bound(start);
    require(after != machine().reservations.begin() &&
                start + bytes <= std::prev(after)->first + std::prev(after)->second,
            "addresses must be reserved before they are mapped");
    require(!isAnyMapped(start, bytes), "addresses may not be mapped twice");
    ++allocation.mappings;
    machine().mappings[start] = {handle, bytes};
    return CUDA_SUCCESS;
}
inline CUresult unmap(CUdeviceptr start, std::size_t bytes) {
    const auto handle = wholeMapping(start, bytes).allocation;
    machine().eachPending([&](const void*, const Work& work) {
        for (const auto& access : work.accesses)
            require(!access.overlaps(start, bytes), "memory may not be unmapped while work on it is pending");
    });
    madvise(std::bit_cast<void*>(start), bytes, MADV_DONTNEED);
    mprotect(std::bit_cast<void*>(start), bytes, PROT_NONE);
    machine().mappings.erase(start);
    --machine().allocations.at(handle).mappings;
    forgetIfUnused(handle);
    return CUDA_SUCCESS;
}
inline CUresult setAccess(CUdeviceptr start, std::size_t bytes, const CUmemAccessDesc* access, std::size_t count) {
    auto& range = wholeMapping(start, bytes);
    range.accessible = count == 1 && access->flags == CU_MEM_ACCESS_FLAGS_PROT_READWRITE &&
                       access->location.id == machine().allocations.at(range.allocation).device;
    mprotect(std::bit_cast<void*>(start), bytes, PROT_READ | PROT_WRITE);
    return CUDA_SUCCESS;
}

// Streams and events.

inline CUresult createStream(CUstream* stream, unsigned /*flags*/) {
    return machine().create(stream, StreamState());
}
inline CUresult synchronizeStream(CUstream stream) {
    Machine::runUntil(machine().find<StreamState>(stream), ~0ULL);
    return CUDA_SUCCESS;
}
inline CUresult destroyStream(CUstream stream) {
    synchronizeStream(stream);
    return machine().destroy<StreamState>(stream);
}
inline CUresult createEvent(CUevent* event, unsigned /*flags*/) {
    return machine().create(event, EventState());
}
inline CUresult destroyEvent(CUevent event) {
    return machine().destroy<EventState>(event);
}
inline CUresult recordEvent(CUevent event, CUstream stream) {
    const auto& state = machine().find<StreamState>(stream);
    machine().find<EventState>(event) = {stream, state.done + state.pending.size()};
    return CUDA_SUCCESS;
}
/// Work makes progress only under an event that has been asked about before.
inline CUresult queryEvent(CUevent event) {
    auto& state = machine().find<EventState>(event);
    auto& stream = machine().find<StreamState>(state.stream);
    if (++state.queries > 2) Machine::runUntil(stream, state.position);
    return stream.done >= state.position ? CUDA_SUCCESS : CUDA_ERROR_NOT_READY;
}
inline CUresult waitForEvent(CUstream stream, CUevent event, unsigned flags) {
    require(flags == 0, "a wait outside capture takes no flags");
    machine().find<StreamState>(stream);
    const auto& state = machine().find<EventState>(event);
    Machine::runUntil(machine().find<StreamState>(state.stream), state.position);
    return CUDA_SUCCESS;
}

/// As with pinned memory, the host's side is read or written only when the copy runs.
inline CUresult enqueueCopy(CUstream stream, void* target, const void* source, std::size_t bytes,
                            std::vector<Access> accesses) {
    return machine().enqueue(stream, {[=] { std::memcpy(target, source, bytes); }, std::move(accesses), {}});
}
inline CUresult upload(CUdeviceptr target, const void* source, std::size_t bytes, CUstream stream) {
    return enqueueCopy(stream, std::bit_cast<void*>(target), source, bytes, {{target, bytes, true}});
}
inline CUresult download(void* target, CUdeviceptr source, std::size_t bytes, CUstream stream) {
    return enqueueCopy(stream, target, std::bit_cast<void*>(source), bytes, {{source, bytes, false}});
}
inline CUresult copy(CUdeviceptr target, CUdeviceptr source, std::size_t bytes, CUstream stream) {
    return enqueueCopy(stream, std::bit_cast<void*>(target), std::bit_cast<void*>(source), bytes,
                       {{target, bytes, true}, {source, bytes, false}});
}
inline CUresult fill(CUdeviceptr target, unsigned char value, std::size_t bytes, CUstream stream) {
    return machine().enqueue(
        stream, {[=] { std::memset(std::bit_cast<void*>(target), value, bytes); }, {{target, bytes, true}}, {}});
}

/// Only so that the speed check can be rehearsed: the address is a handle, with no memory behind it.
inline CUresult allocateInStream(CUdeviceptr* address, std::size_t bytes, CUstream stream) {
    machine().find<StreamState>(stream);
    CUevent handle = nullptr;
    machine().create(&handle, bytes);
    *address = std::bit_cast<CUdeviceptr>(handle);
    return CUDA_SUCCESS;
}
inline CUresult freeInStream(CUdeviceptr address, CUstream stream) {
    machine().find<StreamState>(stream);
    machine().find<std::size_t>(std::bit_cast<void*>(address));
    machine().objects.erase(std::bit_cast<void*>(address));
    return CUDA_SUCCESS;
}

// Kernels and graphs.

inline CUresult loadModule(CUmodule* module, const void* image) {
    constexpr std::uint32_t kFatBinaryMagic = 0xBA55ED50;
    return std::memcmp(image, &kFatBinaryMagic, sizeof kFatBinaryMagic) == 0 ? machine().create(module, ModuleState())
                                                                             : CUDA_ERROR_INVALID_IMAGE;
}
inline CUresult unloadModule(CUmodule module) {
    return machine().destroy<ModuleState>(module);
}
inline CUresult findFunction(CUfunction* function, CUmodule module, const char* name) {
    auto& state = machine().find<ModuleState>(module);
    const std::string entry = name;
    void* library = dlopen((TENURE_KERNEL_FOLDER "/" + entry.substr(entry.find('_') + 1) + ".so").c_str(), RTLD_NOW);
    if (library == nullptr) return CUDA_ERROR_NOT_FOUND;
    state.entry = reinterpret_cast<decltype(state.entry)>(dlsym(library, name));
    *function = reinterpret_cast<CUfunction>(module);
    return CUDA_SUCCESS;
}

/// Of the memory that a kernel touches, only the start of each buffer is known.
inline Work kernelWork(const CUDA_KERNEL_NODE_PARAMS_v2& call) {
    const auto threads = call.blockDimX * call.blockDimY * call.blockDimZ;
    require(threads > 0 && threads <= 1024 && call.gridDimX > 0 && call.gridDimX < 1U << 31 && call.gridDimY > 0 &&
                call.gridDimZ > 0,
            "a launch must have a valid shape");
    require(call.kernelParams != nullptr && call.extra == nullptr, "parameters must be given one way");
    const auto arguments = *static_cast<const demo::KernelArguments*>(call.kernelParams[0]);
    const auto items = *static_cast<const std::uint64_t*>(call.kernelParams[1]);
    Work work{[=, entry = machine().find<ModuleState>(call.func).entry] { entry(&arguments, items); }, {}, {call.func}};
    for (const auto* buffer : arguments.in) {
        if (buffer != nullptr) work.accesses.push_back({std::bit_cast<CUdeviceptr>(buffer), 1, false});
    }
    if (arguments.out != nullptr) work.accesses.push_back({std::bit_cast<CUdeviceptr>(arguments.out), 1, true});
    return work;
}
inline CUresult launchKernel(CUfunction function, unsigned gridX, unsigned gridY, unsigned gridZ, unsigned blockX,
                             unsigned blockY, unsigned blockZ, unsigned sharedBytes, CUstream stream, void** parameters,
                             void** extra) {
    return machine().enqueue(
        stream, kernelWork({function, gridX, gridY, gridZ, blockX, blockY, blockZ, sharedBytes, parameters, extra}));
}
inline CUresult createGraph(CUgraph* graph, unsigned flags) {
    require(flags == 0, "a graph takes no flags");
    return machine().create(graph, GraphState());
}
inline CUresult destroyGraph(CUgraph graph) {
    return machine().destroy<GraphState>(graph);
}
inline CUresult addKernelNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* dependencies, std::size_t count,
                              const CUDA_KERNEL_NODE_PARAMS_v2* call) {
    auto& nodes = machine().find<GraphState>(graph).nodes;
    require(nodes.empty() ? count == 0 : count == 1 && *dependencies == std::bit_cast<CUgraphNode>(nodes.size()),
            "nodes with no edge between them may run in any order");
    nodes.push_back(kernelWork(*call));
    *node = std::bit_cast<CUgraphNode>(nodes.size());
    return CUDA_SUCCESS;
}
inline CUresult instantiateGraph(CUgraphExec* executable, CUgraph graph, unsigned long long /*flags*/) {
    return machine().create(executable, GraphState{machine().find<GraphState>(graph).nodes, true});
}
inline CUresult destroyExecutable(CUgraphExec executable) {
    return machine().destroy<GraphState>(executable);
}
inline CUresult launchGraph(CUgraphExec executable, CUstream stream) {
    const auto& graph = machine().find<GraphState>(executable);
    require(graph.executable, "only an instantiated graph can be launched");
    for (auto work : graph.nodes) {
        machine().find<ModuleState>(work.uses.front());
        work.uses.push_back(executable);
        machine().enqueue(stream, std::move(work));
    }
    ++machine().graphLaunches;
    return CUDA_SUCCESS;
}

} // namespace tenure::fake::calls
