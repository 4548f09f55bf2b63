#include "window/situation_text.h"

#include "theme/text.h"

#include <cmath>
#include <format>

namespace tenure::ui {

void explainSituation(const Frame& frame, Banner& banner) {
    using enum Banner::Tone;
    const auto& situation = frame.situation;

    if (frame.view.page == Page::Start) return banner.hide();

    const auto name = printable(frame.process.name);
    if (situation.mode == Situation::Mode::Snapshot) {
        const auto snapshot = std::ranges::find(frame.snapshots, situation.shownSnapshot, &SnapshotInfo::number);
        return banner.say(Information, "Snapshot",
                          qstr(std::format("{} shows {} as it was at {}.", quote(printable(snapshot->name)), name,
                                           formatMoment(snapshot->time))),
                          situation.hasProgram ? "Back to the program" : "");
    }
    const bool paused = situation.mode == Situation::Mode::Paused;
    const auto* what = paused ? "Resume to see its last state." : "This is its last state.";
    if (!situation.moment.empty()) what = "The pages show an earlier moment.";
    const auto at = formatMoment(situation.endedAt);
    if (!situation.interruption.empty())
        return banner.say(Warning, "Link down",
                          shown(situation.interruption) + ". Reconnecting; the program is not affected.");
    if (!situation.failure.empty())
        return banner.say(Error, "Cannot follow", shown(situation.failure) + ". What could be read is shown.");
    if (situation.liveness == Liveness::Died)
        return banner.say(Error, "Died", qstr(std::format("{} was killed or crashed at {}. {}", name, at, what)));
    if (situation.liveness == Liveness::Exited && situation.mode != Situation::Mode::File)
        return banner.say(Information, "Exited", qstr(std::format("{} exited at {}. {}", name, at, what)));
    if (frame.untrackedRows > 0) {
        return banner.say(Warning, qstr(formatCount(frame.untrackedRows) + " untracked"),
                          "The feed is full, so these objects are not listed. The memory totals include them.");
    }
    if (!frame.chart.gaps.empty()) {
        return banner.say(
            Warning, "Events lost",
            "The monitor fell behind in the hatched stretches. It has caught up, and the state shown is exact.");
    }
    banner.hide();
}

void explainWarnings(const Frame& frame, Banner& banner) {
    QStringList sentences;
    for (const auto& warning : frame.warnings) sentences << shown(warning);
    if (sentences.empty()) return banner.hide();
    banner.say(Banner::Tone::Warning, "Warning", sentences.join(' '), "Dismiss");
}

QString statusLine(const Frame& frame) {
    const auto mode = frame.situation.mode;
    if (mode == Situation::Mode::Empty) return "Nothing is open";
    const auto watched =
        formatDuration(frame.watched.span() < kSecond ? frame.watched.span() / kMillisecond * kMillisecond
                                                      : frame.watched.span() / kSecond * kSecond);
    auto text = mode == Situation::Mode::Paused ? "Paused at " + formatMoment(frame.watched.to, 1) + ", still recording"
                                                : watched + " of history";
    if (!frame.process.hasTimes()) text = "This snapshot's events have no times, so they are drawn evenly";
    if (frame.watched.span() == 0) text = "Only one moment is known, so there is no chart";
    if (frame.situation.hasHistory && frame.situation.moment.empty() && frame.view.page < Page::Findings &&
        !frame.chart.plots.empty())
        text = "Click a chart to go to that moment   ·   " + text;
    if (frame.process.isTorchSnapshot()) return qstr(text);
    if (mode == Situation::Mode::Live && frame.situation.eventsPerSecond) {
        text += "   ·   " +
                formatCount(static_cast<std::uint64_t>(std::min(std::ceil(*frame.situation.eventsPerSecond), 1e18))) +
                " events/s";
    }
    return qstr(text + "   ·   " + formatCount(frame.lostEvents) + " lost");
}

} // namespace tenure::ui
