#include <tenure/analysis/events_table.h>

namespace tenure {
namespace {

/// A row of this table has the entry's place as its key, and the id of what the event was about as its target.
const RecentEvents::Entry& entryOf(const Scene& scene, const Row& row) {
    return scene.moment.recent.ring.at(row.key);
}

void eachEvent(const Scene& scene, Id, const RowSink& sink) {
    const auto& ring = scene.moment.recent.ring;
    for (std::size_t place = 0; place < ring.size(); ++place) {
        if (ring[place].number != 0) sink({.id = ring[place].number, .target = ring[place].event.row.id, .key = place});
    }
}

Value happeningOf(const Scene& scene, const Row& listed) {
    const auto& entry = entryOf(scene, listed);
    const auto& row = entry.event.row;
    const bool ends = entry.event.op == Op::Drop;
    const auto either = [&](const std::string& noun, const char* began, const char* ended) {
        if (entry.isChange) return noun + (row.has(flag::kClosed) ? " closed" : " changed");
        return noun + " " + (ends ? ended : began);
    };
    switch (row.kind) {
    case Kind::Block:
        if (entry.isChange) return row.has(flag::kFreeing) ? "Free requested" : "Named";
        return ends ? "Freed" : "Allocated";
    case Kind::Segment: return either("Segment", "reserved", "returned");
    case Kind::Kernel: return either("Kernel", "loaded", "unloaded");
    case Kind::Hold:
        return either(
            std::array{"Reference", "Handle", "Environ value", "Stored tensor", "Lease", "Link"}.at(row.variant % 6),
            "taken", "released");
    case Kind::Span: return either("Annotation", "began", "ended");
    case Kind::Step: return "Step " + formatCount(row.amount);
    case Kind::OutOfMemory: return "Out of memory";
    case Kind::Misuse: return "Misuse";
    case Kind::Gap: return formatCount(row.amount, "event") + " lost";
    case Kind::Owner: return either("Owner", "opened", "ended");
    default: return either(std::string(nounOf(row.kind)), "added", "removed");
    }
}

Value subjectOf(const Scene& scene, const Row& listed) {
    const auto& row = entryOf(scene, listed).event.row;
    if (row.kind != Kind::Hold) return scene.text(row.label);
    for (const auto kind : {Kind::Kernel, Kind::Block}) {
        if (const auto* held = scene.state.find(kind, row.target)) return scene.text(held->label);
    }
    return scene.text(row.detail);
}

Value actorOf(const Scene& scene, const Row& listed) {
    const auto& row = entryOf(scene, listed).event.row;
    if (row.kind == Kind::Hold) return scene.text(row.label);
    if (scene.state.find(Kind::Owner, row.owner) != nullptr) return scene.ownerName(row.owner);
    return scene.trace.site(row.stack).name;
}

Value bytesOf(const Scene& scene, const Row& listed) {
    const auto& row = entryOf(scene, listed).event.row;
    return row.kind == Kind::Block || row.kind == Kind::Segment || row.kind == Kind::OutOfMemory ? Value(row.amount)
                                                                                                 : Value();
}

Value timeOf(const Scene& scene, const Row& listed) {
    return scene.trace.process.hasTimes() ? Value(static_cast<std::uint64_t>(entryOf(scene, listed).event.time))
                                          : Value();
}

} // namespace

TableSpec eventsTable() {
    return {TableId::Events,
            "events",
            Kind::None,
            {{"event", "Event", "What happened.", Unit::Text, Look::Plain, happeningOf},
             {"name", "Name", "The name that the program gave the object.", Unit::Text, Look::Muted, subjectOf},
             {"by", "By", "The owner, or the code that allocated it.", Unit::Text, Look::Plain, actorOf},
             {"bytes", "Size", "Bytes requested.", Unit::Bytes, Look::Plain, bytesOf},
             {"time_ns", "Time", "From the program's start.", Unit::Instant, Look::Plain, timeOf},
             {"number", "Number", "Its place in the history.", Unit::Count, Look::Muted,
              [](const Scene&, const Row& row) { return Value(row.id); }}},
            5,
            eachEvent};
}

} // namespace tenure
