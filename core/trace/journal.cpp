#include <tenure/trace/journal.h>

#include <algorithm>

namespace tenure {
namespace {

template <typename List, typename Item> void pushBounded(List& list, const Item& item, std::size_t most) {
    if (list.size() >= most) list.erase(list.begin());
    list.push_back(item);
}

void noteLookup(const Row& mark, decltype(Journal::missedKeys)& missedKeys) {
    constexpr std::size_t kMostKeys = 8192;
    if (mark.is(Outcome::Hit)) return;
    auto& keys = missedKeys[mark.parent];
    if (keys.size() >= kMostKeys) {
        std::vector<std::tuple<std::uint64_t, std::uint64_t, std::uint64_t>> ranked;
        ranked.reserve(keys.size());
        for (const auto& [hash, key] : keys) ranked.emplace_back(key.misses, key.buildNanoseconds, hash);
        const auto cheap = std::span(ranked).first(ranked.size() / 2);
        std::ranges::nth_element(ranked, ranked.begin() + std::ssize(cheap));
        for (const auto& key : cheap) keys.erase(std::get<2>(key));
    }
    auto& key = keys[mark.key];
    if (mark.label != 0) key.text = mark.label;
    if (mark.is(Outcome::Miss)) ++key.misses;
    if (mark.is(Outcome::Eviction)) ++key.evictions;
    if (mark.is(Outcome::Insert)) key.buildNanoseconds += mark.amount;
}

} // namespace

void Journal::note(Time time, const Row& before, const Row& after, const State& state) {
    const bool dropped = after.id == 0;
    const Row& row = dropped ? before : after;
    if (row.kind == Kind::Kernel && dropped) {
        ++unloadedKernels;
        referenceChanges.erase(row.id);
    } else if (row.kind == Kind::Cache && dropped) {
        missedKeys.erase(row.id);
    } else if (row.kind == Kind::Hold && row.is(Role::KernelReference) &&
               state.find(Kind::Kernel, row.target) != nullptr) {
        const auto total = state.references(row.target);
        // A hold that is new to the monitor knows when it was first taken, which may be before the monitor attached.
        const ReferenceChange change{before.id == 0 ? row.since : time, row.label, total + before.amount - after.amount,
                                     total};
        auto& changes = referenceChanges[row.target];
        auto* last = changes.empty() ? nullptr : &changes.back();
        // A model takes its references one node at a time. That reads better as one change.
        if (last != nullptr && last->holder == change.holder && change.time - last->time < kSecond / 4 &&
            (last->after > last->before) == (change.after > change.before)) {
            last->after = change.after;
        } else {
            pushBounded(changes, change, 24);
        }
    }
}

void Journal::noteMark(std::uint64_t moment, Time time, const Row& mark, const State& state) {
    if (mark.kind == Kind::Lookup) return noteLookup(mark, missedKeys);
    if (mark.kind == Kind::Step) return pushBounded(steps, mark, 64);
    if (mark.kind == Kind::Gap) {
        lostEvents += mark.amount;
        return pushBounded(gaps, Incident{.mark = mark, .until = time}, 1024);
    }
    const auto* owner = state.find(Kind::Owner, mark.owner);
    const Incident incident{mark, time,  owner != nullptr ? owner->label : 0, state.usage(mark.parent).live.bytes,
                            1,    moment};
    const auto first = std::ranges::find_if(incidents, [&](const Incident& known) {
        return known.mark.kind == mark.kind && known.mark.parent == mark.parent && known.mark.label == mark.label &&
               known.mark.stack == mark.stack && known.ownerName == incident.ownerName;
    });
    if (first == incidents.end()) return pushBounded(incidents, incident, 64);
    ++first->times;
    first->until = time;
}

Time Journal::stepPeriod() const {
    return steps.size() < 2 ? 0 : std::max<Time>(steps.back().since - steps.front().since, 0) / (std::ssize(steps) - 1);
}

} // namespace tenure
