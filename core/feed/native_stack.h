#pragma once

// With TENURE_STACKS=native, what is taken gets its whole call stack. The program only notes addresses; the monitor
// looks up their names.

#include <tenure/events/row.h>

namespace tenure::feed {

[[nodiscard]] bool takesNativeStacks() noexcept;

/// The calling thread's stack.
[[nodiscard]] Ref internNativeStack() noexcept;

} // namespace tenure::feed
