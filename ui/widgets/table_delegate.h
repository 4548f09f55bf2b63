#pragma once

#include "models/table_model.h"

#include <QHeaderView>
#include <QStyledItemDelegate>

namespace tenure::ui {

inline constexpr int kCellMargin = 8;

/// The room that a column needs; a text column takes more if there is any.
[[nodiscard]] int leastWidthOf(const Column& column);

class TableDelegate : public QStyledItemDelegate {
public:
    TableDelegate(const TableModel& model, QObject* parent) : QStyledItemDelegate(parent), m_model(&model) {}

    void paint(QPainter* painter, const QStyleOptionViewItem& option, const QModelIndex& index) const override;

private:
    const TableModel* m_model;
};

class TableHeader : public QHeaderView {
public:
    TableHeader(const TableModel& model, QWidget* parent);

protected:
    void paintSection(QPainter* painter, const QRect& area, int section) const override;

private:
    const TableModel* m_model;
};

} // namespace tenure::ui
