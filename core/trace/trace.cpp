#include <tenure/trace/trace.h>

namespace tenure {

void Trace::apply(const Batch& batch) {
    if (batch.introduction) {
        process = *batch.introduction;
        process.name = validUtf8(process.name);
        process.host = validUtf8(process.host);
    }
    for (const auto& text : batch.texts) texts.add(text);
    // A first batch may be a checkpoint of a million blocks, for which growing step by step would double the cost.
    if (events == 0 && !batch.events.empty() && batch.events.front().row.kind == Kind::Gap) {
        const auto opening = std::ranges::upper_bound(batch.events, batch.events.front().time, {}, &Event::time);
        state.reserve(Kind::Block, static_cast<std::size_t>(opening - batch.events.begin()));
    }
    state.inTurn(batch.events, [this](const Event& event) { apply(event); });
    now = batch.now;
    liveness = batch.liveness;
    writtenEvents = std::max(writtenEvents, batch.writtenEvents);
    untrackedRows = batch.untrackedRows;
}

void Trace::apply(const Event& event) {
    if (events == 0 && event.row.kind == Kind::Gap && event.row.amount == 0) {
        watchedFrom = event.time;
        m_opening = 1;
    } else if (events == m_opening && event.time == catchingUpAt) {
        ++m_opening;
    }
    history.append(event, *this);
    timeline.note(event, fold(event), state);
}

void Trace::warn(std::string_view sentence) {
    warnings.push_back(validUtf8(sentence));
}

Trace Trace::snapshotAt(const Moment& moment) const {
    Trace snapshot;
    static_cast<Moment&>(snapshot) = moment;
    snapshot.process = process;
    snapshot.snapshotName = snapshotName;
    snapshot.liveness = &moment == this ? liveness : Liveness::Running;
    snapshot.watchedFrom = std::min(watchedFrom, moment.now);
    snapshot.writtenEvents = &moment == this ? writtenEvents : moment.events;
    snapshot.untrackedRows = untrackedRows;
    snapshot.texts = texts;
    snapshot.timeline = timeline;
    if (&moment != this) snapshot.timeline.endAt(moment.now, moment.state);
    snapshot.warnings = warnings;
    return snapshot;
}

} // namespace tenure
