#pragma once

#include <tenure/analysis/scene.h>

namespace tenure {

/// What is wrong with a process up to the scene's moment, on every device. docs/findings.md has the rules.
[[nodiscard]] Diagnosis diagnose(const Scene& scene);

/// The scene's moment with its diagnosis, and no history.
[[nodiscard]] Trace snapshotOf(const Scene& scene);

/// "A capacity of 690 would give 98.0% and save 410 ms of building." or that the cache is large enough.
[[nodiscard]] std::string adviceOn(const CacheStudy& study, std::uint64_t capacity);

} // namespace tenure
