#include <tenure/analysis/travel.h>

#include <algorithm>
#include <bit>
#include <ranges>

namespace tenure {
namespace {

using Events = std::span<const Event>;

Failure nowhere(std::string why) {
    return fail(ErrorCode::NotFound, std::move(why));
}

/// The first moment after `from` that an event leads to which is wanted.
template <typename Wanted>
std::optional<std::uint64_t> nextWhere(const Trace& trace, std::uint64_t from, History::Filter filter, Wanted wanted) {
    std::optional<std::uint64_t> found;
    trace.history.read(
        from, trace.history.last(),
        [&](std::uint64_t before, Events events) {
            const auto event = std::ranges::find_if(events, wanted);
            if (event != events.end()) found = before + static_cast<std::uint64_t>(event - events.begin()) + 1;
            return !found;
        },
        filter);
    return found;
}

template <typename Wanted>
std::optional<std::uint64_t> previousWhere(const Trace& trace, std::uint64_t from, History::Filter filter,
                                           Wanted wanted) {
    std::optional<std::uint64_t> found;
    trace.history.readBackwards(
        trace.firstMoment(), std::max<std::uint64_t>(from, 1) - 1,
        [&](std::uint64_t before, Events events) {
            const auto event = std::ranges::find_if(events.rbegin(), events.rend(), wanted);
            if (event != events.rend()) found = before + static_cast<std::uint64_t>(events.rend() - event);
            return !found;
        },
        filter);
    return found;
}

Moment highestWithin(const Scene& scene, TimeRange range) {
    constexpr std::uint64_t kMostEvents = 4'000'000;
    const auto& trace = scene.trace;
    const Time before = range.span() > 0 ? 1 : 0;
    auto best = std::max(trace.history.momentAt(range.from - before), trace.firstMoment());
    if (const auto end = std::min(trace.history.momentAt(range.to - before), best + kMostEvents); end > best) {
        auto walker = trace.history.seek(best);
        auto highest = walker.state.usage(scene.device).live.bytes;
        trace.history.read(best, end, [&](std::uint64_t, Events events) {
            for (const auto& event : events) {
                walker.fold(event);
                if (walker.state.usage(scene.device).live.bytes <= highest) continue;
                highest = walker.state.usage(scene.device).live.bytes;
                best = walker.events;
            }
            return true;
        });
    }
    auto moment = momentOf(trace, best);
    moment.now = std::max(moment.now, std::min(range.from, trace.now));
    return moment;
}

Result<std::uint64_t> numberOf(const Scene& scene, const Jump& jump) {
    using enum Jump::To;
    const auto& trace = scene.trace;
    const auto here = scene.moment.events;

    const auto isListed = [](const Event& event) {
        return event.row.kind != Kind::Counter && event.row.kind != Kind::Lookup;
    };
    const auto either = [](std::optional<std::uint64_t> found, const char* why) -> Result<std::uint64_t> {
        if (!found) return nowhere(why);
        return *found;
    };

    switch (jump.to) {
    case Peak: {
        const auto seen = trace.observedOn(scene.device);
        if (seen.peakLiveBytes < trace.state.metric(scene.device, Metric::PeakLiveBytes).value_or(0))
            return nowhere("the peak came while no monitor was following the program");
        if (seen.peakLiveBytes == 0) return nowhere("nothing was ever allocated on this device");
        if (seen.peakEvent < trace.history.first()) return nowhere("the peak is older than the history that is kept");
        return seen.peakEvent;
    }
    case OutOfMemory: {

        auto found = nextMark(trace, here, Kind::OutOfMemory);
        if (!found) found = nextMark(trace, trace.history.first(), Kind::OutOfMemory);
        return either(found, "the history has no out-of-memory event");
    }
    case NextStep: return either(nextMark(trace, here, Kind::Step), "there is no later step");
    case PreviousStep: return either(previousMark(trace, here, Kind::Step), "there is no earlier step");
    case NextEvent: return either(nextWhere(trace, here, History::kEverything, isListed), "there is no later event");
    case PreviousEvent:
        return either(previousWhere(trace, here, History::kEverything, isListed), "there is no earlier event");
    default:
        if (jump.event < trace.history.first()) return nowhere("that moment is older than the history that is kept");
        return jump.event;
    }
}

} // namespace

std::optional<std::uint64_t> nextMark(const Trace& trace, std::uint64_t from, Kind kind) {
    return nextWhere(trace, from, History::only(kind), [kind](const Event& event) { return event.row.kind == kind; });
}

std::optional<std::uint64_t> previousMark(const Trace& trace, std::uint64_t from, Kind kind) {
    return previousWhere(trace, from, History::only(kind),
                         [kind](const Event& event) { return event.row.kind == kind; });
}

Moment momentOf(const Trace& trace, std::uint64_t number) {
    constexpr int kMostStretches = 8;
    auto moment = trace.history.seek(std::max(number, trace.firstMoment()));
    int stretches = 0;
    trace.history.read(
        moment.events, trace.history.last(),
        [&](std::uint64_t, Events events) {
            for (const auto& [time, op, row] : events) {
                if (op != Op::Put || row.kind != Kind::Block || !row.has(flag::kNamedLate)) continue;
                const auto* block = moment.state.find(Kind::Block, row.id);
                if (block == nullptr || block->has(flag::kNamedLate)) continue;
                const auto* owner = trace.state.find(Kind::Owner, row.owner);
                if (owner != nullptr && moment.state.find(Kind::Owner, row.owner) == nullptr) moment.state.put(*owner);
                moment.state.put(row);
            }
            return ++stretches < kMostStretches;
        },
        History::kLateNames);
    return moment;
}

Result<Moment> travel(const Scene& scene, const Jump& jump) {
    const auto& trace = scene.trace;
    if (trace.history.empty()) return nowhere("a snapshot holds one moment; a recording holds them all");
    if (jump.to == Jump::To::When) {
        const auto first = std::max(trace.history.firstTime(), trace.watchedFrom);
        // A trace that begins with the program is empty before its first event.
        if (jump.within.to < first && trace.firstMoment() > 0)
            return nowhere("the history begins at " + scene.when(first));
        return highestWithin(scene, jump.within);
    }
    return numberOf(scene, jump).transform([&](std::uint64_t number) { return momentOf(trace, number); });
}

std::optional<Timeline> closeUp(const Trace& trace, TimeRange range, std::size_t pixels, std::uint64_t mostEvents) {
    const auto& history = trace.history;
    const auto pixel = std::bit_ceil(static_cast<std::uint64_t>(range.span()) / std::max<std::size_t>(pixels, 16));
    std::uint64_t resolution = 0;
    for (const auto& [key, series] : trace.timeline.series) {
        if (key.first == Track::Memory || key.first == Track::References)
            resolution = std::max(resolution, static_cast<std::uint64_t>(series.resolutionAt(range.from)));
    }
    if (history.empty() || resolution <= pixel || (history.first() > 0 && range.from < history.firstTime()))
        return std::nullopt;
    // A little coarseness is not worth a long replay.
    if (resolution <= 4 * pixel) mostEvents /= 16;
    const auto start = range.from / static_cast<Time>(pixel) * static_cast<Time>(pixel);
    const auto from = std::max(history.momentAt(start - 1), trace.firstMoment());
    const auto to = std::max(history.momentAt(range.to), from);
    if (to - from > mostEvents) return std::nullopt;

    auto walker = momentOf(trace, from);
    Timeline timeline(std::max(start, walker.events > 0 ? walker.now : 0), walker.state,
                      static_cast<unsigned>(std::countr_zero(pixel)), trace.timeline.holderNames);
    history.read(from, to, [&](std::uint64_t, Events events) {
        for (const auto& event : events) timeline.note(event, walker.fold(event), walker.state);
        return true;
    });
    for (const auto& [id, open] : walker.state.rows(Kind::Span))
        timeline.spans.push_back({open.since, range.to, open.label});
    return timeline;
}

} // namespace tenure
