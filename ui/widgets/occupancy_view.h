#pragma once

#include <tenure/analysis/occupancy.h>

#include <QWidget>

namespace tenure::ui {

/// Reserved memory in address order. The wheel and +/- zoom, dragging and the arrows scroll, and Home shows all.
class OccupancyView : public QWidget {
    Q_OBJECT

public:
    OccupancyView();

    [[nodiscard]] OccupancyQuery query() const;
    void setMap(std::shared_ptr<const Occupancy> map, Id selected);
    [[nodiscard]] const Occupancy& map() const { return *m_map; }
    /// The scale, in words.
    [[nodiscard]] QString note() const;
    [[nodiscard]] const Occupancy::Piece* pieceAt(QPointF point) const;
    [[nodiscard]] QString toolTipAt(QPointF point) const;

signals:
    void queryChanged();
    void selected(tenure::Selection selection);

protected:
    bool event(QEvent* event) override;
    void paintEvent(QPaintEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;
    void wheelEvent(QWheelEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;

private:
    [[nodiscard]] qreal rowPitch() const;
    /// In rows, as in Occupancy.
    [[nodiscard]] double positionAt(QPointF point) const;
    /// Calls `use` with the span's rectangle in each row that it touches.
    template <typename Use> void eachRect(Occupancy::Span span, Use use) const;
    [[nodiscard]] double shareOfRows(double rows) const;
    void zoomAt(double factor, double position);
    void scrollTo(double start);

    std::shared_ptr<const Occupancy> m_map = std::make_shared<Occupancy>();
    Id m_selected = 0;
    double m_zoom = 1;
    double m_start = 0;
    QPointF m_pressPoint;
    double m_pressStart = 0;
};

} // namespace tenure::ui
