#include <tenure/trace/timeline.h>

#include <algorithm>

namespace tenure {

const Series& Timeline::of(Track track, Id subject) const {
    static const Series kNothing;
    const auto* found = lookUp(series, std::pair(track, subject));
    return found != nullptr ? *found : kNothing;
}

void Timeline::record(Track track, Id subject, Time time, Series::Values values) {
    // There may be thousands of kernels, and each gets only a sparkline.
    series[{track, subject}].record(time, values, track == Track::KernelReferences ? 16 : 1024);
}

void Timeline::noteMemory(Time time, Id device, const State& state) {
    const auto& usage = state.usage(device);
    std::array<std::uint64_t, valuesOf(Track::Memory)> values{usage.live.bytes};
    std::ranges::copy(usage.bytesByCategory, values.begin() + 1);
    values[kBlocksValue] = usage.live.count;
    record(Track::Memory, device, time, values);
}

void Timeline::noteReferences(Time time, Ref holder, std::uint64_t change) {
    const auto place = static_cast<std::size_t>(std::ranges::find(holderNames, holder) - holderNames.begin());
    if (place == holderNames.size() && place < kNamedHolders) holderNames.push_back(holder);
    std::array<std::uint64_t, valuesOf(Track::References)> values{};
    std::ranges::copy(of(Track::References).latest(), values.begin());
    values[0] += change;
    values[1 + place] += change;
    record(Track::References, 0, time, values);
}

void Timeline::note(Time time, const Row& before, const Row& after, const State& state) {
    const bool dropped = after.id == 0;
    const Row& row = dropped ? before : after;
    switch (row.kind) {
    case Kind::Block: noteMemory(time, state.deviceOf(row), state); break;
    case Kind::Segment:
        record(Track::Reserved, state.deviceOf(row), time, state.usage(state.deviceOf(row)).reservedBytes);
        break;
    case Kind::Kernel:
        record(Track::Kernels, 0, time, state.rows(Kind::Kernel).size());
        if (dropped) series.erase({Track::KernelReferences, row.id});
        break;
    case Kind::Hold:
        if (!row.is(Role::KernelReference)) break;
        noteReferences(time, row.label, after.amount - before.amount);
        if (state.find(Kind::Kernel, row.target) != nullptr)
            record(Track::KernelReferences, row.target, time, state.references(row.target));
        break;
    case Kind::Counter:
        if (row.is(Metric::UntrackedLiveBytes) && before.amount != after.amount) noteMemory(time, row.parent, state);
        for (const auto& [metric, track] :
             {std::pair(Metric::Lookups, Track::Lookups), std::pair(Metric::Misses, Track::Misses),
              std::pair(Metric::Evictions, Track::Evictions)}) {
            if (row.is(metric) && dropped) series.erase({track, row.parent});
            if (row.is(metric) && !dropped) record(track, row.parent, time, row.amount);
        }
        break;
    default: break;
    }
}

} // namespace tenure
