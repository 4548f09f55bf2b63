#pragma once

#include "models/table_model.h"

#include <QTableView>

namespace tenure::ui {

/// Shows a table of the core, of which it asks only for the rows on screen; or a short list that it is handed whole.
class TableView : public QTableView {
    Q_OBJECT

public:
    explicit TableView(TableId table);
    TableView(std::span<const Column> columns, const QString& name);

    [[nodiscard]] TableModel& table() { return m_model; }
    [[nodiscard]] const TableModel& table() const { return m_model; }
    /// Empty for a list.
    [[nodiscard]] std::optional<TableQuery> query() const;
    void setFilter(const QString& filter);
    void setSubject(Id subject);
    void setGrouping(Grouping grouping);

    void setPage(TablePage page);
    void setEmptyText(const QString& text) { m_emptyText = text; }
    /// Rows are marked by what they are, never by where they are.
    void setMarked(Selection selection);
    [[nodiscard]] const TableRow* markedRow() const;

    /// The marked row, or else the rows on screen under their titles, for pasting into a spreadsheet.
    [[nodiscard]] QString copyText() const;
    /// For a list, whose rows the core cannot export.
    [[nodiscard]] std::string listAsCsv() const;

signals:
    void queryChanged();
    void chosen(tenure::Selection selection);
    void opened(const tenure::TableRow& row);

protected:
    void paintEvent(QPaintEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;

private:
    void sortBy(int column);
    void showSortOrder();
    void choose(const QModelIndex& index, bool toggles);
    void fitColumns();
    [[nodiscard]] bool isMarked(const TableRow& row) const;

    TableModel m_model;
    std::optional<TableQuery> m_query;
    Selection m_marked;
    QString m_emptyText;
};

} // namespace tenure::ui
