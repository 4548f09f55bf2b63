#pragma once

#include "widgets/chart_painter.h"

#include <QWidget>

namespace tenure::ui {

/// A chart on its card. A click goes to that moment. The wheel and +/- zoom, dragging and the arrows pan, Home fits the
/// run and End follows it.
class ChartView : public QWidget {
    Q_OBJECT

public:
    ChartView();

    void setChart(std::shared_ptr<const Chart> chart, Id selected = 0);
    [[nodiscard]] const Chart& chart() const { return *m_chart; }
    [[nodiscard]] std::size_t plotPixels() const { return static_cast<std::size_t>(layOut().timeAxis.width()); }
    /// The moment under the crosshair.
    [[nodiscard]] std::optional<Time> cursorTime() const;
    void zoom(double factor);
    /// Moves the range, if need be, so that it has this time.
    void reveal(Time time);

signals:
    /// As in View.
    void rangeWanted(tenure::Time span, std::optional<tenure::Time> end);
    void resized();
    void jumpWanted(tenure::Jump jump);
    void selected(tenure::Selection selection);

protected:
    bool event(QEvent* event) override;
    void paintEvent(QPaintEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;
    void leaveEvent(QEvent* event) override;
    void wheelEvent(QWheelEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;

private:
    [[nodiscard]] ChartLayout layOut() const { return {size(), m_chart->plots.size()}; }
    void want(TimeRange range);

    std::shared_ptr<const Chart> m_chart = std::make_shared<Chart>();
    TimeRange m_range; ///< The chart's, or the one last asked for.
    std::optional<qreal> m_pointerX;
    Id m_selected = 0;
    qreal m_pressX = 0;
    TimeRange m_pressRange;
};

} // namespace tenure::ui
