#pragma once

#include <tenure/trace/trace.h>

namespace tenure::test {

/// Writes a trace by hand. It begins with one device and one pool.
class TraceBuilder {
public:
    explicit TraceBuilder(std::uint64_t capacityBytes = 1 << 30) {
        trace.process = {"model-server", "gpu-box", 4242, 1};
        device = put({.amount = capacityBytes, .kind = Kind::Device});
        pool = put({.parent = device, .amount = 1, .kind = Kind::Pool, .flags = flag::kSegments});
    }

    void advance(Time time) { trace.now += time; }
    Ref text(std::string_view bytes) { return trace.texts.add(bytes); }

    Id put(Row row) {
        if (row.id == 0) {
            row.id = ++m_lastId;
            row.since = trace.now;
        }
        trace.apply(Event{trace.now, Op::Put, row});
        return row.id;
    }
    void drop(Kind kind, Id id) { trace.apply(Event{trace.now, Op::Drop, {.id = id, .kind = kind}}); }
    void mark(Row row) {
        if (row.since == 0) row.since = trace.now;
        trace.apply(Event{trace.now, Op::Mark, row});
    }

    Id owner(std::string_view name) { return put({.label = text(name), .kind = Kind::Owner}); }
    void close(Id owner) {
        auto row = *trace.state.find(Kind::Owner, owner);
        row.flags = flag::kClosed;
        row.key = static_cast<std::uint64_t>(trace.now);
        put(row);
    }
    Id segment(std::uint64_t address, std::uint64_t bytes) {
        return put({.parent = pool, .key = address, .amount = bytes, .kind = Kind::Segment});
    }
    Id block(std::uint64_t address, std::uint64_t bytes, Id owner = 0, Category category = Category::Other,
             Ref name = 0) {
        return put({.parent = pool,
                    .owner = owner,
                    .key = address,
                    .amount = bytes,
                    .label = name,
                    .kind = Kind::Block,
                    .variant = variantOf(category)});
    }
    Id hold(Role role, Id owner, Id target, std::uint64_t count = 1) {
        return put({.owner = owner,
                    .target = target,
                    .amount = count,
                    .label = trace.state.find(Kind::Owner, owner)->label,
                    .kind = Kind::Hold,
                    .variant = variantOf(role)});
    }
    void count(Id subject, Metric metric, std::uint64_t value) {
        auto& id = m_counters[{subject, metric}];
        id = put({.id = id, .parent = subject, .amount = value, .kind = Kind::Counter, .variant = variantOf(metric)});
    }

    Trace trace;
    Id device = 0;
    Id pool = 0;

private:
    Id m_lastId = 0;
    std::map<std::pair<Id, Metric>, Id> m_counters;
};

} // namespace tenure::test
