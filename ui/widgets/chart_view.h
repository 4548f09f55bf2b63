#pragma once

#include "widgets/chart_painter.h"

#include <QWidget>

namespace tenure::ui {

/// A chart on its card. The wheel and +/- zoom, dragging and the arrows pan, Home fits the run and End follows it.
class ChartView : public QWidget {
    Q_OBJECT

public:
    ChartView();

    void setChart(std::shared_ptr<const Chart> chart);
    [[nodiscard]] const Chart& chart() const { return *m_chart; }
    [[nodiscard]] std::size_t plotPixels() const { return static_cast<std::size_t>(layOut().timeAxis.width()); }
    /// The moment under the crosshair.
    [[nodiscard]] std::optional<Time> cursorTime() const;
    void zoom(double factor);

signals:
    /// As in View.
    void rangeWanted(tenure::Time span, std::optional<tenure::Time> end);
    void resized();

protected:
    void paintEvent(QPaintEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseDoubleClickEvent(QMouseEvent* event) override;
    void leaveEvent(QEvent* event) override;
    void wheelEvent(QWheelEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;

private:
    [[nodiscard]] ChartLayout layOut() const { return {size(), m_chart->plots.size()}; }
    void want(TimeRange range);

    std::shared_ptr<const Chart> m_chart = std::make_shared<Chart>();
    TimeRange m_range; ///< The chart's, or the one last asked for.
    std::optional<qreal> m_pointerX;
    qreal m_pressX = 0;
    TimeRange m_pressRange;
};

} // namespace tenure::ui
