// The counterpart of host_entry.cpp: compiled once for each kernel, into a fat binary of its own, with the
// kernel's header included first.

extern "C" __global__ void KERNEL_ENTRY(const tenure::demo::KernelArguments arguments, const std::uint64_t items) {
    const auto stride = std::uint64_t{gridDim.x} * blockDim.x;
    for (auto item = (std::uint64_t{blockIdx.x} * blockDim.x) + threadIdx.x; item < items; item += stride) {
        tenure::demo::kernel::KERNEL(arguments, static_cast<std::int64_t>(item));
    }
}
