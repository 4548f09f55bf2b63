#pragma once

#include <tenure/base/hash_map.h>
#include <tenure/events/event.h>
#include <tenure/trace/block_tree.h>
#include <tenure/trace/row_index.h>

#include <map>
#include <optional>
#include <span>

namespace tenure {

using Rows = HashMap<Id, Row>;
using RowList = std::vector<const Row*>;

/// The roles whose target is a block that they keep alive.
inline constexpr std::array kBlockRoles{Role::Handle, Role::EnvironValue, Role::Stored, Role::Lease};

struct Tally {
    std::uint64_t count = 0;
    std::uint64_t bytes = 0;
    Tally& operator+=(Tally other) {
        count += other.count;
        bytes += other.bytes;
        return *this;
    }
    bool operator==(const Tally&) const = default;
};

/// A device's memory. Blocks for which the feed had no room count under Category::Other.
struct Usage {
    Tally live;
    std::uint64_t reservedBytes = 0;
    std::array<std::uint64_t, kCategories> bytesByCategory{};
};

/// What blocks are summed by. Every breakdown is made from these sums, so none costs by the block.
struct Holding {
    Id device = 0;
    Id owner = 0;
    Ref stack = 0;
    std::uint8_t category = 0;
    bool isOlder = false; ///< As flag::kOlder.

    [[nodiscard]] static Holding of(Id device, const Row& block) {
        return {device, block.owner, block.stack, variantOf(block.category()), block.has(flag::kOlder)};
    }

    bool operator==(const Holding&) const = default;
    friend std::size_t hash_value(const Holding& key) { // NOLINT(readability-identifier-naming): Boost's name
        return ((((key.owner << 32) + key.stack) * kCategories + key.category) * 0x9E3779B97F4A7C15) + key.device;
    }
};

struct PoolLayout {
    Id device = 0;
    std::uint64_t rowCount = 0; ///< The pool's own row, its segments and its blocks.
    std::map<std::pair<std::uint64_t, Id>, std::uint64_t> segments; ///< Bytes, by address.
    BlockTree blocks;
    Tally live;
    std::uint64_t reservedBytes = 0;
};

/// Every live row at one moment, with totals that are kept as the rows change. It accepts rows in any order and any
/// relation to each other, since a source may be damaged.
class State {
public:
    /// Each returns the row that was there before, or one with no id.
    Row put(const Row& row);
    Row drop(Kind kind, Id id);
    void reserve(Kind kind, std::size_t rows) {
        auto& table = m_tables[static_cast<std::size_t>(kind)];
        if (rows > table.size()) table.reserve(rows);
    }

    /// Calls `use` for each event. In a large table every row is a wait for memory, so those of the next few events are
    /// looked up together first, and the waits overlap.
    template <typename Use> void inTurn(std::span<const Event> events, Use use) const {
        constexpr std::size_t kAtOnce = 32;
        while (!events.empty()) {
            const auto some = events.first(std::min(events.size(), kAtOnce));
            prefetch(some);
            for (const auto& event : some) use(event);
            events = events.subspan(some.size());
        }
    }

    /// For holds, see `holds`.
    [[nodiscard]] const Rows& rows(Kind kind) const { return m_tables[static_cast<std::size_t>(kind)]; }
    /// Kept apart by role, so that a million stored tensors do not slow the view of a few kernels.
    [[nodiscard]] const Rows& holds(Role role) const { return m_tables[kStateKinds + variantOf(role)]; }
    [[nodiscard]] const auto& tables() const { return m_tables; }
    [[nodiscard]] const Row* find(Kind kind, Id id) const;
    /// For one of kBlockRoles. In order of id, as below.
    [[nodiscard]] RowList holdsOnBlock(Role role, Id block) const;
    /// The tensor stores' holds for a node's key.
    [[nodiscard]] RowList storedUnder(std::uint64_t key) const;

    /// The sum of the subject's counters for this metric, if it has any.
    [[nodiscard]] std::optional<std::uint64_t> metric(Id subject, Metric metric) const;
    [[nodiscard]] const Usage& usage(Id device) const;
    [[nodiscard]] const HashMap<Holding, Tally>& holdings() const { return m_holdings; }
    [[nodiscard]] std::uint64_t references(Id kernel) const;
    /// The device of a block, a segment or a device's counter.
    [[nodiscard]] Id deviceOf(const Row& row) const;

    /// The block trees lag behind, so that blocks which come and go between two pictures cost nothing. This updates
    /// them.
    void refreshLayouts();
    [[nodiscard]] const HashMap<Id, PoolLayout>& layouts() const { return m_layouts; }

private:
    static constexpr std::size_t kRoles = variantOf(Role::Link) + 1;

    struct MovedBlock {
        Id id;
        Id pool;
        std::uint64_t address;
    };

    void prefetch(std::span<const Event> events) const;
    /// `sign` is one or its negation.
    void count(const Row& row, std::uint64_t sign);
    void countInPool(const Row& row, std::uint64_t sign);
    void index(const Row& block);
    [[nodiscard]] RowList holdsAt(const RowIndex& index, Role role, std::uint64_t value) const;

    std::array<Rows, kStateKinds + kRoles> m_tables;
    HashMap<Id, Usage> m_usage;
    HashMap<Holding, Tally> m_holdings;
    HashMap<std::pair<Id, std::uint8_t>, Tally> m_metrics;
    HashMap<Id, Tally> m_references;
    std::array<RowIndex, kRoles> m_holdsByBlock;
    RowIndex m_storedByKey;
    HashMap<Id, PoolLayout> m_layouts;
    std::vector<MovedBlock> m_moved;
    bool m_layoutsLost = true; ///< More has moved than there are blocks, so building the trees anew is cheaper.
};

} // namespace tenure
