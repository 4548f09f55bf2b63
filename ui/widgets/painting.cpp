#include "widgets/painting.h"

#include <QWidget>

#include <cmath>

namespace tenure::ui {

qreal drawLabel(QPainter& painter, const QRectF& area, const QString& text, const QColor& color,
                Qt::Alignment alignment, Qt::TextElideMode elide) {
    const QFontMetricsF metrics(painter.font());
    auto fitted = text;
    auto width = metrics.horizontalAdvance(fitted);
    if (width > area.width()) {
        fitted = metrics.elidedText(text, elide, area.width());
        width = metrics.horizontalAdvance(fitted);
    }
    auto x = area.left();
    if (alignment.testFlag(Qt::AlignRight)) x = area.right() - width;
    if (alignment.testFlag(Qt::AlignHCenter)) x = area.center().x() - (width / 2);
    painter.setPen(color);
    painter.drawText(QPointF(std::round(x), std::round(area.center().y() + (metrics.capHeight() / 2))), fitted);
    return width;
}

void fillRounded(QPainter& painter, const QRectF& area, const QColor& fill, qreal radius, const QColor& border) {
    painter.save();
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setPen(border.isValid() ? QPen(border) : Qt::NoPen);
    painter.setBrush(fill.isValid() ? QBrush(fill) : Qt::NoBrush);
    painter.drawRoundedRect(border.isValid() ? area.adjusted(0.5, 0.5, -0.5, -0.5) : area, radius, radius);
    painter.restore();
}

void drawArrow(QPainter& painter, QPointF centre, const QColor& color, qreal degrees) {
    painter.save();
    painter.setRenderHint(QPainter::Antialiasing);
    painter.translate(centre);
    painter.rotate(degrees);
    painter.setPen(Qt::NoPen);
    painter.setBrush(color);
    painter.drawPolygon(QPolygonF({{-3.5, -2.5}, {3.5, -2.5}, {0, 3}}));
    painter.restore();
}

void drawSparkline(QPainter& painter, const QRectF& area, std::span<const double> values) {
    double highest = 0;
    for (const double value : values) highest = std::fmax(highest, value);
    painter.save();
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setPen(QPen(tokens().accent, 1));
    const auto pointOf = [&](std::size_t index) {
        return QPointF(area.left() +
                           (area.width() * static_cast<double>(index) / static_cast<double>(values.size() - 1)),
                       area.bottom() - (highest > 0 ? area.height() * values[index] / highest : 0));
    };
    QList<QLineF> lines;
    for (std::size_t index = 1; index < values.size(); ++index) {
        if (!std::isnan(values[index - 1] + values[index])) lines.append({pointOf(index - 1), pointOf(index)});
    }
    painter.drawLines(lines);
    painter.restore();
}

void drawFocusRing(QPainter& painter, const QWidget& widget) {
    if (!widget.hasFocus() || !widget.window()->testAttribute(Qt::WA_KeyboardFocusChange)) return;
    fillRounded(painter, QRectF(0, 0, painter.device()->width(), painter.device()->height()), {}, kCorner,
                tokens().accent);
}

} // namespace tenure::ui
