#pragma once

// The parts of `diagnose`.

#include <tenure/analysis/diagnosis/diagnose.h>
#include <tenure/analysis/travel.h>

namespace tenure {

[[nodiscard]] Finding explainOutOfMemory(const Scene& scene, const Journal::Incident& incident);
/// One for each name of owner.
void findLeaks(const Scene& scene, std::vector<Finding>& findings);
void findGrowth(const Scene& scene, Diagnosis& diagnosis);
void studyCaches(const Scene& scene, Diagnosis& diagnosis);

/// " It happened 3 times, last at 0:40.", or nothing.
[[nodiscard]] std::string repeatsOf(const Scene& scene, const Journal::Incident& incident);

} // namespace tenure
