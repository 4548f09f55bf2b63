#include "widgets/curve_view.h"

#include "theme/text.h"
#include "widgets/chart_scale.h"
#include "widgets/painting.h"

namespace tenure::ui {

CurveView::CurveView() {
    setObjectName("curve");
    setMinimumSize(200, 110);
}

void CurveView::setCurve(std::vector<CacheStudy::WhatIf> points, std::uint64_t capacity, const QString& advice) {
    m_points = std::move(points);
    m_capacity = capacity;
    m_advice = advice;
    setAccessibleName(advice);
    setToolTip(asToolTip(advice));
    update();
}

void CurveView::paintEvent(QPaintEvent* /*event*/) {
    QPainter painter(this);
    if (m_points.empty()) {
        drawLabel(painter, rect(), "No keys of this cache have been recorded", tokens().muted, Qt::AlignHCenter);
        return;
    }
    drawLabel(painter, QRectF(0, height() - 20, width(), 20), m_advice, tokens().text);
    painter.setFont(fontOf(Type::Caption));
    const QRectF area(40, 24, width() - 56, height() - 68);
    // As far as the curve still rises, or the cache's own capacity.
    const auto flat = std::ranges::find_if(
        m_points, [&](const auto& point) { return point.lruHitRate >= m_points.back().lruHitRate; });
    const auto axis =
        valueAxis(static_cast<double>(std::max(flat->capacity, m_capacity)), Unit::Count, std::max(width() / 90, 2));
    const auto placeOf = [&](double capacity, double rate) {
        return QPointF(area.left() + (area.width() * capacity / axis.top),
                       area.bottom() - (area.height() * std::clamp(rate, 0.0, 1.0)));
    };
    for (int line = 0; line <= 4; line += area.height() > 100 ? 1 : 2) {
        const auto y = std::round(placeOf(0, line / 4.0).y());
        painter.fillRect(QRectF(area.left(), y, area.width(), 1), tokens().border);
        drawLabel(painter, QRectF(0, y - 8, 34, 16), qstr(axisLabel(line / 4.0, Unit::Fraction)), tokens().muted,
                  Qt::AlignRight);
    }
    for (int tick = 0; tick * axis.step <= axis.top; ++tick)
        drawLabel(painter, QRectF(placeOf(tick * axis.step, 0).x() - 30, area.bottom() + 3, 60, 16),
                  qstr(axisLabel(tick * axis.step, Unit::Count)), tokens().muted, Qt::AlignHCenter);

    using Point = CacheStudy::WhatIf;
    painter.setRenderHint(QPainter::Antialiasing);
    qreal left = area.left();
    for (const auto& [name, rate, pen] :
         {std::tuple("Best possible", &Point::optimalHitRate, QPen(tokens().muted, 1.5, Qt::DashLine)),
          {"LRU", &Point::lruHitRate, QPen(categoryColor(variantOf(Category::Activations)), 1.5)},
          {"Policy in use", &Point::hitRate, QPen(tokens().accent, 2)}}) {
        QPolygonF line{placeOf(0, 0)};
        for (const auto& point : m_points)
            line << placeOf(std::min(static_cast<double>(point.capacity), axis.top), point.*rate);
        painter.setPen(pen);
        painter.drawPolyline(line);
        painter.drawLine(QPointF(left, 8), QPointF(left + 14, 8));
        left += 32 + drawLabel(painter, QRectF(left + 18, 0, 200, 16), name, tokens().muted);
    }
    if (const auto now = std::ranges::find(m_points, m_capacity, &Point::capacity); now != m_points.end()) {
        const auto centre = placeOf(static_cast<double>(m_capacity), now->hitRate);
        fillRounded(painter, QRectF(centre - QPointF(4, 4), QSizeF(8, 8)), tokens().accent, 4);
        drawLabel(
            painter,
            QRectF(std::min(centre.x() + 8, width() - 120.0), centre.y() + (now->hitRate > 0.2 ? 6 : -22), 120, 16),
            qstr("now " + formatCount(m_capacity) + ": " + formatFraction(now->hitRate)), tokens().text);
    }
}

} // namespace tenure::ui
