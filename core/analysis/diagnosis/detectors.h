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

/// How far back a detector reads the caches' lookups.
inline constexpr std::uint64_t kMostEventsForLookups = 8'000'000;
/// The bytes that each cache took in after the moment `from`, of those that have a budget and stayed within it.
[[nodiscard]] std::vector<double> intakeOfFillingCaches(const Scene& scene, std::uint64_t from);
/// Whether `bytes`, one of the amounts that groups of blocks have `kept`, are a cache's entries. A cache does not say
/// which blocks are its own, so they are known by adding up to its intake.
[[nodiscard]] bool isIntake(double bytes, std::span<const double> kept, std::span<const double> intakes);

/// " It happened 3 times, last at 0:40.", or nothing.
[[nodiscard]] std::string repeatsOf(const Scene& scene, const Journal::Incident& incident);

} // namespace tenure
