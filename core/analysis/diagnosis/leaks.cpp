#include <tenure/analysis/diagnosis/detectors.h>

#include <algorithm>
#include <format>

namespace tenure {
namespace {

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
    std::map<std::string, std::uint64_t> sites;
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
            std::format("{} ({})", formatCount(leak.tensors.count, "tensor"), formatBytes(leak.tensors.bytes)));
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
    if (leak.owners.size() == 1) return std::format("{} was closed at {} and still holds {}.", name, closed, held);
    return std::format("{} named {} were closed, the first at {}, and still hold {}.",
                       formatCount(leak.owners.size(), "owner"), name, closed, held);
}

} // namespace

void findLeaks(const Scene& scene, std::vector<Finding>& findings) {
    const auto& state = scene.state;
    if (std::ranges::none_of(state.rows(Kind::Owner), [&](const auto& owner) { return scene.isLeaking(owner.first); }))
        return;
    std::map<Ref, Leak> leaks;
    const auto blame = [&](Id ownerId, Selection what, Ref stack) -> Leak& {
        const auto* owner = state.find(Kind::Owner, ownerId);
        auto& leak = leaks[owner->label];
        leak.owners[ownerId] = true;
        if (const auto& site = scene.trace.site(stack).name; !site.empty()) ++leak.sites[site];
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
        auto& leak = blame(hold.owner, {Kind::Kernel, hold.target}, hold.stack);
        leak.references += hold.amount;
        leak.kernels[hold.target] = true;
    });
    eachLeaked(state.rows(Kind::Graph),
               [&](const Row& row) { ++blame(row.owner, {Kind::Graph, row.id}, row.stack).graphs; });
    eachLeaked(state.rows(Kind::Environ),
               [&](const Row& row) { ++blame(row.owner, {Kind::Environ, row.id}, row.stack).environs; });
    eachLeaked(state.holds(Role::Handle),
               [&](const Row& row) { ++blame(row.owner, {Kind::Hold, row.id}, row.stack).handles; });
    const auto addTensor = [&](Id owner, const Row& block) {
        auto& tensors = blame(owner, {Kind::Block, block.id}, block.stack).tensors;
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
    for (const auto* leak : ordered) {
        auto& finding = findings.emplace_back(Finding{.kind = FindingKind::LeakedReference,
                                                      .summary = describe(scene, *leak),
                                                      .culprit = scene.text(leak->owner->label),
                                                      .object = leak->first,
                                                      .moment = scene.moment.events});
        for (const auto& [site, count] : leak->sites) {
            if (finding.evidence.size() < 8) finding.evidence.push_back({"Taken at", site, formatCount(count, "time")});
        }
    }
}

} // namespace tenure
