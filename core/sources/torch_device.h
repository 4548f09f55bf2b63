#pragma once

// One device of a PyTorch snapshot. The file has its state after the last event and only the latest events, so the
// state before the first is found by undoing them.

#include <tenure/sources/torch_importer.h>

#include <map>

namespace tenure::torch {

class Device {
public:
    Device(Importer& importer, std::uint64_t index) : m_importer(&importer), m_index(index) {}

    void addSegment(pickle::Value segment);
    void setEvents(std::span<const pickle::Value> events) { m_events = events; }

    /// Puts the state before the first event.
    void begin(Progress& progress);
    /// Null after the last.
    [[nodiscard]] const Importer::Entry* next() const { return m_done < m_events.size() ? &m_next : nullptr; }
    [[nodiscard]] std::size_t done() const { return m_done; }
    /// Returns the category of what was allocated, if anything was.
    std::optional<Category> advance();
    /// Puts the totals, and where the events did not lead to the file's final state, a warning and that state.
    void end();

private:
    struct PoolKey {
        std::pair<std::uint64_t, std::uint64_t> id;
        std::uint64_t stream = 0;
        bool expandable = false;

        auto operator<=>(const PoolKey&) const = default;
    };
    struct Range {
        std::uint64_t end = 0;
        PoolKey pool;
        Id row = 0;
    };
    using Ranges = std::map<std::uint64_t, Range>;
    struct Block {
        std::uint64_t bytes = 0;
        std::uint64_t stream = 0;
        pickle::Value frames;
        bool freeing = false;
    };
    using Blocks = HashMap<std::uint64_t, Block>;

    [[nodiscard]] PoolKey poolOf(pickle::Value id, std::uint64_t stream, bool expandable) const;
    Id rowOf(const PoolKey& pool);
    /// Each returns the bytes of the range that were reserved before. Rows follow only in `m_ranges`.
    std::uint64_t carve(Ranges& ranges, std::uint64_t start, std::uint64_t bytes);
    std::uint64_t reserve(Ranges& ranges, std::uint64_t start, std::uint64_t bytes, const PoolKey& pool);
    void publish(Ranges& ranges, Ranges::iterator range);
    void allocate(std::uint64_t address, const Block& block, Importer::Stack stack, std::uint16_t flags);
    void adopt(const Ranges& ranges, const Blocks& blocks, std::uint16_t flags);
    void outOfMemory(const Importer::Entry& entry);
    void countTotals();

    Importer* m_importer;
    std::uint64_t m_index;
    std::span<const pickle::Value> m_events;
    Ranges m_finalRanges;
    Blocks m_finalBlocks;

    Id m_row = 0;
    std::map<PoolKey, Id> m_pools;
    Ranges m_ranges;

    HashMap<std::uint64_t, Id> m_blocks;
    std::array<Id, 3> m_counters{};
    std::size_t m_done = 0;
    Importer::Entry m_next;
    std::uint64_t m_allocations = 0;
    std::uint64_t m_faults = 0;
};

} // namespace tenure::torch
