#pragma once

#include <tenure/analysis/travel.h>

namespace tenure {

/// A part of a run after its warm-up, cut into windows at moments that can be compared with each other.
struct Stretch {
    enum class Rhythm : std::uint8_t {
        Steps,  ///< The moments are step marks.
        Passes, ///< A PyTorch program without steps that calls its model again and again.
        None,
    };

    Rhythm rhythm = Rhythm::None;
    std::vector<std::uint64_t> moments; ///< At least four.
    bool isOver = false; ///< The program has since been idle for longer, so it was filling and has stopped.
};

/// Those up to the scene's moment that are long enough to judge growth by: the steps, and what follows them or has
/// none.
[[nodiscard]] std::vector<Stretch> stretchesOf(const Scene& scene);

/// The moment after the last allocation between `from` and the scene's moment, and its time. Zeros if there is none.
[[nodiscard]] std::pair<std::uint64_t, Time> lastAllocationOf(const Scene& scene, std::uint64_t from);

/// What a run needs before it has a stretch.
[[nodiscard]] std::string whyTooShort(const Scene& scene);

} // namespace tenure
