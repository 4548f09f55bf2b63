#include <tenure/analysis/diagnosis/detectors.h>
#include <tenure/analysis/diagnosis/stretches.h>

#include <format>
#include <numeric>
#include <ranges>

namespace tenure {
namespace {

/// Blocks of one device and category that share a holder, or a call site.
struct Group {
    Id device = 0;
    std::size_t category = 0;
    bool isBySite = false;
    std::string name;

    auto operator<=>(const Group&) const = default;
};

/// What was held at one of a stretch's moments.
struct Level {
    Time time = 0;
    std::uint64_t step = 0;
    std::map<Group, Tally> groups;
    std::optional<std::uint64_t> residentBytes;
};

struct Grower {
    Group group;
    double bytes = 0; ///< Gained within the stretch, as are the blocks.
    double blocks = 0;
    Tally held;
    /// The bytes still held at the end, by the window in which they were allocated; first those from before the
    /// stretch.
    std::array<std::uint64_t, 16> survivors{};
    const Row* oldest = nullptr; ///< Of those from within it.
    std::uint64_t earlyBytesBefore =
        0; ///< Allocated up to the end of the first third, and held one window before the end.

    [[nodiscard]] double survivorsOf(std::size_t from, std::size_t to) const {
        return std::accumulate(survivors.begin() + from, survivors.begin() + to, 0.0);
    }
};

std::array<Group, 2> groupsOf(const Scene& scene, const Holding& holding) {
    return {
        Group{holding.device, holding.category, false, scene.holderName(holding)},
        Group{holding.device, holding.category, true, holding.owner != 0 ? scene.trace.site(holding.stack).name : ""}};
}

class GrowthSearch {
public:
    GrowthSearch(const Scene& scene, const Stretch& stretch)
        : m_stretch(stretch), m_last(stretch.moments.size() - 1),
          m_end(scene.trace.history.seek(stretch.moments.back())), m_scene(scene.trace, m_end), m_levels(m_last + 1) {}

    void run(std::vector<Finding>& findings) {
        std::map<Id, std::vector<Grower>> byDevice;
        for (const auto& grower : apartFromCaches(growers())) byDevice[grower.group.device].push_back(grower);
        for (auto& [device, found] : byDevice) {
            // Owners with names of their own, such as numbered requests, show only by the site that they share.
            if (std::ranges::any_of(found, [](const Grower& each) { return !each.group.isBySite; }))
                std::erase_if(found, [](const Grower& each) { return each.group.isBySite; });
            std::ranges::stable_sort(found, std::greater(), &Grower::bytes);
            findings.push_back(explain(found));
        }
        if (byDevice.empty() && growsOutsideTensors()) findings.push_back(explainOutside());
    }

private:
    const Level& level(std::size_t index) {
        if (m_levels[index]) return *m_levels[index];
        const auto earlier = index == m_last ? Moment() : m_scene.trace.history.seek(m_stretch.moments[index]);
        const Scene then(m_scene.trace, index == m_last ? m_end : earlier);
        Level found{then.now,
                    then.journal.steps.empty() ? 0 : then.journal.steps.back().amount,
                    {},
                    then.state.metric(then.residentHost(), Metric::ResidentBytes)};
        for (const auto& [holding, tally] : then.state.holdings()) {
            for (const auto& group : groupsOf(then, holding)) {
                if (!group.name.empty()) found.groups[group] += tally;
            }
        }
        return m_levels[index].emplace(std::move(found));
    }

    Tally tallyAt(std::size_t index, const Group& group) {
        const auto* tally = lookUp(level(index).groups, group);
        return tally != nullptr ? *tally : Tally();
    }

    /// How much work the program has done, by the steadiest measure that it has.
    double progressAt(std::size_t index) {
        if (m_stretch.rhythm == Stretch::Rhythm::None) return static_cast<double>(level(index).time);
        return static_cast<double>(hasCountedSteps() ? level(index).step : m_stretch.moments[index]);
    }

    /// A program may number its steps anew in each epoch.
    bool hasCountedSteps() {
        return m_stretch.rhythm == Stretch::Rhythm::Steps && level(0).step < level(m_last / 3).step &&
               level(m_last / 3).step < level(2 * m_last / 3).step && level(2 * m_last / 3).step < level(m_last).step;
    }

    /// It rises in each third, and has not slowed as a cache does that is nearly full.
    template <typename ValueAt> bool keepsRising(ValueAt valueAt) {
        const std::array<std::size_t, 4> cuts{0, m_last / 3, 2 * m_last / 3, m_last};
        const auto rateIn = [&](std::size_t third) {
            return (static_cast<double>(valueAt(cuts.at(third + 1))) - static_cast<double>(valueAt(cuts.at(third)))) /
                   std::max(progressAt(cuts.at(third + 1)) - progressAt(cuts.at(third)), 1.0);
        };
        return valueAt(m_last) > valueAt(0) && rateIn(2) > 0 && rateIn(1) > 0 && rateIn(0) > 0 &&
               rateIn(2) >= 0.4 * rateIn(0);
    }

    template <typename ValueAt> std::size_t windowsThatRise(ValueAt valueAt) {
        std::size_t count = 0;
        for (std::size_t window = 0; window < m_last; ++window) count += valueAt(window + 1) > valueAt(window) ? 1 : 0;
        return count;
    }

    /// Without a rhythm, a model that is loading, or one pass through its layers, would look like a leak.
    [[nodiscard]] bool canJudge(const Group& group) const {
        const auto category = static_cast<Category>(group.category);
        const bool byLayer =
            category == Category::Optimizer || category == Category::Gradients || category == Category::Activations;
        return m_stretch.rhythm != Stretch::Rhythm::None ||
               (category != Category::Weights && (!byLayer || m_scene.trace.process.origin == Origin::Library));
    }

    /// Gives each of a moment's blocks to the growers that it belongs to.
    template <typename Use> void eachBlock(const Moment& moment, std::map<Group, Grower>& growers, Use use) {
        const Scene then(m_scene.trace, moment);
        HashMap<Holding, std::array<Grower*, 2>> growersOf;
        for (const auto& [holding, tally] : moment.state.holdings()) {
            const auto groups = groupsOf(then, holding);
            growersOf[holding] = {lookUp(growers, groups[0]), lookUp(growers, groups[1])};
        }
        for (const auto& [id, block] : moment.state.rows(Kind::Block)) {
            for (auto* grower : growersOf[Holding::of(moment.state.deviceOf(block), block)]) {
                if (grower != nullptr) use(*grower, block);
            }
        }
    }

    std::vector<Grower> growers() {
        std::map<Group, Grower> risen;
        for (const auto& [group, held] : level(m_last).groups) {
            const auto first = tallyAt(0, group);
            if (canJudge(group) && held.bytes > first.bytes)
                risen[group] = {group, static_cast<double>(held.bytes - first.bytes),
                                static_cast<double>(held.count) - static_cast<double>(first.count), held};
        }
        if (risen.empty()) return {};

        std::vector<Time> times;
        times.reserve(m_last);
        for (const auto moment : std::span(m_stretch.moments).first(m_last))
            times.push_back(m_scene.trace.history.timeOf(moment));
        eachBlock(m_end, risen, [&](Grower& grower, const Row& block) {
            const auto window = static_cast<std::size_t>(std::ranges::lower_bound(times, block.since) - times.begin());
            grower.survivors.at(window) += block.amount;
            if (window > 0 && (grower.oldest == nullptr || block.id < grower.oldest->id)) grower.oldest = &block;
        });

        std::vector<Grower> found;
        std::erase_if(risen, [&](const auto& entry) {
            if (accumulates(entry.second)) return false;
            if (swells(entry.second)) found.push_back(entry.second);
            return true;
        });
        if (risen.empty()) return found;
        // A queue that has reached its length gives up its oldest blocks, and a leak never does.
        eachBlock(m_scene.trace.history.seek(m_stretch.moments[m_last - 1]), risen,
                  [&](Grower& grower, const Row& block) {
                      if (block.since <= times.at(m_last / 3)) grower.earlyBytesBefore += block.amount;
                  });
        for (const auto& [group, grower] : risen) {
            if (grower.survivorsOf(0, (m_last / 3) + 1) >= 0.95 * static_cast<double>(grower.earlyBytesBefore) ||
                swells(grower))
                found.push_back(grower);
        }
        return found;
    }

    std::vector<Grower> apartFromCaches(std::vector<Grower> found) const {
        if (found.empty()) return found;
        auto first = m_last - 1;
        while (first > 0 && m_end.events - m_stretch.moments[first - 1] <= kMostEventsForLookups) --first;
        const auto intakes = intakeOfFillingCaches(m_scene, m_stretch.moments[first]);
        const auto keptBy = [&](const Grower& grower) { return grower.survivorsOf(first + 1, m_last + 1); };
        std::map<bool, std::vector<double>> kept; // A block counts under its holder, and again under its site.
        for (const auto& grower : found) kept[grower.group.isBySite].push_back(keptBy(grower));
        std::erase_if(found, [&](const Grower& grower) {
            return isIntake(keptBy(grower), kept[grower.group.isBySite], intakes);
        });
        return found;
    }

    /// It goes by the blocks that have survived, since those in passing use only blur the totals.
    bool accumulates(const Grower& grower) {
        const auto third = m_last / 3;
        const auto twoThirds = 2 * m_last / 3;
        const auto windowsUpTo = [&](std::size_t end) {
            return static_cast<std::size_t>(
                std::ranges::count_if(std::span(grower.survivors).subspan(1, end), std::identity()));
        };
        const auto rateIn = [&](std::size_t from, std::size_t to) {
            return grower.survivorsOf(from + 1, to + 1) / std::max(progressAt(to) - progressAt(from), 1.0);
        };
        return windowsUpTo(third) >= std::min<std::size_t>(third, 2) &&
               windowsUpTo(twoThirds) >= std::min<std::size_t>(twoThirds, 5) &&
               2 * grower.bytes >= grower.survivorsOf(1, twoThirds + 1) &&
               rateIn(twoThirds, m_last) >= 0.4 * rateIn(0, third) &&
               grower.survivors.at(m_last) + grower.survivors.at(m_last - 1) > 0;
    }

    /// As when one block is replaced by a larger one in every step.
    bool swells(const Grower& grower) {
        const auto bytesAt = [&](std::size_t index) { return tallyAt(index, grower.group).bytes; };
        return m_stretch.rhythm == Stretch::Rhythm::Steps && m_last >= 8 && grower.oldest != nullptr &&
               keepsRising(bytesAt) && windowsThatRise(bytesAt) == m_last &&
               static_cast<double>(bytesAt(m_last) - bytesAt(m_last - 1)) >=
                   grower.bytes / static_cast<double>(m_last) / 4;
    }

    /// The C library's heap drifts, so this asks for more than of tensors.
    bool growsOutsideTensors() {
        const auto bytesAt = [&](std::size_t index) { return level(index).residentBytes.value_or(0); };
        return m_stretch.rhythm != Stretch::Rhythm::None && m_last >= 8 && bytesAt(0) > 0 &&
               bytesAt(m_last) >= bytesAt(0) + (1 << 20) && keepsRising(bytesAt) &&
               windowsThatRise(bytesAt) >= m_last - 1;
    }

    [[nodiscard]] double seconds() {
        return std::max(static_cast<double>(level(m_last).time - level(0).time) / kSecond, 1e-9);
    }

    /// "12 KiB a step".
    std::string rateOf(double gain, bool isBytes) {
        const bool inSteps = hasCountedSteps();
        const bool inEvents = !inSteps && !m_scene.trace.process.hasTimes();
        auto rate = gain / (inSteps ? static_cast<double>(level(m_last).step - level(0).step) : seconds());
        if (inEvents) rate /= 1000;
        const auto* unit = inEvents ? " in 1,000 events" : " a second";
        const auto whole = static_cast<std::uint64_t>(std::clamp(std::round(rate), 1.0, 1e18));
        return (isBytes ? formatBytes(whole) : std::format("{:.{}f} tensors", rate, rate < 10 ? 2 : 0)) +
               (inSteps ? " a step" : unit);
    }

    std::string untilFull(Id device, double gainedBytes) {
        const auto* row = m_end.state.find(Kind::Device, device);
        if (row == nullptr || row->amount == 0) return {};
        const auto taken =
            m_end.observedOn(device).peakLiveBytes + m_end.state.metric(device, Metric::OutsideBytes).value_or(0);
        const auto left = static_cast<double>(row->amount - std::min(row->amount, taken)) / gainedBytes * seconds();
        return std::format(", which fills {} in {}", Scene::keyOf(*row).text(),
                           left > 1e8 ? "years" : formatDuration(static_cast<Time>(left * kSecond)));
    }

    Finding explain(const std::vector<Grower>& found) {
        const auto& largest = found.front();
        Finding finding{.kind = FindingKind::Growth,
                        .culprit = largest.group.name,
                        .object = {Kind::Block, largest.oldest->id},
                        .device = largest.group.device,
                        .moment = m_end.events,
                        .filter = largest.group.name};
        double bytes = 0;
        for (const auto& grower : found) {
            bytes += grower.bytes;
            if (finding.evidence.size() == 8) continue;
            finding.evidence.push_back(
                {"What grows", grower.group.name + " · " + std::string(kCategoryNames.at(grower.group.category)),
                 rateOf(grower.bytes, true) + (grower.blocks > 0 ? ", " + rateOf(grower.blocks, false) : "")});
        }
        const auto& site = m_scene.trace.site(largest.oldest->stack);
        for (const auto frame : std::span(site.frames).first(std::min<std::size_t>(site.frames.size(), 8)))
            finding.evidence.push_back({"Allocated at", std::string(frame), {}});
        finding.evidence.push_back(
            {"Judged", "from " + m_scene.when(level(0).time) + " to " + m_scene.when(m_end.now), {}});

        constexpr std::array<const char*, kCategories> kKinds{"",          "weight ",     "optimizer ", "KV cache ",
                                                              "gradient ", "activation ", "input ",     "result "};
        const bool isOwner = largest.oldest->owner != 0 && !largest.group.isBySite;
        const auto category = static_cast<Category>(largest.group.category);
        auto subject =
            isOwner ? "The " + std::string(kKinds.at(largest.group.category)) + "memory of " + quote(largest.group.name)
                    : "Memory from " + largest.group.name + callerOf(*largest.oldest, largest.group.name);
        if (found.size() > 1)
            subject +=
                (subject.ends_with(',') ? " with " : ", with ") + formatCount(found.size() - 1, "other place") + ",";
        Tally held;
        for (const auto& grower : found) held += grower.held;
        finding.summary =
            std::format("{} grows by {} and has reached {} in {}{}.", subject, rateOf(bytes, true),
                        formatBytes(held.bytes), formatCount(held.count, "tensor"), untilFull(finding.device, bytes));
        if (category == Category::Activations && m_scene.trace.process.origin != Origin::Library)
            finding.advice = "Something keeps each result, and with it any autograd graph. Keep loss.item() or "
                             ".detach().cpu(), and evaluate under torch.no_grad().";
        return finding;
    }

    /// The line that called the model, since that is where a loop keeps what it returns.
    [[nodiscard]] std::string callerOf(const Row& block, const std::string& name) const {
        std::string_view caller;
        for (const auto frame : std::views::reverse(m_scene.trace.site(block.stack).frames)) {
            if (frame.starts_with("forward ("))
                return name.contains(caller) ? "" : ", called by " + std::string(caller) + ",";
            caller = frame;
        }
        return {};
    }

    Finding explainOutside() {
        const auto first = *level(0).residentBytes;
        const auto last = *level(m_last).residentBytes;
        return {.kind = FindingKind::Growth,
                .summary = std::format("The process grows outside tensors by {}, and has reached {} there.",
                                       rateOf(static_cast<double>(last - first), true), formatBytes(last)),
                .culprit = "outside tensors",
                .evidence = {{"Resident outside tensors", "at " + m_scene.when(level(0).time), formatBytes(first)},
                             {"Resident outside tensors", "at " + m_scene.when(m_end.now), formatBytes(last)}},
                .advice = "A sum such as total += loss keeps every step's autograd graph; add loss.item() instead. "
                          "Otherwise look for a list or cache that grows.",
                .device = m_scene.residentHost(),
                .moment = m_end.events};
    }

    const Stretch& m_stretch;
    std::size_t m_last;
    Moment m_end;
    Scene m_scene;
    std::vector<std::optional<Level>> m_levels;
};

} // namespace

void findGrowth(const Scene& scene, Diagnosis& diagnosis) {
    const auto stretches = stretchesOf(scene);
    for (const auto& stretch : stretches) {
        if (!stretch.isOver) GrowthSearch(scene, stretch).run(diagnosis.findings);
    }
    if (stretches.empty()) diagnosis.unanswered.push_back({FindingKind::Growth, whyTooShort(scene)});
}

} // namespace tenure
