#include <tenure/analysis/findings.h>

#include <fmt/core.h>

#include <algorithm>

namespace tenure {
namespace {

std::string repeats(const Journal::Incident& incident) {
    if (incident.times == 1) return {};
    return fmt::format(" It happened {} times, last at {}.", formatCount(incident.times), formatMoment(incident.until));
}

/// Free or outside bytes that could have covered the request count only above 5% of the capacity: every full device has
/// a few.
Finding outOfMemory(const Scene& scene, const Journal::Incident& incident) {
    const auto& mark = incident.mark;
    const auto* device = scene.state.find(Kind::Device, mark.parent);
    Finding finding{.kind = FindingKind::OutOfMemory};
    std::string free;
    if (mark.target != kUnknown && mark.key != kUnknown) {
        const auto freeBytes = mark.target + mark.key;
        const auto capacity =
            device != nullptr && device->amount != 0 ? device->amount : incident.liveBytes + freeBytes;
        const bool fragmented = freeBytes >= mark.amount && freeBytes > capacity / 20;
        const auto outside = capacity - std::min(capacity, incident.liveBytes + freeBytes);
        const bool crowdedOut = !fragmented && freeBytes + outside >= mark.amount && outside > capacity / 20;
        finding.verdict = crowdedOut ? "outside_pool" : "full";
        if (fragmented) finding.verdict = "fragmented";
        free = fmt::format(" and {} free{}", formatBytes(freeBytes), fragmented ? ", but not in one piece" : "");
        if (crowdedOut) free += ", while " + formatBytes(outside) + " were held outside the pool";
    }
    finding.summary = fmt::format("At {}, {} asked {} for {}{}, with {} in use{}.{}", formatMoment(mark.since),
                                  incident.ownerName != 0 ? quote(scene.text(incident.ownerName))
                                  : mark.stack != 0       ? scene.trace.site(mark.stack).name
                                                          : "the program",
                                  format(scene.deviceName(mark.parent), Unit::Text), formatBytes(mark.amount),
                                  mark.label != 0 ? " for " + quote(scene.text(mark.label)) : "",
                                  formatBytes(incident.liveBytes), free, repeats(incident));
    return finding;
}

struct Leak {
    const Row* owner = nullptr; ///< The first of this name.
    HashMap<Id, bool> owners;
    Selection first;
    std::uint64_t references = 0;
    HashMap<Id, bool> kernels;
    std::uint64_t graphs = 0;
    std::uint64_t environs = 0;
    std::uint64_t handles = 0;
    Tally tensors;
};

std::string describe(const Scene& scene, const Leak& leak) {
    std::vector<std::string> parts;
    if (leak.references > 0) {
        const auto* kernel = scene.state.find(Kind::Kernel, leak.kernels.begin()->first);
        const bool named = leak.kernels.size() == 1 && kernel != nullptr;
        parts.push_back(
            formatCount(leak.references, "reference") + " to " +
            (named ? "the kernel " + scene.text(kernel->label) : formatCount(leak.kernels.size(), "kernel")));
    }
    if (leak.tensors.count > 0)
        parts.push_back(
            fmt::format("{} ({})", formatCount(leak.tensors.count, "tensor"), formatBytes(leak.tensors.bytes)));
    if (leak.graphs > 0) parts.push_back(formatCount(leak.graphs, "graph"));
    if (leak.environs > 0) parts.push_back(formatCount(leak.environs, "environ"));
    if (leak.handles > 0) parts.push_back(formatCount(leak.handles, "handle"));
    std::string held;
    for (const auto& part : parts) {
        if (!held.empty()) held += &part == &parts.back() ? " and " : ", ";
        held += part;
    }
    const auto name = quote(scene.text(leak.owner->label));
    const auto closed = formatMoment(static_cast<Time>(leak.owner->key));
    if (leak.owners.size() == 1) return fmt::format("{} was closed at {} and still holds {}.", name, closed, held);
    return fmt::format("{} named {} were closed, the first at {}, and still hold {}.",
                       formatCount(leak.owners.size(), "owner"), name, closed, held);
}

/// One for each name of owner.
void findLeaks(const Scene& scene, std::vector<Finding>& findings) {
    const auto& state = scene.state;
    if (std::ranges::none_of(state.rows(Kind::Owner), [&](const auto& owner) { return scene.isLeaking(owner.first); }))
        return;
    std::map<Ref, Leak> leaks;
    const auto blame = [&](Id ownerId, Selection what) -> Leak& {
        const auto* owner = state.find(Kind::Owner, ownerId);
        auto& leak = leaks[owner->label];
        leak.owners[ownerId] = true;
        if (leak.owner == nullptr || owner->key < leak.owner->key) leak.owner = owner;
        if (leak.first.kind == Kind::None || (leak.first.kind == what.kind && what.id < leak.first.id))
            leak.first = what;
        return leak;
    };
    const auto eachLeaked = [&](const Rows& rows, auto note) {
        for (const auto& [id, row] : rows) {
            if (scene.isLeaking(row.owner)) note(row);
        }
    };
    eachLeaked(state.holds(Role::KernelReference), [&](const Row& hold) {
        auto& leak = blame(hold.owner, {Kind::Kernel, hold.target});
        leak.references += hold.amount;
        leak.kernels[hold.target] = true;
    });
    eachLeaked(state.rows(Kind::Graph), [&](const Row& row) { ++blame(row.owner, {Kind::Graph, row.id}).graphs; });
    eachLeaked(state.rows(Kind::Environ),
               [&](const Row& row) { ++blame(row.owner, {Kind::Environ, row.id}).environs; });
    eachLeaked(state.holds(Role::Handle), [&](const Row& row) { ++blame(row.owner, {Kind::Hold, row.id}).handles; });
    const auto addTensor = [&](Id owner, const Row& block) {
        auto& tensors = blame(owner, {Kind::Block, block.id}).tensors;
        tensors = {tensors.count + 1, tensors.bytes + block.amount};
    };
    eachLeaked(state.holds(Role::Lease), [&](const Row& hold) {
        const auto* block = state.find(Kind::Block, hold.target);
        if (block != nullptr && block->owner != hold.owner) addTensor(hold.owner, *block);
    });
    if (std::ranges::any_of(state.holdings(),
                            [&](const auto& holding) { return scene.isLeaking(holding.first.owner); })) {
        eachLeaked(state.rows(Kind::Block), [&](const Row& block) {
            if (scene.isLeaked(block)) addTensor(block.owner, block);
        });
    }
    std::vector<const Leak*> ordered;
    ordered.reserve(leaks.size());
    for (const auto& [name, leak] : leaks) ordered.push_back(&leak);
    std::ranges::sort(ordered, {}, [](const Leak* leak) { return std::pair(leak->owner->key, leak->owner->id); });
    for (const auto* leak : ordered)
        findings.push_back({FindingKind::LeakedReference, describe(scene, *leak), {}, leak->first});
}

} // namespace

std::string_view keyOf(FindingKind kind) {
    return std::array{"out_of_memory", "leaked_reference", "misuse"}.at(variantOf(kind));
}

std::string_view titleOf(FindingKind kind) {
    return std::array{"Out of memory", "Leaked reference", "Misuse"}.at(variantOf(kind));
}

std::vector<Finding> findProblems(const Scene& scene) {
    std::vector<Finding> findings;
    findLeaks(scene, findings);
    for (const auto& incident : scene.journal.incidents) {
        if (incident.mark.kind == Kind::OutOfMemory) {
            findings.push_back(outOfMemory(scene, incident));
        } else {
            findings.push_back({FindingKind::Misuse, fmt::format("At {}, {}.{}", formatMoment(incident.mark.since),
                                                                 scene.text(incident.mark.label), repeats(incident))});
        }
    }
    std::ranges::stable_sort(findings, {}, &Finding::kind);
    return findings;
}

} // namespace tenure
