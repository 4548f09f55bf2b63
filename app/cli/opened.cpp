#include "opened.h"

#include "terminal_progress.h"

#include <tenure/analysis/travel.h>

#include <charconv>

namespace tenure::cli {
namespace {

Result<Jump> jumpTo(const std::string& at, const Scene& scene) {
    if (at == "peak") return Jump{Jump::To::Peak};
    if (at == "oom") return Jump{Jump::To::OutOfMemory};
    double seconds = 0;
    const auto [end, error] = std::from_chars(at.data(), at.data() + at.size(), seconds);
    if (error != std::errc() || (*end != '\0' && std::string_view(end) != "s") || !(seconds >= 0))
        return fail(ErrorCode::Input, "it should be end, peak, oom or a number of seconds");
    if (!scene.trace.process.hasTimes()) return fail(ErrorCode::Input, "this snapshot's events have no times");
    if (seconds * kSecond > static_cast<double>(scene.now))
        return fail(ErrorCode::Input, "the source ends after " + formatDuration(scene.now));
    const auto time = static_cast<Time>(std::llround(seconds * kSecond));
    return Jump{Jump::To::When, {time, time}};
}

} // namespace

std::vector<Scene> Opened::scenes() const {
    std::vector<Scene> all;
    all.reserve(traces.size());
    for (const auto& each : traces) all.push_back(each == trace ? scene() : Scene(*each));
    return all;
}

Result<Opened> Opened::from(const SourceOptions& options) {
    TerminalProgress progress("Opening");
    return openSource(options.source, progress).and_then([&](Source source) {
        return from(std::move(source), options);
    });
}

Result<Opened> Opened::from(Source source, const SourceOptions& options) {
    TENURE_TRY(number, source.findProcess(options.process));
    Opened opened{source.traces.at(number), {source.traces.at(number)}};
    TENURE_TRY(device, findDevice(*opened.trace, options.device));
    opened.device = device;
    const bool hasPeak = !opened.trace->history.empty() && highestPeakOf(*opened.trace) > 0;
    const auto at = options.at.empty() && options.prefersPeak && hasPeak ? "peak" : options.at;
    if (!at.empty() && at != "end") {
        const auto scene = opened.scene();
        auto moment = jumpTo(at, scene).and_then([&](const Jump& jump) { return travel(scene, jump); });
        if (!moment) return fail(ErrorCode::Input, "cannot go to --at " + at + ": " + moment.error().message);
        opened.moment = std::move(*moment);
        if (const auto& failure = opened.moment->recent.last().event.row;
            failure.kind == Kind::OutOfMemory && device == 0)
            opened.device = failure.parent;
    }
    for (const auto& [other, trace] : source.traces) {
        if (other != number && options.process.empty() && !opened.moment) opened.traces.push_back(trace);
    }
    std::ranges::stable_sort(std::span(opened.traces).subspan(1), std::greater(),
                             [](const auto& trace) { return highestPeakOf(*trace); });
    return opened;
}

} // namespace tenure::cli
