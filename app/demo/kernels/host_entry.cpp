// Compiled once for each kernel into a shared object of its own. KERNEL names the kernel, KERNEL_HEADER the file that
// defines it, and KERNEL_ENTRY the symbol to export.

#include KERNEL_HEADER

extern "C" [[gnu::visibility("default")]] void KERNEL_ENTRY(const void* arguments, std::uint64_t items) {
    const auto copy = *static_cast<const tenure::demo::KernelArguments*>(arguments);
    for (std::uint64_t item = 0; item < items; ++item)
        tenure::demo::kernel::KERNEL(copy, static_cast<std::int64_t>(item));
}
