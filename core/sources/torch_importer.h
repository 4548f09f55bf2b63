#pragma once

#include <tenure/sources/pickle.h>
#include <tenure/trace/trace.h>

namespace tenure::torch {

/// Completes "PATH ...".
struct NotASnapshot {
    std::string why;
};

/// Reads the events and stacks of a PyTorch snapshot, and writes rows to its trace.
class Importer {
public:
    enum class Action : std::uint8_t { Other, Alloc, FreeRequested, Freed, Grow, Map, Shrink, Unmap, OutOfMemory };

    struct Entry {
        Action action = Action::Other;
        std::uint64_t address = 0;
        std::uint64_t bytes = 0;
        std::uint64_t stream = 0;
        std::optional<std::uint64_t> microseconds;
        pickle::Value frames;
        pickle::Value pool;
        pickle::Value deviceFree;
    };

    struct Stack {
        Ref text = 0;
        Category category = Category::Other;
    };

    Importer(const pickle::Document& source, Trace& target);

    [[nodiscard]] Entry entryOf(pickle::Value event);
    [[nodiscard]] Stack stackOf(pickle::Value frames);
    [[nodiscard]] Ref intern(std::string_view text);
    /// Refuses a file that makes a few values stand for a vast number by referring to them again and again.
    [[nodiscard]] std::span<const pickle::Value> itemsOnce(pickle::Value list);

    /// Gives a row without an id a new one, and the present as its `since`.
    Id put(Row row);
    void drop(Kind kind, Id id) { trace.apply(Event{trace.now, Op::Drop, {.id = id, .kind = kind}}); }
    void mark(Row row);

    const pickle::Document& document;
    Trace& trace;
    bool hasStacks = false; ///< Then an allocation without one came from a thread that runs no Python.

private:
    pickle::Fields<8> m_eventFields;
    pickle::Fields<3> m_frameFields;
    std::vector<std::pair<pickle::Value, Action>> m_actions;
    HashMap<const pickle::Value*, Stack> m_stacksByList;
    TextMap<Stack> m_stacksByFrames;
    std::vector<std::array<pickle::Value, 3>> m_frames;
    TextMap<Ref> m_refs;
    std::uint64_t m_textBytes = 0;
    std::uint64_t m_itemsSeen = 0;
    Id m_lastId = 0;
};

} // namespace tenure::torch
