#include <tenure/trace/moment.h>

namespace tenure {

Observed Moment::observedOn(Id device) const {
    const auto* found = lookUp(observed, device);
    return found != nullptr ? *found : Observed{device};
}

void Moment::listChanges(bool wanted) {
    m_changesFrom = wanted ? std::optional(events) : std::nullopt;
    m_changes.clear();
    if (!wanted) m_changes.shrink_to_fit();
}

std::optional<std::span<const BlockChange>> Moment::changesSince(std::optional<std::uint64_t> moment) const {
    if (moment == events) return std::span<const BlockChange>();
    if (moment && moment == m_changesFrom) return m_changes;
    return std::nullopt;
}

void Moment::noteChange(Time time, const Row& before, const Row& after) {
    constexpr std::size_t kMostChanges = 1 << 17;
    if (m_changes.size() == kMostChanges) return listChanges(false);
    const auto* owner = after.id == 0 ? state.find(Kind::Owner, before.owner) : nullptr;
    m_changes.push_back(
        {before, after, time, state.deviceOf(after.id != 0 ? after : before), owner != nullptr ? owner->label : 0});
}

Row Moment::fold(const Event& event) {
    static constexpr Row kNoRow;
    const auto& row = event.row;
    const bool catchingUp = event.time == catchingUpAt;
    const auto remember = [&](const Row& shown, bool isChange) {
        if (catchingUp || row.kind == Kind::Counter || row.kind == Kind::Lookup) return;
        auto& entry = recent.ring[recent.next++ % recent.ring.size()];
        entry.number = events;
        entry.event.time = event.time;
        entry.event.op = event.op;
        entry.event.row = shown;
        entry.isChange = isChange;
    };
    ++events;
    if (catchingUp) {
        for (auto& [device, seen] : observed) seen.peakEvent += seen.peakEvent + 1 == events ? 1 : 0;
    }

    if (event.op == Op::Mark) {
        if (row.kind == Kind::Gap) catchingUpAt = event.time;
        if (row.kind == Kind::Gap && row.amount == 0 && events == 1) return {};
        journal.noteMark(events, event.time, row, state);
        remember(row, false);
        return {};
    }

    const Row& after = event.op == Op::Put ? row : kNoRow;
    const Row before = event.op == Op::Put ? state.put(row) : state.drop(row.kind, row.id);
    if (before.id == after.id && before == after) return before;
    remember(event.op == Op::Put ? row : before, event.op == Op::Put && before.id != 0);
    if (m_changesFrom && row.kind == Kind::Block) noteChange(event.time, before, after);
    if (after.kind == Kind::Block || after.kind == Kind::Segment) {
        const auto device = state.deviceOf(row);
        const auto& usage = state.usage(device);
        auto& seen = observed.try_emplace(device, Observed{device}).first->second;
        if (usage.live.bytes > seen.peakLiveBytes) {
            seen.peakLiveBytes = usage.live.bytes;
            seen.peakEvent = events;
        }
        seen.peakReservedBytes = std::max(seen.peakReservedBytes, usage.reservedBytes);
        if (after.kind == Kind::Block && before.id == 0 && !catchingUp) ++seen.allocations;
    } else if (row.kind != Kind::Block) {
        journal.note(event.time, before, after, state);
    }
    return before;
}

} // namespace tenure
