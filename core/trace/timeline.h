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
    Resident,  ///< Of the host: as Metric::ResidentBytes.
    StepPeaks, ///< Of a device: the most live bytes in each step. In place of a time it has `placeOfStep`.
};
inline constexpr std::array<std::string_view, 10> kTrackNames{
    "memory",  "reserved", "references", "kernels",  "kernel_references",
    "lookups", "misses",   "evictions",  "resident", "step_peaks"};

/// Figures over time.
struct Timeline {
    static constexpr std::size_t kNamedHolders = 7;
    static constexpr std::size_t kBlocksValue = 1 + kCategories;

    [[nodiscard]] static constexpr std::size_t valuesOf(Track track) {
        if (track == Track::Memory) return kBlocksValue + 1;
        return track == Track::References ? kNamedHolders + 2 : 1;
    }

    /// Steps are counted from 1, and what came before the first is step 0.
    [[nodiscard]] static constexpr Time placeOfStep(std::uint64_t step) {
        return static_cast<Time>(step << Series::kFinestBits);
    }

    /// An annotation that has ended.
    struct Span {
        Time from = 0;
        Time to = 0;
        Ref name = 0;

        bool operator==(const Span&) const = default;
    };

    Timeline() = default;
    /// One that begins with a state, and keeps every bucket of two to the power `bits` nanoseconds.
    Timeline(Time time, const State& state, unsigned bits, std::vector<Ref> holders);

    /// Call it once `state` has the event. `before` is the row that it replaced or dropped.
    void note(const Event& event, const Row& before, const State& state);
    /// Forgets what came after `time`, when the state was as given.
    void endAt(Time time, const State& state);
    [[nodiscard]] const Series& of(Track track, Id subject = 0) const;

    HashMap<std::pair<Track, Id>, Series> series;
    std::vector<Ref> holderNames; ///< The first owners to hold a kernel.

    std::deque<Span> spans; ///< The newest, in the order in which they ended.

private:
    void noteState(Time time, const State& state);
    void record(Track track, Id subject, Time time, Series::Values values);
    void record(Track track, Id subject, Time time, std::uint64_t value) { record(track, subject, time, {&value, 1}); }
    void noteMemory(Time time, Id device, const State& state);
    void noteReferences(Time time, Ref holder, std::uint64_t change);
    [[nodiscard]] std::size_t placeOf(Ref holder);

    std::optional<unsigned> m_closeUpBits;
    std::uint64_t m_steps = 0;
    HashMap<Id, std::uint64_t> m_stepPeaks; ///< By device, in the present step.
};

} // namespace tenure
