#pragma once

// One list of columns for each kind of object. The app's tables, the inspector, CSV and the text report all come from
// it.

#include <tenure/analysis/scene.h>

#include <functional>

namespace tenure {

enum class TableId : std::uint8_t {
    Tensors,
    Holders,
    Kernels,
    Caches,
    MissedKeys,
    Graphs,
    Nodes,
    Services,
    Environs,
    Handles,
    Owners,
    Pools,
    Events
};

enum class Look : std::uint8_t {
    Plain,
    Muted,
    Bar,    ///< With a bar in proportion to the largest.
    Trend,  ///< A sparkline, which has no value.
    Hidden, ///< Only in the inspector and in exports.
};

struct Column {
    std::string_view key; ///< In exports. It ends with the unit.
    std::string_view title;
    std::string_view help;
    Unit unit = Unit::Text;
    Look look = Look::Plain;
    Value (*get)(const Scene&, const Row&) = nullptr;
};

using RowSink = std::function<void(const Row&)>;

struct TableSpec {
    TableId id;
    std::string_view key;
    Kind kind; ///< What its rows are, for the inspector. None where they are sums.
    std::vector<Column> columns;
    std::size_t sortColumn = 0; ///< At first. Numbers start with the largest, and text with A.
    /// Gives each row, in no order. Rows that are made up on the way last only for the call.
    void (*each)(const Scene&, Id subject, const RowSink&) = nullptr;
};

/// "Tensor", "Graph node".
[[nodiscard]] std::string_view nounOf(Kind kind);

/// In the order of TableId.
[[nodiscard]] const std::vector<TableSpec>& tableSpecs();
[[nodiscard]] inline const TableSpec& tableSpec(TableId id) {
    return tableSpecs()[static_cast<std::size_t>(id)];
}

} // namespace tenure
