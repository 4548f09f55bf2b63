#include <tenure/analysis/scene.h>

#include <algorithm>

namespace tenure {
namespace {

void sortOldestFirst(RowList& rows) {
    std::ranges::sort(rows, {}, [](const Row* row) { return std::pair(row->since, row->id); });
}

} // namespace

RowList oldestFirst(const Rows& rows) {
    RowList list;
    list.reserve(rows.size());
    for (const auto& [id, row] : rows) list.push_back(&row);
    sortOldestFirst(list);
    return list;
}

Result<Id> findDevice(const Trace& trace, std::string_view name) {
    if (name.empty()) return 0;
    std::string known;
    for (const auto* device : Scene(trace).devices()) {
        const auto key = Scene::keyOf(*device);
        if (key.isCalled(name)) return device->id;
        known += (known.empty() ? "" : ", ") + key.text();
    }
    return fail(ErrorCode::Input,
                "there is no device " + std::string(name) + "; the source has " + (known.empty() ? "none" : known));
}

Scene::Scene(const Trace& whole, const Moment& at, Id onDevice)
    : trace(whole), moment(at), state(at.state), journal(at.journal), now(at.now), device(onDevice) {
    if (state.find(Kind::Device, device) != nullptr) return;
    const auto all = devices();
    const auto busiest = std::ranges::max_element(all, {}, [&](const Row* row) {
        return std::max(trace.state.metric(row->id, Metric::PeakLiveBytes).value_or(0),
                        trace.observedOn(row->id).peakLiveBytes);
    });
    device = busiest != all.end() ? (*busiest)->id : 0;
}

std::string Scene::when(Time time) const {
    if (!trace.process.hasTimes()) return formatEvent(time);
    return formatMoment(time, trace.now < 60 * kSecond ? 3 : 1);
}

std::optional<Time> Scene::sinceOf(const Row& row) const {
    return row.has(flag::kOlder) || !trace.process.hasTimes() ? std::nullopt : std::optional(row.since);
}

std::vector<std::string> Scene::warnings() const {
    auto sentences = trace.warnings;
    for (const auto* note : oldestFirst(trace.state.rows(Kind::Note))) {
        if (note->is(Topic::Warning)) sentences.push_back(text(note->label));
    }
    return sentences;
}

RowList Scene::devices() const {
    auto all = oldestFirst(state.rows(Kind::Device));
    std::ranges::stable_sort(all, {}, [](const Row* row) { return keyOf(*row); });
    return all;
}

DeviceKey Scene::keyOf(const Row& device) {
    return {static_cast<DeviceKind>(device.variant), static_cast<std::uint32_t>(device.key)};
}

Value Scene::deviceName(Id id) const {
    const auto* row = state.find(Kind::Device, id);
    return row != nullptr ? Value(keyOf(*row).text()) : Value();
}

std::optional<std::uint64_t> Scene::reservedBytes(Id id) const {
    if (!total(id, Metric::PeakReservedBytes)) return std::nullopt;
    return state.usage(id).reservedBytes;
}

/// The program's own totals survive lost events, but are only sampled; the events give the very moment.
std::optional<std::uint64_t> Scene::total(Id id, Metric metric) const {
    const auto seen = moment.observedOn(id);
    auto figure = metric == Metric::Allocations ? seen.allocations : seen.peakLiveBytes;
    if (metric == Metric::PeakReservedBytes) figure = seen.peakReservedBytes;
    const auto kept = state.metric(id, metric);
    if (metric == Metric::Allocations && kept && trace.process.isTorchSnapshot()) return kept;
    if (!kept && figure == 0 && !trace.state.metric(id, metric)) return std::nullopt;
    return std::max(kept.value_or(0), figure);
}

std::optional<std::uint64_t> Scene::headroomBytes() const {
    const auto* row = state.find(Kind::Device, device);
    if (row == nullptr || row->amount == 0) return std::nullopt;
    return row->amount - std::min(row->amount, total(device, Metric::PeakLiveBytes).value_or(0) +
                                                   state.metric(device, Metric::OutsideBytes).value_or(0));
}

std::string Scene::holderName(const Holding& holding, bool withLines) const {
    if (holding.owner != 0) return ownerName(holding.owner);
    const auto& site = trace.site(holding.stack);
    if (!site.name.empty()) return withLines ? site.name : site.function;
    if (holding.isOlder) return "allocated before recording began";
    return trace.process.origin == Origin::Library ? ownerName(0) : "no stack recorded";
}

bool Scene::isGone(Id owner) const {
    const auto* row = state.find(Kind::Owner, owner);
    return row != nullptr && row->has(flag::kClosed);
}

std::string Scene::ownerName(Id owner) const {
    const auto* row = state.find(Kind::Owner, owner);
    if (row == nullptr) return owner == 0 ? "no owner" : "unknown owner";
    return (row->label != 0 ? text(row->label) : "unnamed owner") + (isGone(owner) ? " (gone)" : "");
}

bool Scene::isLeaking(Id owner) const {
    const auto* row = state.find(Kind::Owner, owner);
    if (row == nullptr || !row->has(flag::kClosed)) return false;
    constexpr std::size_t kStepsOfGrace = 10;
    const auto& steps = journal.steps;
    if (steps.size() >= kStepsOfGrace && std::cmp_greater(steps[steps.size() - kStepsOfGrace].since, row->key))
        return true;
    return (isLatest() && trace.liveness == Liveness::Exited) ||
           static_cast<std::uint64_t>(now) >= row->key + (kSecond / 2);
}

bool Scene::isLeaked(const Row& block) const {
    if (!isLeaking(block.owner)) return false;
    return std::ranges::none_of(kBlockRoles, [&](Role role) {
        return std::ranges::any_of(state.holdsOnBlock(role, block.id),
                                   [&](const Row* hold) { return !isLeaking(hold->owner); });
    });
}

const RowList& Scene::grouped(const Rows& rows, Id Row::* by, Id key) const {
    static const RowList kNone;
    auto known = std::ranges::find(m_groups, std::pair(&rows, by), [](const auto& entry) { return entry.first; });
    if (known == m_groups.end()) {
        auto groups = std::make_unique<Groups>();
        for (const auto& [id, row] : rows) (*groups)[row.*by].push_back(&row);
        for (auto& [id, group] : *groups) {
            sortOldestFirst(group);
            if (group.front()->kind == Kind::Node) std::ranges::stable_sort(group, {}, &Row::key);
        }
        known = m_groups.emplace(known, std::pair(&rows, by), std::move(groups));
    }
    const auto* group = lookUp(*known->second, key);
    return group != nullptr ? *group : kNone;
}

const RowList& Scene::referencesTo(Id kernel) const {
    return grouped(state.holds(Role::KernelReference), &Row::target, kernel);
}

const RowList& Scene::holdsIn(Role role, Id container) const {
    return grouped(state.holds(role), &Row::parent, container);
}

std::vector<Row> Scene::holdersOf(Id kernel) const {
    std::vector<Row> holders;
    HashMap<std::pair<Ref, bool>, std::size_t> places;
    for (const auto* hold : referencesTo(kernel)) {
        const auto [place, isNew] = places.try_emplace({hold->label, isGone(hold->owner)}, holders.size());
        if (isNew) holders.push_back(*hold);
        if (!isNew) holders[place->second].amount += hold->amount;
    }
    std::ranges::stable_partition(holders, [&](const Row& hold) { return isGone(hold.owner); });
    return holders;
}

const RowList& Scene::nodesOf(Id graph) const {
    return grouped(state.rows(Kind::Node), &Row::parent, graph);
}

const Row* Scene::storedBlock(std::uint64_t key) const {
    const Row* found = nullptr;
    for (const auto* hold : state.storedUnder(key)) {
        const auto* block = state.find(Kind::Block, hold->target);
        if (block != nullptr && (found == nullptr || state.deviceOf(*block) == device)) found = block;
    }
    return found;
}

std::uint64_t Scene::references() const {
    std::uint64_t sum = 0;
    for (const auto& [id, hold] : state.holds(Role::KernelReference)) sum += hold.amount;
    return sum;
}

Id Scene::residentHost() const {
    for (const auto& [id, row] : trace.state.rows(Kind::Device)) {
        if (trace.state.metric(id, Metric::ResidentBytes)) return id;
    }
    return 0;
}

std::optional<std::uint64_t> Scene::hits(Id cache) const {
    const auto lookups = state.metric(cache, Metric::Lookups);
    const auto misses = state.metric(cache, Metric::Misses);
    if (!lookups || !misses) return std::nullopt;
    return *lookups - std::min(*lookups, *misses);
}

Id Scene::mainCache() const {
    const auto caches = oldestFirst(state.rows(Kind::Cache));
    const auto best = std::ranges::max_element(caches, {}, [&](const Row* cache) {
        return std::tuple(cache->amount != 0, !cache->has(flag::kClosed), journal.missedKeys.contains(cache->id),
                          state.metric(cache->id, Metric::Lookups));
    });
    return best != caches.end() ? (*best)->id : 0;
}

} // namespace tenure
