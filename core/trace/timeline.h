#pragma once

#include <tenure/trace/series.h>
#include <tenure/trace/state.h>

namespace tenure {

enum class Track : std::uint8_t {
    Memory,           ///< Of a device: live bytes, the bytes of each category, blocks.
    Reserved,         ///< Of a device.
    References,       ///< Of the process: all kernel references, then those of each of `holderNames`, then the rest.
    Kernels,          ///< Of the process.
    KernelReferences, ///< Of a kernel.
    Lookups,          ///< Of a cache, since it began; so are the next two.
    Misses,
    Evictions,
};
inline constexpr std::array<std::string_view, 8> kTrackNames{
    "memory", "reserved", "references", "kernels", "kernel_references", "lookups", "misses", "evictions"};

/// Figures over time.
struct Timeline {
    static constexpr std::size_t kNamedHolders = 7;
    static constexpr std::size_t kBlocksValue = 1 + kCategories;

    [[nodiscard]] static constexpr std::size_t valuesOf(Track track) {
        if (track == Track::Memory) return kBlocksValue + 1;
        return track == Track::References ? kNamedHolders + 2 : 1;
    }

    /// Call it once `state` has the change. One of the rows may be without an id.
    void note(Time time, const Row& before, const Row& after, const State& state);
    [[nodiscard]] const Series& of(Track track, Id subject = 0) const;

    HashMap<std::pair<Track, Id>, Series> series;
    std::vector<Ref> holderNames; ///< The first owners to hold a kernel.

private:
    void record(Track track, Id subject, Time time, Series::Values values);
    void record(Track track, Id subject, Time time, std::uint64_t value) { record(track, subject, time, {&value, 1}); }
    void noteMemory(Time time, Id device, const State& state);
    void noteReferences(Time time, Ref holder, std::uint64_t change);
};

} // namespace tenure
