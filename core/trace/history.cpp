#include <tenure/trace/history.h>

#include <tenure/trace/checkpoint.h>

#include <algorithm>

namespace tenure {
namespace {

constexpr std::size_t kChunkEvents = 1 << 14;
constexpr std::uint64_t kLeastEventsBetweenCheckpoints = 1 << 16;

} // namespace

void History::append(const Event& event, const Moment& before) {
    if (m_columns.size() == kChunkEvents) seal(before);
    if (m_columns.size() == 0) m_open.from = event.time;
    m_open.contents |= only(event.row.kind) | (event.row.has(flag::kNamedLate) ? kLateNames : 0);
    m_columns.append(event);
}

void History::seal(const Moment& after) {
    m_open.events = m_spill.store(m_columns.pack());
    m_sizeBytes += m_open.events.cost();
    m_chunks.push_back(std::exchange(m_open, {.first = last(), .blocks = after.state.rows(Kind::Block).size()}));
    m_columns.clear();
    if (m_open.first - m_lastCheckpoint < std::max(kLeastEventsBetweenCheckpoints, 4 * weightOf(after))) return;

    m_open.checkpoint = m_spill.store(packMoment(after));
    m_sizeBytes += m_open.checkpoint.cost();
    m_lastCheckpoint = m_open.first;
    // What is left must begin with a checkpoint.
    while (!m_chunks.empty() && (m_sizeBytes > m_capBytes || (first() > 0 && !m_chunks.front().checkpoint))) {
        m_sizeBytes -= m_chunks.front().events.cost() + m_chunks.front().checkpoint.cost();
        m_chunks.pop_front();
    }
}

/// The chunk that holds the event after `moment`.
std::size_t History::chunkAfter(std::uint64_t moment) const {
    return std::min<std::size_t>((std::max(moment, first()) - first()) / kChunkEvents, m_chunks.size());
}

bool History::readChunk(std::size_t index, std::uint64_t from, std::uint64_t to, const Reader& reader,
                        std::vector<Event>& buffer) const {
    const auto& stretch = chunk(index);
    if (stretch.events) {
        EventColumns::unpack(stretch.events.read(), buffer);
    } else {
        m_columns.decode(buffer);
    }
    from = std::max(from, stretch.first);
    to = std::min(to, stretch.first + buffer.size());
    return from >= to || reader(from, std::span(buffer).subspan(from - stretch.first, to - from));
}

void History::read(std::uint64_t from, std::uint64_t to, const Reader& reader, Filter filter) const {
    if (from >= to) return;
    std::vector<Event> buffer;
    for (auto index = chunkAfter(from); index <= chunkAfter(to - 1); ++index) {
        if ((chunk(index).contents & filter) != 0 && !readChunk(index, from, to, reader, buffer)) return;
    }
}

void History::readBackwards(std::uint64_t from, std::uint64_t to, const Reader& reader, Filter filter) const {
    if (from >= to) return;
    std::vector<Event> buffer;
    for (auto index = chunkAfter(to - 1) + 1; index-- > chunkAfter(from);) {
        if ((chunk(index).contents & filter) != 0 && !readChunk(index, from, to, reader, buffer)) return;
    }
}

std::uint64_t History::momentAt(Time time) const {
    if (empty() || time < firstTime()) return first();
    const auto start = time >= m_open.from
                           ? m_open.first
                           : std::prev(std::ranges::upper_bound(m_chunks, time, {}, &Chunk::from))->first;
    auto moment = start;
    read(start, start + kChunkEvents, [&](std::uint64_t, std::span<const Event> events) {
        moment += static_cast<std::uint64_t>(std::ranges::upper_bound(events, time, {}, &Event::time) - events.begin());
        return false;
    });
    return moment;
}

Time History::timeOf(std::uint64_t moment) const {
    auto time = firstTime();
    read(moment - 1, moment, [&](std::uint64_t, std::span<const Event> events) {
        time = events.front().time;
        return false;
    });
    return time;
}

Moment History::seek(std::uint64_t moment) const {
    moment = std::clamp(moment, first(), last());
    // At least one event is replayed where there is one, to learn the time.
    auto index = chunkAfter(moment - std::min<std::uint64_t>(moment, 1));
    const auto blocks = chunk(index).blocks;
    while (index > 0 && !chunk(index).checkpoint) --index;
    auto reached = chunk(index).checkpoint ? unpackMoment(chunk(index).checkpoint.read()) : Moment();
    reached.now = chunk(index).from;
    reached.state.reserve(Kind::Block, blocks);
    read(reached.events, moment, [&](std::uint64_t, std::span<const Event> events) {
        reached.state.inTurn(events, [&](const Event& event) { reached.fold(event); });
        reached.now = events.back().time;
        return true;
    });
    return reached;
}

} // namespace tenure
