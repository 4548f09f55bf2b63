#include <tenure/exports/csv.h>

#include <format>

namespace tenure {
namespace {

void appendText(std::string& line, const std::string& text) {
    // Semicolons and tabs are quoted too, since some spreadsheets split on them.
    if (text.find_first_of(",;\t\"\r\n") == std::string::npos) {
        line += text;
        return;
    }
    line += '"';
    for (const char letter : text) line.append(letter == '"' ? 2 : 1, letter);
    line += '"';
}

} // namespace

std::string spreadsheetSafe(std::string text) {
    const auto first = text.find_first_not_of(' ');
    if (first != std::string::npos && std::string_view("=+-@\t\r\n").contains(text[first])) text.insert(0, 1, '\'');
    return text;
}

std::string csvLine(std::span<const Column> columns, std::span<const Value> cells) {
    std::string line;
    for (std::size_t index = 0; index < columns.size(); ++index) {
        if (columns[index].look == Look::Trend) continue;
        const auto& cell = cells[index];
        if (index > 0) line += ',';
        if (const auto* text = std::get_if<std::string>(&cell)) appendText(line, spreadsheetSafe(*text));
        if (const auto* fraction = std::get_if<double>(&cell)) line += std::format("{}", *fraction);
        if (const auto* change = std::get_if<std::uint64_t>(&cell);
            change != nullptr && columns[index].unit == Unit::BytesChange) {
            line += std::to_string(static_cast<std::int64_t>(*change));
            continue;
        }
        if (std::holds_alternative<std::uint64_t>(cell))
            line += format(cell, columns[index].unit == Unit::Hexadecimal ? Unit::Hexadecimal : Unit::Number);
    }
    return line += "\r\n";
}

std::string csvHeader(std::span<const Column> columns) {
    std::vector<Value> keys;
    for (const auto& column : columns) keys.emplace_back(std::string(column.key));
    return csvLine(columns, keys);
}

void writeCsv(const Scene& scene, const TableQuery& query, const Sink& sink) {
    const auto& columns = tableSpec(query.table).columns;
    sink(csvHeader(columns));
    std::vector<Value> cells;
    eachMatch(scene, query, [&](const Row& row) {
        cells.clear();
        for (const auto& column : columns) cells.push_back(column.get(scene, row));
        sink(csvLine(columns, cells));
    });
}

} // namespace tenure
