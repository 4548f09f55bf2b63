#pragma once

#include <tenure/analysis/table_query.h>
#include <tenure/exports/output_file.h>

namespace tenure {

/// Every matching row in the query's order, with all columns and raw numbers. An unknown value is an empty cell.
void writeCsv(const Scene& scene, const TableQuery& query, const Sink& sink);

/// Puts an apostrophe before text that a spreadsheet would take for a formula.
[[nodiscard]] std::string spreadsheetSafe(std::string text);
[[nodiscard]] std::string csvHeader(std::span<const Column> columns);
[[nodiscard]] std::string csvLine(std::span<const Column> columns, std::span<const Value> cells);

} // namespace tenure
