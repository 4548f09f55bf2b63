#include <tenure/sources/torch_importer.h>

#include <tenure/events/stack.h>

namespace tenure::torch {

Importer::Importer(const pickle::Document& source, Trace& target)
    : document(source), trace(target),
      m_eventFields(source, {"action", "addr", "size", "stream", "time_us", "frames", "pool_id", "device_free"}),
      m_frameFields(source, {"name", "filename", "line"}) {
    using enum Action;
    for (const auto& [name, action] : {std::pair("alloc", Alloc),
                                       {"free_requested", FreeRequested},
                                       {"free_completed", Freed},
                                       {"free", Freed},
                                       {"segment_alloc", Grow},
                                       {"segment_map", Map},
                                       {"segment_free", Shrink},
                                       {"segment_unmap", Unmap},
                                       {"oom", OutOfMemory}}) {
        if (const auto value = source.find(name)) m_actions.emplace_back(value, action);
    }
}

Importer::Entry Importer::entryOf(pickle::Value event) {
    const auto [name, address, size, stream, time, frames, pool, deviceFree] = m_eventFields(event);
    if (!name) throw NotASnapshot{"is a damaged memory snapshot: an event has no \"action\""};
    const auto known = std::ranges::find(m_actions, name, &std::pair<pickle::Value, Action>::first);
    const auto action = known != m_actions.end() ? known->second : Action::Other;
    const auto bytes = document.integer(size);
    if (action != Action::Other &&
        (!size.isInteger() || bytes >> 56 != 0 || (!address.isInteger() && action != Action::OutOfMemory)))
        throw NotASnapshot{R"(is a damaged memory snapshot: an event has no usable "addr" or "size")"};
    return {action,
            document.integer(address),
            bytes,
            document.integer(stream),
            time.isInteger() ? std::optional(document.integer(time)) : std::nullopt,
            frames,
            pool,
            deviceFree};
}

Importer::Stack Importer::stackOf(pickle::Value frames) {
    constexpr std::size_t kMostFrames = 1024;
    auto list = document.items(frames);
    if (list.empty()) return {};
    const auto [place, isNewList] = m_stacksByList.try_emplace(list.data());
    if (!isNewList) return place->second;

    // Some writers give every event frames of its own, so equal stacks are found by content too.
    m_frames.clear();
    for (const auto frame : list.first(std::min(list.size(), kMostFrames))) m_frames.push_back(m_frameFields(frame));
    const std::string_view key(reinterpret_cast<const char*>(m_frames.data()), std::span(m_frames).size_bytes());
    if (const auto* known = lookUp(m_stacksByFrames, key)) return place->second = *known;
    std::string text;
    for (const auto& [name, file, line] : m_frames)
        appendFrame(text, document.text(name), document.text(file), static_cast<std::int64_t>(document.integer(line)));
    hasStacks = true;
    return place->second = m_stacksByFrames[std::string(key)] = {intern(text), categoryOf(text)};
}

Ref Importer::intern(std::string_view text) {
    constexpr std::uint64_t kMostTextBytes = std::uint64_t{1} << 30;
    if (text.empty()) return 0;
    if (const auto* known = lookUp(m_refs, text)) return *known;
    m_textBytes += text.size();
    if (m_textBytes > kMostTextBytes)
        throw NotASnapshot{"has over 1 GiB of distinct stacks, which is the most that Tenure reads"};
    return m_refs[std::string(text)] = trace.texts.add(text);
}

std::span<const pickle::Value> Importer::itemsOnce(pickle::Value list) {
    const auto items = document.items(list);
    m_itemsSeen += items.size();
    if (m_itemsSeen > (16 * document.containerCount()) + 4096)
        throw NotASnapshot{"repeats its lists over and over, which no memory snapshot does"};
    return items;
}

Id Importer::put(Row row) {
    if (row.id == 0) {
        row.id = ++m_lastId;
        row.since = trace.now;
    }
    trace.apply(Event{trace.now, Op::Put, row});
    return row.id;
}

void Importer::mark(Row row) {
    row.since = trace.now;
    trace.apply(Event{trace.now, Op::Mark, row});
}

} // namespace tenure::torch
