#pragma once

#include <tenure/feed/mapping.h>

#include <vector>

namespace tenure::feed {

/// Follows one domain, and turns its ring and table into an unbroken run of records.
class DomainReader {
public:
    DomainReader(Mapping& mapping, std::size_t index);

    [[nodiscard]] std::uint64_t head() const { return m_header->head.load(std::memory_order_acquire); }
    /// Whether the ring still holds the domain's first event.
    [[nodiscard]] bool hasAllEvents();
    /// The stamp of the newest event, or zero.
    [[nodiscard]] std::uint64_t lastTicks();

    /// Adds new events to `pending`. False if the writer has overwritten some of them.
    [[nodiscard]] bool follow();

    /// For a first look: takes the present state, and as many of the events that led to it as the ring has. Returns the
    /// stamp up to which events are missing, or zero. `rewind` must follow.
    [[nodiscard]] std::uint64_t lookBack();
    /// Adds to `rows` a put for each row that was live at that stamp, and leaves the later events pending.
    void rewind(std::uint64_t ticks, std::vector<Record>& rows);

    /// Jumps to the present. Adds to `changes` the drops and puts that lead from the last record taken to the exact
    /// state, and returns the number of events skipped. If the writer outruns it, it changes nothing and returns zero.
    std::uint64_t resynchronise(std::vector<Record>& changes);

    [[nodiscard]] std::span<const Record> pending() const { return std::span(m_pending).subspan(m_taken); }
    /// Removes the first pending record.
    const Record& take();

private:
    struct Occupant {
        Id id = 0;
        Kind kind = Kind::None;
    };

    /// Appends the events from `position` to the head, or returns false.
    bool copyEvents(std::uint64_t position, std::vector<Record>& records);
    bool copyTable(std::vector<Row>& table, std::uint64_t& position);
    /// Adds the drops and puts that lead from the last record taken to `table`.
    void adopt(std::vector<Row>& table, std::vector<Record>& changes);
    [[nodiscard]] std::uint64_t slotCount() const;

    Mapping* m_mapping;
    const DomainHeader* m_header;
    std::uint64_t m_position = 0; ///< Of the event after the last pending one.
    std::vector<Record> m_pending;
    std::size_t m_taken = 0;
    std::vector<Occupant> m_occupants; ///< By slot, as of the last record taken.
    std::vector<Row> m_firstLook;      ///< The table after the last pending event, until `rewind`.
};

} // namespace tenure::feed
