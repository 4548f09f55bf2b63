#include "models/table_model.h"

#include "theme/text.h"

namespace tenure::ui {
namespace {

bool isGroup(const TableRow& row) {
    return row.depth == TableRow::Depth::Collapsed || row.depth == TableRow::Depth::Expanded;
}

/// Rows that were shown before go back to their former order among themselves; a group takes its children along.
void restoreOrder(const std::vector<TableRow>& former, std::vector<TableRow>& rows) {
    const auto placeOf = [&](const TableRow& row) {
        return std::ranges::find_if(
                   former,
                   [&](const TableRow& old) { return old.id == row.id && (!isGroup(row) || old.path == row.path); }) -
               former.begin();
    };
    std::vector<std::pair<std::pair<std::ptrdiff_t, std::size_t>, TableRow>> ranked;
    std::ptrdiff_t groupPlace = -1;
    for (auto& row : rows) {
        if (row.level == 0) groupPlace = placeOf(row);
        ranked.emplace_back(std::pair(groupPlace, ranked.size()), std::move(row));
    }
    std::ranges::sort(ranked, {}, [](const auto& entry) { return entry.first; });
    for (std::size_t index = 0; index < rows.size(); ++index) rows[index] = std::move(ranked[index].second);
}

} // namespace

TableModel::TableModel(std::span<const Column> columns, QObject* parent)
    : QAbstractTableModel(parent), m_columns(columns) {}

void TableModel::setPage(TablePage page, bool holdOrder) {
    if (page.query == m_page.query && holdOrder) restoreOrder(m_page.rows, page.rows);
    if (page == m_page) return;
    constexpr std::size_t kMostRows = 50'000'000; // Qt keeps a table's height in an int.
    const auto count = static_cast<int>(std::min(page.totalRows, kMostRows));
    if (count > m_rowCount) beginInsertRows({}, m_rowCount, count - 1);
    if (count < m_rowCount) beginRemoveRows({}, count, m_rowCount - 1);
    const int former = std::exchange(m_rowCount, count);
    if (count > former) endInsertRows();
    if (count < former) endRemoveRows();
    m_page = std::move(page);
    if (count > 0) emit dataChanged(index(0, 0), index(count - 1, columnCount() - 1));
}

const TableRow* TableModel::rowAt(int row) const {
    const auto offset = static_cast<std::size_t>(row) - m_page.query.first;
    return row >= 0 && offset < m_page.rows.size() ? &m_page.rows[offset] : nullptr;
}

int TableModel::rowCount(const QModelIndex& parent) const {
    return parent.isValid() ? 0 : m_rowCount;
}

int TableModel::columnCount(const QModelIndex& parent) const {
    return parent.isValid() ? 0 : static_cast<int>(m_columns.size());
}

QVariant TableModel::data(const QModelIndex& index, int role) const {
    const auto* row = index.isValid() ? rowAt(index.row()) : nullptr;
    if (row == nullptr || column(index.column()).look == Look::Trend) return {};
    const auto& cell = row->cells[static_cast<std::size_t>(index.column())];
    const auto unit = column(index.column()).unit;
    if (role == Qt::DisplayRole || role == Qt::EditRole) return qstr(format(cell, unit));
    if (role == Qt::ToolTipRole && unit == Unit::Text) return asToolTip(qstr(format(cell, unit)));
    if (role == Qt::ToolTipRole && unit == Unit::Bytes) return qstr(format(cell, Unit::Count)) + " bytes";
    return {};
}

QVariant TableModel::headerData(int section, Qt::Orientation orientation, int role) const {
    if (orientation != Qt::Horizontal || section < 0 || section >= columnCount()) return {};
    if (role == Qt::DisplayRole) return qstr(column(section).title);
    return role == Qt::ToolTipRole ? asToolTip(qstr(column(section).help)) : QVariant();
}

Qt::ItemFlags TableModel::flags(const QModelIndex& index) const {
    return QAbstractTableModel::flags(index).setFlag(Qt::ItemIsEditable, m_renamable && index.column() == 0);
}

bool TableModel::setData(const QModelIndex& index, const QVariant& value, int role) {
    const auto* row = rowAt(index.row());
    if (row == nullptr || role != Qt::EditRole || !flags(index).testFlag(Qt::ItemIsEditable)) return false;
    emit renamed(row->id, value.toString());
    return true;
}

} // namespace tenure::ui
