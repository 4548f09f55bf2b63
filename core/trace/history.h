#pragma once

#include <tenure/trace/event_columns.h>
#include <tenure/trace/moment.h>
#include <tenure/trace/spill.h>

#include <functional>

namespace tenure {

/// A process's events on disk, with checkpoints from which any moment is soon reached. A copy is cheap, and can be read
/// on another thread while the original grows.
class History {
public:
    /// Which events a reader cares for. Stretches that have none of them are skipped.
    using Filter = std::uint32_t;
    static constexpr Filter kEverything = ~Filter{0};
    static constexpr Filter kLateNames = 1;
    [[nodiscard]] static constexpr Filter only(Kind kind) { return Filter{1} << variantOf(kind); }

    /// `before` has all the events so far, and not yet this one.
    void append(const Event& event, const Moment& before);
    /// Past this, the oldest events go.
    void setCapBytes(std::uint64_t bytes) { m_capBytes = bytes; }

    /// The moments that can be reached. They are equal if there is no history.
    [[nodiscard]] std::uint64_t first() const { return m_chunks.empty() ? m_open.first : m_chunks.front().first; }
    [[nodiscard]] std::uint64_t last() const { return m_open.first + m_columns.size(); }
    [[nodiscard]] bool empty() const { return first() == last(); }
    /// Of the oldest event kept.
    [[nodiscard]] Time firstTime() const { return m_chunks.empty() ? m_open.from : m_chunks.front().from; }
    [[nodiscard]] std::uint64_t sizeBytes() const { return m_sizeBytes; }

    /// The moment after all the events up to and at `time`.
    [[nodiscard]] std::uint64_t momentAt(Time time) const;
    /// Of the event that leads to a moment after the first.
    [[nodiscard]] Time timeOf(std::uint64_t moment) const;
    /// Its `now` is the time of its last event. A moment that cannot be reached gives the nearest that can.
    [[nodiscard]] Moment seek(std::uint64_t moment) const;

    /// Gets events in order, the first of which follows the moment `before`. False stops the reading.
    using Reader = std::function<bool(std::uint64_t before, std::span<const Event> events)>;
    /// The events between two moments, a stretch at a time.
    void read(std::uint64_t from, std::uint64_t to, const Reader& reader, Filter filter = kEverything) const;
    /// The same, with the newest stretch first.
    void readBackwards(std::uint64_t from, std::uint64_t to, const Reader& reader, Filter filter = kEverything) const;

private:
    struct Chunk {
        std::uint64_t first = 0;
        Time from = 0;
        Filter contents = 0;
        std::size_t blocks = 0; ///< Live at `first`.
        Spill::Piece events;
        Spill::Piece checkpoint; ///< The moment `first`, in some chunks.
    };

    void seal(const Moment& after);
    /// The open chunk comes after those that are sealed.
    [[nodiscard]] const Chunk& chunk(std::size_t index) const {
        return index < m_chunks.size() ? m_chunks[index] : m_open;
    }
    [[nodiscard]] std::size_t chunkAfter(std::uint64_t moment) const;
    bool readChunk(std::size_t index, std::uint64_t from, std::uint64_t to, const Reader& reader,
                   std::vector<Event>& buffer) const;

    std::deque<Chunk> m_chunks;
    Chunk m_open;
    EventColumns m_columns; ///< Of the open chunk.
    std::uint64_t m_lastCheckpoint = 0;
    Spill m_spill;
    std::uint64_t m_sizeBytes = 0;
    std::uint64_t m_capBytes = ~std::uint64_t{0};
};

} // namespace tenure
