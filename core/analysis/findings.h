#pragma once

#include <tenure/analysis/scene.h>

namespace tenure {

enum class FindingKind : std::uint8_t { OutOfMemory, LeakedReference, Misuse };

struct Finding {
    FindingKind kind = FindingKind::Misuse;
    std::string summary;      ///< One sentence, with figures.
    std::string_view verdict; ///< For out of memory; empty if the allocator did not say enough.
    Selection culprit;
};

/// As in `tenure report --json`.
[[nodiscard]] std::string_view keyOf(FindingKind kind);
[[nodiscard]] std::string_view titleOf(FindingKind kind);

/// The gravest first.
[[nodiscard]] std::vector<Finding> findProblems(const Scene& scene);

} // namespace tenure
