#include <tenure/feed/domain_reader.h>

#include <algorithm>

namespace tenure::feed {

namespace {

bool isFormer(const Record& record) {
    return record.op == kFormer;
}

} // namespace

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
                    record.op == Op::Mark ? isMark(record.row.kind) : isState(record.row.kind) && record.slot < limit;
                if (!fits || record.op > kFormer) throw Corrupt{"it holds an event of no known kind"};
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
    return ring.firstPosition == 0 && std::cmp_less_equal(std::bit_width(end), ring.bits);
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
    m_pending.erase(std::remove_if(m_pending.begin() + static_cast<std::ptrdiff_t>(before), m_pending.end(), isFormer),
                    m_pending.end());
    return whole;
}

const Record& DomainReader::take() {
    const auto& record = m_pending[m_taken++];
    if (record.op != Op::Mark) {
        if (record.slot >= m_occupants.size()) m_occupants.resize(record.slot + 1);
        m_occupants[record.slot] = record.op == Op::Put ? Occupant{record.row.id, record.row.kind} : Occupant{};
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
            if (record.op <= Op::Drop && record.slot < copied)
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

    adopt(table, changes);
    const auto skipped = position - m_position + pending().size();
    m_pending.clear();
    m_taken = 0;
    m_position = position;
    return skipped;
}

std::uint64_t DomainReader::lookBack() {
    if (head() == 0) return 0;
    // A writer that outruns the copy leaves this at its first event, from where the next look resynchronises.
    if (!copyTable(m_firstLook, m_position)) {
        m_firstLook.clear();
        m_position = 0;
        return lastTicks();
    }
    const auto ring = m_mapping->span<RingHeader>(m_header->ring.load(std::memory_order_acquire), 1).front();
    const auto kept = m_position - std::min(m_position, ring.firstPosition);
    // A running writer is overwriting the oldest events, so each try asks for fewer.
    for (auto reach = std::min(kept, (std::uint64_t{1} << std::min<std::uint64_t>(ring.bits, kLastRingBits)) - 1);
         reach > 0; reach /= 2) {
        if (!copyEvents(m_position - reach, m_pending)) continue;
        m_pending.resize(reach);
        return reach == m_position ? 0 : m_pending.front().ticks;
    }
    return lastTicks();
}

void DomainReader::rewind(std::uint64_t ticks, std::vector<Record>& rows) {
    auto table = std::exchange(m_firstLook, {});
    auto first = m_pending.end();
    while (first != m_pending.begin() && std::prev(first)->ticks > ticks) {
        const auto& record = *--first;
        if (record.op == Op::Mark) continue;
        table.resize(std::max<std::size_t>(table.size(), record.slot + 1));
        table[record.slot] = record.op == Op::Put ? Row{} : record.row;
    }
    m_pending.erase(m_pending.begin(), first);
    std::erase_if(m_pending, isFormer);
    adopt(table, rows);
}

void DomainReader::adopt(std::vector<Row>& table, std::vector<Record>& changes) {
    table.resize(std::max(table.size(), m_occupants.size()));
    m_occupants.resize(table.size());
    if (changes.capacity() < changes.size() + table.size())
        changes.reserve(std::max(changes.size() + table.size(), 2 * changes.capacity()));
    for (Slot slot = 0; slot < table.size(); ++slot) {
        const auto& row = table[slot];
        if (row.id != 0 && !isState(row.kind)) throw Corrupt{"it holds a row of no known kind"};
        const auto former = std::exchange(m_occupants[slot], {row.id, row.kind});
        if (former.id != 0 && former.id != row.id)
            changes.push_back({0, slot, Op::Drop, {.id = former.id, .kind = former.kind}});
        if (row.id != 0) changes.push_back({0, slot, Op::Put, row});
    }
}

} // namespace tenure::feed
