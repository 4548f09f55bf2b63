#pragma once

#include "widgets/chart_scale.h"

#include <QPainter>

namespace tenure::ui {

/// Where a chart's parts are within a widget.
struct ChartLayout {
    ChartLayout(QSize size, std::size_t plotCount);

    [[nodiscard]] qreal xOf(Time time, TimeRange range) const;
    [[nodiscard]] Time timeAt(qreal x, TimeRange range) const;

    QRect legend;
    std::vector<QRect> plots; ///< Lanes that do not fit are left out. Never empty.
    QRect timeAxis;
};

/// With a `cursor`, draws a crosshair, and the legend gives the values there.
void paintChart(QPainter& painter, const ChartLayout& layout, const Chart& chart, std::optional<Time> cursor,
                Id selected = 0);

/// The bar under a point of the widget, if any.
[[nodiscard]] const Bar* barAt(const ChartLayout& layout, const Chart& chart, QPointF point);
/// What the legend says of a layer.
[[nodiscard]] std::string legendValue(const Plot& plot, const Layer& layer, std::optional<Time> cursor);

} // namespace tenure::ui
