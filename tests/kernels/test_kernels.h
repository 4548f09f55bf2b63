#pragma once

#include "demo/kernels/arithmetic.h"

namespace tenure::demo::kernel {

/// Adds `scale` to a value, after wasting `inner` turns so that the launch is still pending when its caller goes on.
TENURE_KERNEL slow_add(const KernelArguments& a, Item item) {
    volatile Item turns = 0;
    while (item == 0 && turns < a.inner) turns = turns + 1;
    a.out[item] += a.scale;
}

/// Blocks its stream until the host sets a word of its own memory. Only for devices that run on the host.
TENURE_KERNEL gate(const KernelArguments& a, Item /*item*/) {
    while (*reinterpret_cast<volatile std::int32_t*>(a.out) == 0) {
    }
}

} // namespace tenure::demo::kernel
