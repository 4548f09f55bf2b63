#include <tenure/feed/domain_reader.h>

#include <algorithm>

namespace tenure::feed {

DomainReader::DomainReader(Mapping& mapping, std::size_t index)
    : m_mapping(&mapping), m_header(&mapping.header().domains[index]) {}

std::uint64_t DomainReader::slotCount() const {
    const auto slots = m_header->slotCount.load(std::memory_order_acquire);
    if (slots > m_mapping->sizeBytes() / sizeof(Row)) m_mapping->measure();
    if (slots > m_mapping->sizeBytes() / sizeof(Row)) throw Corrupt{"a table is larger than the feed"};
    return slots;
}

bool DomainReader::copyEvents(std::uint64_t position, std::vector<Record>& records) {
    const auto sizeBefore = records.size();
    // The ring is read after the head, so it is at least as new.
    const auto end = head();
    if (end == position) return true;
    if (end < position) throw Corrupt{"its events run backwards"};
    for (unsigned growth = 0; growth <= kLastRingBits; ++growth) {
        const auto offset = m_header->ring.load(std::memory_order_acquire);
        const auto ring = m_mapping->span<RingHeader>(offset, 1).front();
        if (ring.bits < kFirstRingBits || ring.bits > kLastRingBits) throw Corrupt{"a ring has an impossible size"};
        const auto capacity = std::uint64_t{1} << ring.bits;
        const auto slots = m_mapping->span<Record>(offset + sizeof ring, capacity);
        if (position < ring.firstPosition || end - position > capacity) return false;

        const auto first =
            slots.subspan(position % capacity, std::min(end - position, capacity - (position % capacity)));
        const auto wrapped = slots.first(end - position - first.size());
        records.insert(records.end(), first.begin(), first.end());
        records.insert(records.end(), wrapped.begin(), wrapped.end());
        std::atomic_thread_fence(std::memory_order_acquire);
        // The writer may be halfway through the record at its head, which shares a place with the oldest one.
        if (head() - position < capacity) {
            const auto limit = slotCount();
            for (const auto& record : std::span(records).subspan(sizeBefore)) {
                const bool fits =
                    record.op == Op::Mark ? isMark(record.kind) : isState(record.kind) && record.slot < limit;
                if (!fits || record.op > Op::Mark || (record.op != Op::Drop && record.kind != record.row.kind)) {
                    throw Corrupt{"it holds an event of no known kind"};
                }
            }
            return true;
        }
        records.resize(sizeBefore);
        if (m_header->ring.load(std::memory_order_acquire) == offset) break;
    }
    return false;
}

bool DomainReader::hasAllEvents() {
    const auto end = head();
    if (end == 0) return true;
    const auto ring = m_mapping->span<RingHeader>(m_header->ring.load(std::memory_order_acquire), 1).front();
    return ring.firstPosition == 0 && static_cast<std::uint64_t>(std::bit_width(end)) <= ring.bits;
}

std::uint64_t DomainReader::lastTicks() {
    const auto end = head();
    std::vector<Record> newest;
    return end > 0 && copyEvents(end - 1, newest) ? newest.back().ticks : 0;
}

bool DomainReader::follow() {
    m_pending.erase(m_pending.begin(), m_pending.begin() + static_cast<std::ptrdiff_t>(std::exchange(m_taken, 0)));
    const auto before = m_pending.size();
    const bool whole = copyEvents(m_position, m_pending);
    m_position += m_pending.size() - before;
    return whole;
}

const Record& DomainReader::take() {
    const auto& record = m_pending[m_taken++];
    if (record.op != Op::Mark) {
        if (record.slot >= m_occupants.size()) m_occupants.resize(record.slot + 1);
        m_occupants[record.slot] = record.op == Op::Put ? Occupant{record.row.id, record.kind} : Occupant{};
    }
    return record;
}

/// Rows may change while they are copied, but each such change is also an event. So after every piece the events since
/// its start are replayed, from one before, whose row may not have reached the table yet. Small pieces keep a large
/// table from taking longer to copy than the ring lasts.
bool DomainReader::copyTable(std::vector<Row>& table, std::uint64_t& position) {
    constexpr std::uint64_t kRowsAtOnce = 4096;
    std::vector<Record> meanwhile;
    table.assign(slotCount(), {});
    position = head();
    for (std::uint64_t copied = 0; copied < slotCount();) {
        table.resize(std::max(table.size(), slotCount()));
        auto piece = m_mapping->from<Row>(m_header->table, copied);
        piece = piece.first(std::min({piece.size(), kRowsAtOnce, table.size() - copied}));
        std::ranges::copy(piece, table.begin() + static_cast<std::ptrdiff_t>(copied));
        copied += piece.size();
        std::atomic_thread_fence(std::memory_order_acquire);

        meanwhile.clear();
        position -= std::min<std::uint64_t>(position, 1);
        if (!copyEvents(position, meanwhile)) return false;
        position += meanwhile.size();
        for (const auto& record : meanwhile) {
            if (record.op != Op::Mark && record.slot < copied)
                table[record.slot] = record.op == Op::Put ? record.row : Row{};
        }
    }
    return true;
}

std::uint64_t DomainReader::resynchronise(std::vector<Record>& changes) {
    constexpr int kAttempts = 4;
    std::vector<Row> table;
    std::uint64_t position = 0;
    int attempts = 0;
    while (!copyTable(table, position)) {
        if (++attempts == kAttempts) return 0;
    }
    if (position < m_position) throw Corrupt{"its events run backwards"};

    table.resize(std::max(table.size(), m_occupants.size()));
    m_occupants.resize(table.size());
    if (changes.capacity() < changes.size() + table.size())
        changes.reserve(std::max(changes.size() + table.size(), 2 * changes.capacity()));
    for (Slot slot = 0; slot < table.size(); ++slot) {
        const auto& row = table[slot];
        if (row.id != 0 && !isState(row.kind)) throw Corrupt{"it holds a row of no known kind"};
        const auto former = std::exchange(m_occupants[slot], {row.id, row.kind});
        if (former.id != 0 && former.id != row.id)
            changes.push_back({0, slot, Op::Drop, former.kind, {.id = former.id}});
        if (row.id != 0) changes.push_back({0, slot, Op::Put, row.kind, row});
    }
    const auto skipped = position - m_position + pending().size();
    m_pending.clear();
    m_taken = 0;
    m_position = position;
    return skipped;
}

} // namespace tenure::feed
