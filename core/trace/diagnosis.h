#pragma once

// What the analysis concludes from a history. A snapshot has none, so it keeps the conclusions. `fields` names each
// member as JSON has it.

#include <tenure/events/row.h>

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

namespace tenure {

/// One object, as chosen in a table or linked from another.
struct Selection {
    Kind kind = Kind::None;
    Id id = 0;

    bool operator==(const Selection&) const = default;
};

/// The gravest first.
enum class FindingKind : std::uint8_t { OutOfMemory, Growth, LeakedReference, CacheThrash, Misuse };
inline constexpr std::array<std::string_view, 5> kFindingKeys{"out_of_memory", "growth", "leaked_reference",
                                                              "cache_thrash", "misuse"};
inline constexpr std::array<std::string_view, 5> kFindingTitles{"Out of memory", "Growth", "Leaked reference",
                                                                "Cache thrash", "Misuse"};

struct Evidence {
    std::string topic;
    std::string name;
    std::string value;

    static void fields(auto& self, auto each) {
        each("topic", self.topic);
        each("name", self.name);
        each("value", self.value);
    }
    bool operator==(const Evidence&) const = default;
};

struct Finding {
    FindingKind kind = FindingKind::Misuse;
    std::string summary; ///< One sentence, with figures.
    std::string verdict; ///< For out of memory; empty if the allocator did not say enough.
    std::string culprit; ///< An owner, a call site or a cache.
    std::vector<Evidence> evidence;
    std::string advice;

    // Where it can be seen.
    Selection object;
    Id device = 0;
    std::optional<std::uint64_t> moment;
    std::string filter;

    static void fields(auto& self, auto each) {
        each("kind", self.kind);
        each("summary", self.summary);
        each("verdict", self.verdict);
        each("culprit", self.culprit);
        each("evidence", self.evidence);
        each("advice", self.advice);
        each("object_kind", self.object.kind);
        each("object_id", self.object.id);
        each("device_id", self.device);
        each("event", self.moment);
        each("filter", self.filter);
    }
    bool operator==(const Finding&) const = default;
};

/// A kind of finding that the source can neither show nor rule out.
struct Unanswered {
    FindingKind kind = FindingKind::Misuse;
    std::string why;

    static void fields(auto& self, auto each) {
        each("kind", self.kind);
        each("why", self.why);
    }
};

/// A cache's recorded lookups, sorted by cause and replayed at other capacities.
struct CacheStudy {
    struct WhatIf {
        std::uint64_t capacity = 0;
        double hitRate = 0; ///< Under the policy in use; or LRU, where that is not one of ours.
        double lruHitRate = 0;
        double optimalHitRate = 0;
        std::uint64_t lruMisses = 0;

        static void fields(auto& self, auto each) {
            each("capacity", self.capacity);
            each("hit_rate", self.hitRate);
            each("lru_hit_rate", self.lruHitRate);
            each("optimal_hit_rate", self.optimalHitRate);
            each("lru_misses", self.lruMisses);
        }
    };
    struct Misses {
        std::uint64_t count = 0;
        std::uint64_t nanoseconds = 0;

        static void fields(auto& self, auto each) {
            each("misses", self.count);
            each("build_ns", self.nanoseconds);
        }
    };
    struct Twin {
        std::uint64_t hash = 0;
        std::string key;
        std::string difference; ///< "dim 1 was 127, now 128".

        static void fields(auto& self, auto each) {
            each("hash", self.hash);
            each("key", self.key);
            each("difference", self.difference);
        }
    };

    Id cache = 0;
    std::uint64_t lookups = 0;
    Misses firstUses;
    Misses nearTwins;
    Misses evicted;
    std::vector<Twin> twins;    ///< The costliest.
    std::vector<WhatIf> whatIf; ///< By capacity.
    std::uint64_t recommendedCapacity = 0;

    static void fields(auto& self, auto each) {
        each("cache_id", self.cache);
        each("replayed_lookups", self.lookups);
        each("first_use", self.firstUses);
        each("near_twin", self.nearTwins);
        each("evicted_earlier", self.evicted);
        each("near_twins", self.twins);
        each("what_if", self.whatIf);
        each("recommended_capacity", self.recommendedCapacity);
    }
};

/// What was live on a device at its peak. The parts, largest first, add up to it.
struct PeakBreakdown {
    struct Part {
        std::string owner;
        std::string category;
        std::string site;
        std::uint64_t tensors = 0;
        std::uint64_t bytes = 0;

        /// "tagger · Pass::prepare (runner.cpp:38)", or whichever of the two is known.
        [[nodiscard]] std::string holder() const { return owner + (owner.empty() || site.empty() ? "" : " · ") + site; }

        static void fields(auto& self, auto each) {
            each("owner", self.owner);
            each("category", self.category);
            each("site", self.site);
            each("tensors", self.tensors);
            each("bytes", self.bytes);
        }
    };

    Id device = 0;
    Time time = 0;
    std::uint64_t bytes = 0;
    std::vector<Part> parts;

    static void fields(auto& self, auto each) {
        each("device_id", self.device);
        each("time_ns", self.time);
        each("bytes", self.bytes);
        each("parts", self.parts);
    }
};

struct Diagnosis {
    std::vector<Finding> findings; ///< The gravest first.
    std::vector<Unanswered> unanswered;
    std::vector<CacheStudy> caches;
    std::vector<PeakBreakdown> peaks;

    /// Each is null where there is none.
    [[nodiscard]] const CacheStudy* studyOf(Id cache) const {
        const auto found = std::ranges::find(caches, cache, &CacheStudy::cache);
        return found != caches.end() ? &*found : nullptr;
    }
    [[nodiscard]] const PeakBreakdown* peakOf(Id device) const {
        const auto found = std::ranges::find(peaks, device, &PeakBreakdown::device);
        return found != peaks.end() ? &*found : nullptr;
    }

    static void fields(auto& self, auto each) {
        each("findings", self.findings);
        each("unanswered", self.unanswered);
        each("caches", self.caches);
        each("peaks", self.peaks);
    }
};

} // namespace tenure
