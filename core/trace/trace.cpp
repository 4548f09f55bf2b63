#include <tenure/trace/trace.h>

namespace tenure {

void Trace::apply(const Batch& batch) {
    for (const auto& text : batch.texts) texts.add(text);
    // A first batch may be a checkpoint of a million blocks, for which growing step by step would double the cost.
    if (!m_hasEvents && !batch.events.empty() && batch.events.front().row.kind == Kind::Gap)
        state.reserve(Kind::Block, batch.events.size());
    for (const auto& event : batch.events) apply(event);
    now = batch.now;
    liveness = batch.liveness;
    writtenEvents = batch.writtenEvents;
    untrackedRows = batch.untrackedRows;
}

void Trace::apply(const Event& event) {
    static constexpr Row kNoRow;
    const bool first = !std::exchange(m_hasEvents, true);
    if (event.op == Op::Mark) {
        if (first && event.row.kind == Kind::Gap && event.row.amount == 0) {
            watchedFrom = event.time;
        } else {
            journal.noteMark(event.time, event.row, state);
        }
        return;
    }
    const Row& after = event.op == Op::Put ? event.row : kNoRow;
    const Row before = event.op == Op::Put ? state.put(event.row) : state.drop(event.row.kind, event.row.id);
    if (before.id == after.id && before == after) return;
    timeline.note(event.time, before, after, state);
    if (event.row.kind != Kind::Block) journal.note(event.time, before, after, state);
}

} // namespace tenure
