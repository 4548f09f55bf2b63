#include <tenure/analysis/diagnosis/detectors.h>
#include <tenure/analysis/diagnosis/stretches.h>

#include <format>

namespace tenure {
namespace {

PeakBreakdown breakDown(const Scene& peak) {
    constexpr std::size_t kMostParts = 200;
    const auto& live = peak.state.usage(peak.device).live;
    std::map<std::array<std::string, 3>, Tally> sums;
    Tally listed;
    for (const auto& [holding, tally] : peak.state.holdings()) {
        if (holding.device != peak.device) continue;
        sums[{holding.owner != 0 ? peak.ownerName(holding.owner) : "", std::string(kCategoryNames.at(holding.category)),
              holding.owner != 0 ? peak.trace.site(holding.stack).name : peak.holderName(holding)}] += tally;
        listed += tally;
    }
    if (listed != live) sums[{"", "Other", "untracked"}] = {live.count - listed.count, live.bytes - listed.bytes};
    PeakBreakdown breakdown{peak.device, peak.now, live.bytes};
    auto& parts = breakdown.parts;
    parts.reserve(sums.size());
    for (const auto& [key, tally] : sums) parts.push_back({key[0], key[1], key[2], tally.count, tally.bytes});
    std::ranges::stable_sort(parts, std::greater(), &PeakBreakdown::Part::bytes);
    if (parts.size() <= kMostParts) return breakdown;
    PeakBreakdown::Part rest{.site = formatCount(parts.size() - kMostParts) + " smaller parts"};
    for (const auto& part : std::span(parts).subspan(kMostParts)) {
        rest.tensors += part.tensors;
        rest.bytes += part.bytes;
    }
    parts.resize(kMostParts);
    parts.push_back(rest);
    return breakdown;
}

void breakDownPeaks(const Scene& scene, Diagnosis& diagnosis) {
    const auto& history = scene.trace.history;
    for (const auto* device : scene.devices()) {
        const auto seen = scene.moment.observedOn(device->id);
        if (history.empty() || seen.peakLiveBytes == 0 || seen.peakEvent < history.first() ||
            scene.total(device->id, Metric::PeakLiveBytes) != seen.peakLiveBytes)
            continue;
        const auto peak = momentOf(scene.trace, seen.peakEvent);
        diagnosis.peaks.push_back(breakDown(Scene(scene.trace, peak, device->id)));
    }
}

/// Stores that are destroyed at the end take what was leaked with them, so this looks where the work stopped.
void findLeaksBeforeTeardown(const Scene& scene, std::vector<Finding>& findings) {
    const auto& trace = scene.trace;
    if (!scene.isLatest() || trace.liveness != Liveness::Exited || trace.process.origin != Origin::Library) return;
    const auto number = std::max(previousMark(trace, trace.events + 1, Kind::Step).value_or(0),
                                 lastAllocationOf(scene, trace.firstMoment()).first);
    if (number == 0) return;
    const auto moment = trace.history.seek(number);
    std::vector<Finding> earlier;
    findLeaks(Scene(trace, moment), earlier);
    for (auto& finding : earlier) {
        const auto isSame = [&](const Finding& known) {
            return known.kind == finding.kind && known.culprit == finding.culprit;
        };
        if (std::ranges::none_of(findings, isSame)) findings.push_back(std::move(finding));
    }
}

/// Why finding nothing of a kind would prove nothing.
std::string blindSpot(const Scene& scene, FindingKind kind) {
    using enum FindingKind;
    const auto& trace = scene.trace;
    const bool fromEvents = kind == OutOfMemory || kind == Misuse || kind == CacheThrash;
    if (trace.process.origin != Origin::Library && kind > Growth)
        return kind == CacheThrash ? "PyTorch does not tell of its caches' keys and evictions"
                                   : "only Tenure's library and C API tell of that";
    if (trace.process.isTorchSnapshot() && trace.now == trace.watchedFrom) return "the snapshot has no history";
    if (fromEvents && scene.journal.lostEvents > 0)
        return formatCount(scene.journal.lostEvents, "event") + " could not be followed";
    if (fromEvents && kind != CacheThrash && trace.watchedFrom > 0)
        return "nothing was following the program before " + scene.when(trace.watchedFrom);
    if (!fromEvents && trace.untrackedRows > 0)
        return formatCount(trace.untrackedRows, "object") + " did not fit the feed";
    return {};
}

} // namespace

std::string repeatsOf(const Scene& scene, const Journal::Incident& incident) {
    if (incident.times == 1) return {};
    return std::format(" It happened {} times, last at {}.", formatCount(incident.times), scene.when(incident.until));
}

Diagnosis diagnose(const Scene& scene) {
    if (scene.trace.diagnosis) return *scene.trace.diagnosis;
    Diagnosis diagnosis;
    auto& findings = diagnosis.findings;
    for (const auto& incident : scene.journal.incidents) {
        if (incident.mark.kind == Kind::OutOfMemory) {
            findings.push_back(explainOutOfMemory(scene, incident));
            continue;
        }
        findings.push_back({.kind = FindingKind::Misuse,
                            .summary = std::format("At {}, {}.{}", scene.when(incident.mark.since),
                                                   scene.text(incident.mark.label), repeatsOf(scene, incident)),
                            .culprit = scene.text(incident.ownerName),
                            .object = {incident.mark.owner != 0 ? Kind::Owner : Kind::None, incident.mark.owner},
                            .moment = incident.moment});
    }
    findGrowth(scene, diagnosis);
    findLeaks(scene, findings);
    findLeaksBeforeTeardown(scene, findings);
    studyCaches(scene, diagnosis);
    breakDownPeaks(scene, diagnosis);
    std::ranges::stable_sort(findings, {}, &Finding::kind);

    auto doubts = std::exchange(diagnosis.unanswered, {});
    for (std::size_t number = 0; number < kFindingKeys.size(); ++number) {
        const auto kind = static_cast<FindingKind>(number);
        auto why = blindSpot(scene, kind);
        if (const auto doubt = std::ranges::find(doubts, kind, &Unanswered::kind); why.empty() && doubt != doubts.end())
            why = doubt->why;
        if (!why.empty() && std::ranges::count(findings, kind, &Finding::kind) == 0)
            diagnosis.unanswered.push_back({kind, why});
    }
    return diagnosis;
}

Trace snapshotOf(const Scene& scene) {
    auto snapshot = scene.trace.snapshotAt(scene.moment);
    snapshot.diagnosis = diagnose(scene);
    return snapshot;
}

} // namespace tenure
