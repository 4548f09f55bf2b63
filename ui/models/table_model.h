#pragma once

#include <tenure/analysis/table_query.h>

#include <QAbstractTableModel>

namespace tenure::ui {

/// A table of any length, of which only the rows on screen are present. The core sorts and filters.
class TableModel : public QAbstractTableModel {
    Q_OBJECT

public:
    /// The columns must outlive the model.
    explicit TableModel(std::span<const Column> columns, QObject* parent = nullptr);

    /// With `holdOrder`, rows that were on screen keep their order, so that one can be aimed at.
    void setPage(TablePage page, bool holdOrder);
    [[nodiscard]] const TablePage& page() const { return m_page; }
    /// Null for a row that has not been fetched.
    [[nodiscard]] const TableRow* rowAt(int row) const;
    [[nodiscard]] const Column& column(int column) const { return m_columns[static_cast<std::size_t>(column)]; }
    void setRenamable(bool renamable) { m_renamable = renamable; }

    [[nodiscard]] int rowCount(const QModelIndex& parent = {}) const override;
    [[nodiscard]] int columnCount(const QModelIndex& parent = {}) const override;
    [[nodiscard]] QVariant data(const QModelIndex& index, int role) const override;
    [[nodiscard]] QVariant headerData(int section, Qt::Orientation orientation, int role) const override;
    [[nodiscard]] Qt::ItemFlags flags(const QModelIndex& index) const override;
    bool setData(const QModelIndex& index, const QVariant& value, int role) override;

signals:
    void renamed(tenure::Id id, const QString& name);

private:
    std::span<const Column> m_columns;
    TablePage m_page;
    int m_rowCount = 0;
    bool m_renamable = false;
};

} // namespace tenure::ui
