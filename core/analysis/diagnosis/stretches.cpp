#include <tenure/analysis/diagnosis/stretches.h>

#include <tenure/events/stack.h>

#include <ranges>

namespace tenure {
namespace {

constexpr std::uint64_t kWindows = 12;
constexpr std::uint64_t kLeastPasses = 8;
constexpr std::uint64_t kMostEventsSearched = 1'000'000;

/// A training loop settles in its first step, and its snapshots are short. A server takes longer to fill.
std::size_t leastSteps(const Scene& scene) {
    return scene.trace.process.origin == Origin::Library ? 40 : 5;
}

/// Evenly spread over all but the first fifth.
std::vector<std::uint64_t> cut(std::uint64_t from, std::uint64_t to) {
    from += (to - from) / 5;
    std::vector<std::uint64_t> moments;
    moments.reserve(kWindows + 1);
    for (std::uint64_t window = 0; window <= kWindows; ++window)
        moments.push_back(from + ((to - from) * window / kWindows));
    return moments;
}

bool isAllocation(const Event& event) {
    return event.op == Op::Put && event.row.kind == Kind::Block && event.row.since == event.time;
}

/// The outermost frame of a module's `forward` with all its callers; and those callers alone. Both are empty outside
/// one.
std::pair<std::string_view, std::string_view> entryOf(std::string_view stack) {
    const auto frames = framesOf(stack);
    for (const auto& frame : std::views::reverse(frames)) {
        if (frame.function != "forward") continue;
        const auto entry = stack.substr(static_cast<std::size_t>(frame.function.data() - stack.data()));
        return {entry, entry.substr(std::min(entry.find('\n'), entry.size()))};
    }
    return {};
}

/// The layers of one forward pass pile up just as a leak does. What tells them apart is that a model's first line is
/// come back to. This counts how often, for the last place from which a model was called.
std::uint64_t countPasses(const Trace& trace, std::uint64_t from, std::uint64_t to) {
    struct Caller {
        std::string_view firstEntry;
        std::uint64_t passes = 0;
    };
    HashMap<Ref, std::pair<std::string_view, std::string_view>> entries;
    std::map<std::string_view, Caller> callers;
    const Caller* latest = nullptr;
    std::string_view previous;
    trace.history.read(std::max(from, to - std::min(to, kMostEventsSearched)), to,
                       [&](std::uint64_t, std::span<const Event> events) {
                           for (const auto& event : events) {
                               if (!isAllocation(event)) continue;
                               const auto [known, isNew] = entries.try_emplace(event.row.stack);
                               if (isNew) known->second = entryOf(trace.texts[event.row.stack]);
                               const auto [entry, callerFrames] = known->second;
                               if (std::exchange(previous, entry) == entry || entry.empty()) continue;
                               auto& caller = callers.try_emplace(callerFrames, Caller{entry}).first->second;
                               latest = &caller;
                               caller.passes += entry == caller.firstEntry ? 1 : 0;
                           }
                           return true;
                       });
    return latest != nullptr ? latest->passes : 0;
}

/// It ends with the last allocation, since a program gives everything back as it ends, leaked or not.
std::optional<Stretch> stretchWithoutSteps(const Scene& scene, std::uint64_t from) {
    const auto& trace = scene.trace;
    const auto [to, end] = lastAllocationOf(scene, from);
    if (to < from + (2 * kWindows)) return std::nullopt;
    Stretch stretch{Stretch::Rhythm::None, cut(from, to)};
    if (trace.process.origin != Origin::Library && countPasses(trace, from, to) >= kLeastPasses)
        stretch.rhythm = Stretch::Rhythm::Passes;
    if (stretch.rhythm == Stretch::Rhythm::Passes) return stretch;
    const auto length = end - trace.history.timeOf(stretch.moments.front());
    if (!trace.process.hasTimes() || length < kSecond) return std::nullopt;
    stretch.isOver = scene.now - end > std::max(length, 3 * kSecond);
    return stretch;
}

} // namespace

std::pair<std::uint64_t, Time> lastAllocationOf(const Scene& scene, std::uint64_t from) {
    std::pair<std::uint64_t, Time> found;
    scene.trace.history.readBackwards(
        from, scene.moment.events,
        [&](std::uint64_t before, std::span<const Event> events) {
            const auto last = std::ranges::find_if(events.rbegin(), events.rend(), isAllocation);
            if (last != events.rend()) found = {before + static_cast<std::uint64_t>(events.rend() - last), last->time};
            return last == events.rend();
        },
        History::only(Kind::Block));
    return found;
}

std::vector<Stretch> stretchesOf(const Scene& scene) {
    const auto& trace = scene.trace;
    std::vector<Stretch> stretches;
    auto rest = trace.firstMoment();
    const auto first = nextMark(trace, rest, Kind::Step);
    const auto last = previousMark(trace, scene.moment.events + 1, Kind::Step);
    if (first && last && *first <= *last) {
        auto moments = cut(*first, *last);
        for (auto& moment : moments) moment = nextMark(trace, moment - 1, Kind::Step).value_or(*last);
        moments.erase(std::ranges::unique(moments).begin(), moments.end());
        if (scene.journal.steps.size() >= leastSteps(scene) && moments.size() >= 4)
            stretches.push_back({Stretch::Rhythm::Steps, moments});
        rest = *last;
    }
    // What follows the last step is only the next one, unless it is much longer.
    const auto steps = std::max<std::uint64_t>(scene.journal.steps.size(), 1);
    const auto tail = stretchWithoutSteps(scene, rest);
    if (tail && (!last || tail->rhythm == Stretch::Rhythm::Passes ||
                 scene.moment.events - rest > 10 * (rest - trace.firstMoment()) / steps))
        stretches.push_back(*tail);
    return stretches;
}

std::string whyTooShort(const Scene& scene) {
    if (scene.trace.history.empty()) return "the snapshot has no history";
    const auto steps = scene.journal.steps.size();
    if (steps > 0)
        return "the run is too short to tell: it has " + formatCount(steps, "step") + ", and " +
               formatCount(leastSteps(scene)) + " are needed";
    return "the run is too short to tell: it has no steps, and allocates for under a second after its warm-up";
}

} // namespace tenure
