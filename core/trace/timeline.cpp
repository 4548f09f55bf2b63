#include <tenure/trace/timeline.h>

#include <algorithm>

namespace tenure {

const Series& Timeline::of(Track track, Id subject) const {
    static const Series kNothing;
    const auto* found = lookUp(series, std::pair(track, subject));
    return found != nullptr ? *found : kNothing;
}

void Timeline::record(Track track, Id subject, Time time, Series::Values values) {
    auto& target = series[{track, subject}];
    if (m_closeUpBits) {
        target.finestBits = *m_closeUpBits;
        return target.record(time, values, ~std::size_t{0});
    }
    // There may be thousands of kernels, and each gets only a sparkline.
    target.record(time, values, track == Track::KernelReferences ? 16 : 1024);
}

Timeline::Timeline(Time time, const State& state, unsigned bits, std::vector<Ref> holders)
    : holderNames(std::move(holders)), m_closeUpBits(bits) {
    noteState(time, state);
}

void Timeline::noteState(Time time, const State& state) {
    for (const auto& [device, row] : state.rows(Kind::Device)) {
        noteMemory(time, device, state);
        record(Track::Reserved, device, time, state.usage(device).reservedBytes);
        if (const auto resident = state.metric(device, Metric::ResidentBytes))
            record(Track::Resident, device, time, *resident);
    }
    std::array<std::uint64_t, valuesOf(Track::References)> references{};
    for (const auto& [id, hold] : state.holds(Role::KernelReference)) {
        references[0] += hold.amount;
        references[1 + placeOf(hold.label)] += hold.amount;
    }
    record(Track::References, 0, time, references);
    record(Track::Kernels, 0, time, state.rows(Kind::Kernel).size());
}

void Timeline::endAt(Time time, const State& state) {
    for (auto& [key, each] : series) {
        if (key.first != Track::StepPeaks) each.endAt(time);
    }
    std::erase_if(spans, [&](const Span& span) { return span.to > time; });
    noteState(time, state);
}

std::size_t Timeline::placeOf(Ref holder) {
    const auto place = static_cast<std::size_t>(std::ranges::find(holderNames, holder) - holderNames.begin());
    if (place == holderNames.size() && place < kNamedHolders) holderNames.push_back(holder);
    return place;
}

void Timeline::noteMemory(Time time, Id device, const State& state) {
    const auto& usage = state.usage(device);
    std::array<std::uint64_t, valuesOf(Track::Memory)> values{usage.live.bytes};
    std::ranges::copy(usage.bytesByCategory, values.begin() + 1);
    values[kBlocksValue] = usage.live.count;
    record(Track::Memory, device, time, values);
    auto& peak = m_stepPeaks[device];
    peak = std::max(peak, usage.live.bytes);
}

void Timeline::noteReferences(Time time, Ref holder, std::uint64_t change) {
    std::array<std::uint64_t, valuesOf(Track::References)> values{};
    std::ranges::copy(of(Track::References).latest(), values.begin());
    values[0] += change;
    values[1 + placeOf(holder)] += change;
    record(Track::References, 0, time, values);
}

void Timeline::note(const Event& event, const Row& before, const State& state) {
    constexpr std::size_t kMostSpans = 4096;
    static constexpr Row kNoRow;
    const auto time = event.time;
    const bool dropped = event.op == Op::Drop;
    const Row& after = dropped ? kNoRow : event.row;
    const Row& row = dropped ? before : after;
    if (before.id == after.id && before == after) return;
    switch (row.kind) {
    case Kind::Block:
        if (after.has(flag::kNamedLate) && before.id != 0 && before.category() != after.category())
            series[{Track::Memory, state.deviceOf(row)}].reassign(row.since, 1 + before.category(), 1 + row.category(),
                                                                  row.amount);
        noteMemory(time, state.deviceOf(row), state);
        break;
    case Kind::Step:
        for (auto& [device, peak] : m_stepPeaks)
            record(Track::StepPeaks, device, placeOfStep(m_steps), std::exchange(peak, state.usage(device).live.bytes));
        ++m_steps;
        break;
    case Kind::Span:
        if (dropped) spans.push_back({row.since, time, row.label});
        if (spans.size() > kMostSpans) spans.pop_front();
        break;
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
        if (row.is(Metric::ResidentBytes) && !dropped) record(Track::Resident, row.parent, time, row.amount);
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
