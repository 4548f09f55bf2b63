#pragma once

#include <tenure/analysis/block_groups.h>
#include <tenure/analysis/tables.h>

#include <set>

namespace tenure {

struct TableQuery {
    TableId table = TableId::Tensors;
    Id subject = 0;     ///< For missed keys, the cache.
    std::string filter; ///< Keeps the rows in whose texts every word occurs, in any case.
    std::optional<std::size_t> sortColumn;
    bool reversed = false;              ///< From the column's natural order.
    Grouping grouping = Grouping::None; ///< For tensors.
    std::set<std::string> expanded;     ///< Paths of groups. While there is a filter, all are.
    std::size_t first = 0;
    std::size_t count = ~std::size_t{0};

    [[nodiscard]] std::size_t end() const { return first + std::min(count, ~first); }
    bool operator==(const TableQuery&) const = default;
};

struct TableRow {
    enum class Depth : std::uint8_t { Flat, Collapsed, Expanded, Child };

    Id id = 0; ///< Zero for a group.
    Selection selection;
    Depth depth = Depth::Flat;
    std::vector<Value> cells;
    std::optional<std::size_t> category;
    bool leaked = false;
    double bar = 0;
    std::vector<double> trend;
    std::size_t level = 0; ///< The groups that it is within.
    std::string path;      ///< Of a group.

    bool operator==(const TableRow&) const = default;
};

/// The rows that a query asked for, out of `totalRows`.
struct TablePage {
    TableQuery query;
    std::size_t totalRows = 0;
    Tally matched; ///< Objects, and the sum of the bar column.
    std::vector<TableRow> rows;

    bool operator==(const TablePage&) const = default;
};

class TensorList;

/// `trendColumns` gives the time over which sparklines are drawn. `tensors`, if any, has answered the frames before.
[[nodiscard]] TablePage runQuery(const Scene& scene, const TableQuery& query, const Columns& trendColumns = {},
                                 TensorList* tensors = nullptr);

/// Gives every matching object in order, without groups, one at a time.
void eachMatch(const Scene& scene, const TableQuery& query, const RowSink& sink);

[[nodiscard]] const Column& sortColumnOf(const TableQuery& query);
[[nodiscard]] bool sortsDescending(const TableQuery& query);

} // namespace tenure
