// Compiled once for each kernel, with its name in KERNEL, into a shared object of its own.

#include "arithmetic.h"

extern "C" [[gnu::visibility("default")]] void entry(const void* arguments, std::uint64_t items) {
    const auto copy = *static_cast<const tenure::demo::KernelArguments*>(arguments);
    for (std::uint64_t item = 0; item < items; ++item) tenure::demo::kernel::KERNEL(copy, static_cast<std::int64_t>(item));
}
