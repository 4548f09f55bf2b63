#pragma once

#include "python_api.h"

#include <tenure/base/hash_map.h>
#include <tenure/events/row.h>

#include <optional>

namespace tenure::probe {

/// Reads the calling thread's own Python frames straight from the interpreter's structures. That needs no GIL, which
/// an allocator's hook must never take. Calls on one of these exclude each other.
class PythonStacks {
public:
    struct Stack {
        Ref ref = 0;
        Category category = Category::Other;
    };

    /// False for a version whose structures are unknown, and once `trust` has been refused.
    [[nodiscard]] static bool canRead() noexcept;
    /// Until this, every pointer is checked before it is followed.
    static void trust(bool agreesWithPython) noexcept;
    /// As `appendFrame` writes it.
    [[nodiscard]] static std::string text();

    /// Nothing on a thread that is running no Python.
    [[nodiscard]] std::optional<Stack> current();

private:
    /// Both by hash.
    HashMap<std::uint64_t, Stack> m_stacks;
    HashMap<std::uint64_t, Stack> m_frames;
};

} // namespace tenure::probe
