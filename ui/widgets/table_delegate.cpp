#include "widgets/table_delegate.h"

#include "theme/text.h"
#include "widgets/painting.h"

#include <QTableView>

namespace tenure::ui {
namespace {

constexpr int kBarFigureWidth = 72;

qreal barStart(const QStyleOptionViewItem& option, const TableModel& model) {
    int column = 0;
    while (model.column(column).look != Look::Bar) ++column;
    return static_cast<const QTableView*>(option.widget)->columnViewportPosition(column);
}

void drawWarningSign(QPainter& painter, QPointF centre) {
    painter.save();
    painter.setRenderHint(QPainter::Antialiasing);
    painter.translate(centre);
    painter.setPen(QPen(tokens().warning, 2, Qt::SolidLine, Qt::RoundCap, Qt::RoundJoin));
    painter.setBrush(tokens().warning);
    painter.drawPolygon(QPolygonF({{0, -4.5}, {5, 4}, {-5, 4}}));
    painter.setPen(QPen(tokens().panel, 1.4));
    painter.drawLines({QLineF(0, -1.8, 0, 0.4), QLineF(0, 3, 0, 3.1)});
    painter.restore();
}

} // namespace

int leastWidthOf(const Column& column) {
    if (column.look == Look::Bar) return kBarFigureWidth + 48;
    if (column.look == Look::Trend) return 96;
    if (column.unit == Unit::Ago || column.unit == Unit::Instant) return 112;
    if (column.unit == Unit::Hexadecimal || column.key == "event") return 128;
    if (column.key == "key" || column.key == "kind") return 180;
    if (column.key == "why") return 210;
    if (column.key == "holder") return 140;
    if (column.unit == Unit::Text) return 96;
    return column.unit == Unit::Duration || column.unit == Unit::Bytes || column.title.size() > 7 ? 84 : 72;
}

void TableDelegate::paint(QPainter* painter, const QStyleOptionViewItem& option, const QModelIndex& index) const {
    const auto* row = m_model->rowAt(index.row());
    if (row == nullptr) return;
    const auto& column = m_model->column(index.column());
    const bool isGroup = row->depth == TableRow::Depth::Collapsed || row->depth == TableRow::Depth::Expanded;
    QRectF area = option.rect.adjusted(kCellMargin, 0, -kCellMargin, 0);
    const auto middle = area.center().y();
    auto color = column.look == Look::Muted ? tokens().muted : tokens().text;
    const auto indent = [&](qreal width) { area.setLeft(area.left() + width); };
    painter->setFont(fontOf(isGroup && index.column() == 0 ? Type::Title : Type::Body));

    if (column.look == Look::Trend) return drawSparkline(*painter, area.adjusted(0, 7.5, -8, -6.5), row->trend);
    if (column.look == Look::Bar) {
        const QRectF bar(area.left(), middle - 4, std::max((area.width() - kBarFigureWidth) * row->bar, 2.0), 8);
        auto fill = row->category ? categoryColor(*row->category) : tokens().accent;
        if (!row->category) fill.setAlpha(140);
        if (row->bar > 0) fillRounded(*painter, bar, fill, 2);
    }
    if (index.column() == 0 && row->depth != TableRow::Depth::Flat) {
        indent(16 * static_cast<qreal>(isGroup ? row->level : row->level - 1));
        if (isGroup)
            drawArrow(*painter, {area.left() + 4, middle}, tokens().muted,
                      row->depth == TableRow::Depth::Expanded ? 0 : -90);
        indent(16);
    }
    // A heading's name and count take the room of every column before the bar.
    if (isGroup && index.column() == 0) area.setRight(std::max(area.right(), barStart(option, *m_model) - kCellMargin));
    if (isGroup && index.column() == 1) return;
    if (isGroup && index.column() == 0) {
        painter->setFont(fontOf(Type::Body));
        area.setRight(
            area.right() - kGap -
            drawLabel(*painter, area, index.siblingAtColumn(1).data().toString(), tokens().muted, Qt::AlignRight));
        painter->setFont(fontOf(Type::Title));
    }
    if (row->leaked && (column.key == "owner" || column.key == "holders" || column.key == "holder")) {
        drawWarningSign(*painter, {area.left() + 6, middle});
        indent(18);
        color = tokens().warning;
    }
    const bool isText = column.unit == Unit::Text;
    drawLabel(*painter, area, index.data().toString(), color, isText ? Qt::AlignLeft : Qt::AlignRight,
              index.column() == 0 ? Qt::ElideMiddle : Qt::ElideRight);
}

TableHeader::TableHeader(const TableModel& model, QWidget* parent)
    : QHeaderView(Qt::Horizontal, parent), m_model(&model) {
    setFixedHeight(24);
    setMinimumSectionSize(16);
    setSectionResizeMode(Fixed);
}

void TableHeader::paintSection(QPainter* painter, const QRect& area, int section) const {
    const auto& column = m_model->column(section);
    const bool sorted = isSortIndicatorShown() && sortIndicatorSection() == section;
    const bool isText = column.unit == Unit::Text;
    const int arrow = sorted ? 12 : 0;
    const QRectF room = area.adjusted(isText ? kCellMargin : 0, 0, -kCellMargin - arrow, -2);
    painter->setFont(fontOf(Type::Caption));
    const auto width =
        drawLabel(*painter, room, qstr(column.title), tokens().muted, isText ? Qt::AlignLeft : Qt::AlignRight);
    if (sorted) {
        drawArrow(*painter, {(isText ? room.left() + width : room.right()) + 8, room.center().y()}, tokens().muted,
                  sortIndicatorOrder() == Qt::DescendingOrder ? 0 : 180);
    }
    const auto line = QRect(area.left(), area.bottom() - 1, area.width(), 1) &
                      QRect(kCellMargin, 0, length() - (2 * kCellMargin), height());
    painter->fillRect(line, tokens().border);
}

} // namespace tenure::ui
