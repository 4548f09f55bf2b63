#pragma once

#include <tenure/analysis/scene.h>

namespace tenure {

/// The live bytes of a device by call stack, outermost call first. An owner counts as the outermost call.
struct Flame {
    struct Box {
        std::string name;
        std::size_t parent = 0;
        std::size_t depth = 0;
        std::uint64_t from = 0; ///< The bytes to its left.
        Tally tally;
        std::size_t category = 0; ///< Of most of its bytes.
    };

    /// The first is the whole, and a parent comes before its children. Those on the way to the focus span the width.
    std::vector<Box> boxes;
    std::size_t focus = 0;

    /// The names that lead to a box.
    [[nodiscard]] std::vector<std::string> pathTo(std::size_t box) const;
};

/// Shows what lies under the path `focus`, as far as that exists. Boxes narrower than a pixel are left out.
[[nodiscard]] Flame drawFlame(const Scene& scene, const std::vector<std::string>& focus, std::size_t pixels);

} // namespace tenure
