#include "widgets/chart_painter.h"

#include "theme/text.h"
#include "widgets/painting.h"

#include <cmath>

namespace tenure::ui {
namespace {

constexpr int kLabelWidth = 68;
constexpr int kLaneHeight = 30;
constexpr int kLaneGap = 10;

/// How a plot's values map to its area.
struct PlotScale {
    PlotScale(const Plot& plot, const QRectF& area, bool isLane)
        : bottom(area.bottom()), height(area.height() - (isLane ? 4 : 0)) {
        auto highest = highestOf(plot);
        nearLimit = plot.limit && 2 * highest > static_cast<double>(*plot.limit);
        if (nearLimit) highest = std::max(highest, static_cast<double>(*plot.limit));
        axis = isLane ? ValueAxis{plot.unit == Unit::Fraction ? 1 : std::max(highest, 1.0), 1}
                      : valueAxis(highest, plot.unit, std::clamp(static_cast<int>(area.height() / 26), 2, 6));
    }

    qreal operator()(double value) const { return bottom - (height * value / axis.top); }

    qreal bottom;
    qreal height;
    bool nearLimit = false;
    ValueAxis axis;
};

QRectF placeOfBar(const Bar& bar, const ChartLayout& layout, TimeRange range, const PlotScale& yOf) {
    const auto xOf = [&](Time time) { return std::round(layout.xOf(std::clamp(time, range.from, range.to), range)); };
    const auto top = std::round(yOf(static_cast<double>(bar.bottom + bar.height)));
    const auto bottom = std::round(yOf(static_cast<double>(bar.bottom)));
    return {xOf(bar.time.from), std::min(top, bottom - 1), std::max(xOf(bar.time.to) - xOf(bar.time.from), 1.0),
            std::max(bottom - top, 1.0)};
}

class ChartPainter {
public:
    ChartPainter(QPainter& painter, const ChartLayout& layout, const Chart& chart, std::optional<Time> cursor,
                 Id selected)
        : m_painter(painter), m_layout(layout), m_chart(chart), m_cursor(cursor), m_selected(selected),
          m_scale(painter.device()->devicePixelRatioF()) {}

    void paint() {
        paintLegend();

        paintTimeAxis();
        for (std::size_t index = 0; index < std::min(m_chart.plots.size(), m_layout.plots.size()); ++index) {
            paintPlot(m_chart.plots[index], m_layout.plots[index], index > 0);
        }
        for (const auto& pin : m_chart.pins) paintPin(pin);
        if (m_chart.shown) paintShownMoment(*m_chart.shown);
        if (m_cursor) paintCrosshair(*m_cursor);
    }

private:
    /// To the nearest device pixel, so that edges are sharp at any scale.
    [[nodiscard]] qreal snap(qreal coordinate) const { return std::round(coordinate * m_scale) / m_scale; }
    [[nodiscard]] qreal xOf(Time time) const {
        return snap(m_layout.xOf(std::clamp(time, m_chart.range.from, m_chart.range.to), m_chart.range));
    }
    [[nodiscard]] std::pair<qreal, qreal> edgesOf(const Columns& columns, std::size_t column) const {
        return {xOf(std::max(columns.startOf(column), m_chart.known.from)),
                xOf(std::min(columns.startOf(column + 1), m_chart.known.to))};
    }

    void paintLegend() {
        const auto& plot = m_chart.plots.front();
        QRectF rest = m_layout.legend;
        m_painter.setFont(fontOf(Type::Title));
        rest.setLeft(rest.left() + drawLabel(m_painter, rest, shown(plot.title), tokens().text) + 20);
        m_painter.setFont(fontOf(Type::Caption));
        const QFontMetricsF metrics(m_painter.font());
        // Each entry gets the room of a typical value, so that the legend stands still while the values change.
        const auto valueRoom = metrics.horizontalAdvance(plot.unit == Unit::Bytes ? "  0.00 MiB" : "  0,000");
        const auto nameOf = [&](const Layer& layer) {
            return metrics.elidedText(shown(layer.name), Qt::ElideMiddle, 130);
        };
        qreal named = 0;
        for (const auto& layer : plot.layers) named += 24 + metrics.horizontalAdvance(nameOf(layer));
        const bool withValues = named + (valueRoom * static_cast<qreal>(plot.layers.size())) <= rest.width();
        for (const auto& layer : plot.layers) {
            const auto value = qstr(legendValue(plot, layer, m_cursor));
            // Where both do not fit, the values take the names' places under the crosshair.
            const bool reading = m_cursor && plot.bars.empty();
            auto text = reading ? value : nameOf(layer);
            if (withValues) text = nameOf(layer) + "  " + value;
            auto width = 24 + metrics.horizontalAdvance(nameOf(layer)) + (withValues ? valueRoom : 0);
            if (!withValues && reading) width = valueRoom + 20;
            if (rest.width() < width - 10) break;
            const qreal height = layer.isLine ? 2 : 10;
            fillRounded(m_painter, QRectF(snap(rest.left()), snap(rest.center().y() - (height / 2)), 10, height),
                        colorOf(layer.ink), height / 5);
            drawLabel(m_painter, QRectF(rest.left() + 14, rest.top(), width, rest.height()), text,
                      m_cursor ? tokens().text : tokens().muted);
            rest.setLeft(rest.left() + width);
        }
    }

    [[nodiscard]] QString labelOf(Time time, int decimals) const {
        return qstr(m_chart.counts.empty() ? formatMoment(time, decimals) : formatEvent(time, m_chart.counts));
    }

    /// Enough digits to tell one pixel from the next.
    [[nodiscard]] QString labelOf(Time time) const {
        return labelOf(time, timeTicks(m_chart.range, m_layout.timeAxis.width()).decimals);
    }

    void paintTimeAxis() {
        const auto& axis = m_layout.timeAxis;
        const auto ticks = timeTicks(m_chart.range, axis.width() / (m_chart.range.span() < kMillisecond ? 130 : 90));
        for (const auto time : ticks.times) {
            if (!m_chart.counts.empty() && time % kUntimedEvent != 0) continue;
            const auto text = labelOf(time, ticks.decimals);
            const auto x = std::min(xOf(time), axis.right() - 4.0 - (3 * std::max(ticks.decimals - 2, 0)));
            const auto isCoveredBy = [&](std::optional<Time> flagged) {
                return flagged && m_chart.range.contains(*flagged) &&
                       placeOfFlag({xOf(*flagged), 0}, labelOf(*flagged)).intersects(placeOfFlag({x, 0}, text));
            };
            if (isCoveredBy(m_chart.shown) || isCoveredBy(m_cursor)) continue;
            drawLabel(m_painter, QRectF(x - 60, axis.top(), 120, axis.height()), text, tokens().muted,
                      Qt::AlignHCenter);
        }
    }

    void paintPlot(const Plot& plot, const QRectF& area, bool isLane) {
        const PlotScale yOf(plot, area, isLane);
        const auto& axis = yOf.axis;
        const auto labelAt = [&](qreal y) { return QRectF(2, y - 8, area.left() - 10, 16); };
        if (isLane) {
            auto fill = tokens().freeSpace;
            fill.setAlpha(130);
            fillRounded(m_painter, area, fill, 2);
            drawLabel(m_painter, labelAt(area.center().y()), qstr(plot.title), tokens().muted, Qt::AlignRight);
        }
        for (int line = 0; !isLane && line * axis.step <= axis.top; ++line) {
            const auto y = snap(yOf(line * axis.step));
            m_painter.fillRect(QRectF(area.left(), y, area.width(), 1), tokens().border);
            drawLabel(m_painter, labelAt(y), qstr(axisLabel(line * axis.step, plot.unit)), tokens().muted,
                      Qt::AlignRight);
        }
        paintStacks(plot, yOf);
        paintBars(plot, yOf);
        for (const auto& layer : plot.layers) {
            if (layer.isLine) paintLine(plot, layer, yOf);
        }
        if (yOf.nearLimit) {
            const auto y = snap(yOf(static_cast<double>(*plot.limit))) + 0.5;
            m_painter.setPen(QPen(tokens().error, 1, Qt::DashLine));
            m_painter.drawLine(QPointF(area.left(), y), QPointF(area.right(), y));
            drawLabel(m_painter, QRectF(area.left() + 24, y - 16, 200, 16),
                      "capacity " + qstr(formatBytes(*plot.limit)), tokens().error);
        }
        for (const auto& gap : m_chart.gaps) {
            m_painter.fillRect(
                QRectF(xOf(gap.from), area.top(), std::max(xOf(gap.to) - xOf(gap.from), 2.0), area.height()),
                QBrush(tokens().muted, Qt::BDiagPattern));
        }
    }

    void paintBars(const Plot& plot, const PlotScale& yOf) {
        const Bar* selected = nullptr;
        for (const auto& bar : plot.bars) {
            auto area = placeOfBar(bar, m_layout, m_chart.range, yOf);
            area.adjust(0, area.height() >= 3 ? 1 : 0, area.width() >= 3 ? -1 : 0, 0);
            auto color = colorOf(bar.ink);
            // A bar that is thinner than a pixel is drawn fainter, or many small ones would look large.
            const auto thickness = std::clamp(yOf(0) - yOf(static_cast<double>(bar.height)), 0.2, 1.0);
            color.setAlpha(bar.block == 0 ? 70 : static_cast<int>(190 * thickness));
            m_painter.fillRect(area, color);
            if (area.height() >= 12 && area.width() >= 50)
                drawLabel(m_painter, area.adjusted(4, 0, -4, 0), qstr(bar.name), tokens().text);
            if (bar.block != 0 && bar.block == m_selected) selected = &bar;
        }
        m_painter.setPen(QPen(tokens().text, 2, Qt::SolidLine, Qt::SquareCap, Qt::MiterJoin));
        if (selected != nullptr) m_painter.drawRect(placeOfBar(*selected, m_layout, m_chart.range, yOf));
    }

    /// Rectangles, with no antialiasing and no outline, are by far the fastest way to fill a jagged area.
    template <typename Scale> void paintStacks(const Plot& plot, Scale yOf) {
        std::vector<double> stacked(plot.columns.count);
        for (const auto& layer : plot.layers) {
            if (layer.isLine) continue;
            const auto color = colorOf(layer.ink);
            QRectF run;
            for (std::size_t column = 0; column < stacked.size(); ++column) {
                if (!(layer.values[column] > 0)) continue;
                const auto [left, right] = edgesOf(plot.columns, column);
                const auto bottom = snap(yOf(stacked[column]));
                const auto top = snap(yOf(stacked[column] += layer.values[column]));
                const QRectF piece(QPointF(left, top),
                                   QPointF(plot.asBars && right - left > 3 ? right - 1 : right, bottom));
                if (piece.top() == run.top() && piece.bottom() == run.bottom() && piece.left() == run.right()) {
                    run.setRight(piece.right());
                } else {
                    m_painter.fillRect(std::exchange(run, piece), color);
                }
            }
            m_painter.fillRect(run, color);
        }
    }

    template <typename Scale> void paintLine(const Plot& plot, const Layer& layer, Scale yOf) {
        constexpr qreal kThickness = 1.5;
        const auto thickness = snap(kThickness - 0.01);
        const auto color = colorOf(layer.ink);
        qreal previous = NAN;
        for (std::size_t column = 0; column < layer.values.size();) {
            const auto value = layer.values[column];
            const auto left = edgesOf(plot.columns, column).first;
            ++column;
            while (column < layer.values.size() && layer.values[column] == value) ++column;
            if (std::isnan(value)) {
                previous = NAN;
                continue;
            }
            const auto y = snap(yOf(value)) - thickness;
            m_painter.fillRect(QRectF(left, y, edgesOf(plot.columns, column - 1).second - left, thickness), color);
            if (!std::isnan(previous))
                m_painter.fillRect(QRectF(left, std::min(y, previous), thickness, std::abs(y - previous) + thickness),
                                   color);
            previous = y;
        }
    }

    [[nodiscard]] QRectF placeOfFlag(QPointF centre, const QString& text) const {
        const qreal width = std::max(m_painter.fontMetrics().horizontalAdvance(text) + 10, 18);
        const auto left = std::min(centre.x() - (width / 2), m_layout.timeAxis.right() + 12 - width);
        return {snap(left), centre.y() - 9, width, 18};
    }

    void paintFlag(QPointF centre, const QString& text, const QColor& fill) {
        const auto flag = placeOfFlag(centre, text);
        fillRounded(m_painter, flag, fill, 4);
        drawLabel(m_painter, flag, text, tokens().panel, Qt::AlignHCenter);
    }

    void paintPin(const Chart::Pin& pin) {
        if (!m_chart.range.contains(pin.time)) return;
        const QRectF area = m_layout.plots.front();
        const auto color = pin.isAlarm ? tokens().error : tokens().accent;
        const auto x = xOf(pin.time) + 0.5;
        m_painter.setPen(QPen(color, 1, Qt::DashLine));
        m_painter.drawLine(QPointF(x, area.top()), QPointF(x, area.bottom()));
        paintFlag({x, area.top()}, qstr(pin.label), color);
    }

    void paintShownMoment(Time time) {
        if (!m_chart.range.contains(time)) return;
        const auto top = m_layout.plots.front().top();
        m_painter.fillRect(QRectF(xOf(time) - 1, top, 2, m_layout.timeAxis.top() + 2 - top), tokens().accent);
        paintFlag({xOf(time), QRectF(m_layout.timeAxis).center().y()}, labelOf(time), tokens().accent);
    }

    void paintCrosshair(Time time) {
        const auto x = xOf(time);
        const auto top = m_layout.plots.front().top();
        m_painter.fillRect(QRectF(x, top, 1, m_layout.timeAxis.top() + 2 - top), tokens().text);

        paintFlag({x, QRectF(m_layout.timeAxis).center().y()}, labelOf(time), tokens().text);
        for (std::size_t index = 1; index < std::min(m_chart.plots.size(), m_layout.plots.size()); ++index) {
            const auto& plot = m_chart.plots[index];
            if (plot.layers.empty()) continue;
            paintFlag({x, QRectF(m_layout.plots[index]).center().y()},
                      qstr(legendValue(plot, plot.layers.front(), time)), tokens().text);
        }
    }

    QPainter& m_painter;
    const ChartLayout& m_layout;
    const Chart& m_chart;
    std::optional<Time> m_cursor;
    Id m_selected;
    qreal m_scale;
};

} // namespace

ChartLayout::ChartLayout(QSize size, std::size_t plotCount)
    : legend(kPadding, 10, size.width() - (2 * kPadding), 22),
      timeAxis(kLabelWidth, size.height() - 30, std::max(size.width() - kLabelWidth - 24, 1), 24) {
    constexpr int kTop = 48;
    constexpr int kLeastMainHeight = 60;
    const int height = timeAxis.top() - kTop;
    const int lanes = std::clamp((height - kLeastMainHeight) / (kLaneHeight + kLaneGap), 0,
                                 std::max(static_cast<int>(plotCount) - 1, 0));
    plots.emplace_back(timeAxis.left(), kTop, timeAxis.width(),
                       std::max(height - (lanes * (kLaneHeight + kLaneGap)), 1));
    for (int lane = 0; lane < lanes; ++lane)
        plots.emplace_back(timeAxis.left(), plots.back().bottom() + 1 + kLaneGap, timeAxis.width(), kLaneHeight);
}

qreal ChartLayout::xOf(Time time, TimeRange range) const {
    return timeAxis.left() + (timeAxis.width() * static_cast<double>(time - range.from) /
                              static_cast<double>(std::max<Time>(range.span(), 1)));
}

Time ChartLayout::timeAt(qreal x, TimeRange range) const {
    return range.from + static_cast<Time>(std::clamp((x - timeAxis.left()) / timeAxis.width(), -1.0, 2.0) *
                                          static_cast<double>(range.span()));
}

std::string legendValue(const Plot& plot, const Layer& layer, std::optional<Time> cursor) {
    if (!cursor || layer.values.empty())
        return layer.current.index() == 0 ? std::string() : format(layer.current, plot.unit);
    const auto column = columnAt(plot.columns, *cursor);
    if (!column || std::isnan(layer.values[*column])) return std::string(kUnknownText);
    const auto value = layer.values[*column];
    return format(plot.unit == Unit::Fraction ? Value(value)
                                              : Value(static_cast<std::uint64_t>(std::min(std::round(value), 0x1p63))),
                  plot.unit);
}

void paintChart(QPainter& painter, const ChartLayout& layout, const Chart& chart, std::optional<Time> cursor,
                Id selected) {
    if (!chart.plots.empty()) ChartPainter(painter, layout, chart, cursor, selected).paint();
}

const Bar* barAt(const ChartLayout& layout, const Chart& chart, QPointF point) {
    for (std::size_t index = 0; index < std::min(chart.plots.size(), layout.plots.size()); ++index) {
        const PlotScale yOf(chart.plots[index], layout.plots[index], index > 0);
        for (const auto& bar : chart.plots[index].bars) {
            if (placeOfBar(bar, layout, chart.range, yOf).contains(point)) return &bar;
        }
    }
    return nullptr;
}

} // namespace tenure::ui
