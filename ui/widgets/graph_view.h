#pragma once

#include <tenure/analysis/graph_drawing.h>

#include <QAbstractScrollArea>

namespace tenure::ui {

/// Draws a graph, each node above the kernel and tensors that it uses. The wheel zooms, dragging pans, and Home fits
/// it.
class GraphView : public QAbstractScrollArea {
    Q_OBJECT

public:
    GraphView();

    void setDrawing(const GraphDrawing& drawing, Selection selected);
    [[nodiscard]] const GraphDrawing& drawing() const { return m_drawing; }
    /// In the viewport. Line 0 is the node itself; the rest are its attachments.
    [[nodiscard]] QRectF placeOf(std::size_t node, std::size_t line) const;

signals:
    void selected(tenure::Selection selection);

protected:
    void paintEvent(QPaintEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;
    void wheelEvent(QWheelEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;

private:
    [[nodiscard]] QTransform toViewport() const;
    [[nodiscard]] QRectF boxOf(std::size_t node, std::size_t line) const;
    void paintEdges(QPainter& painter, const QRectF& visible) const;
    void paintNode(QPainter& painter, std::size_t index) const;
    void setScale(double scale, QPointF anchor);
    void fitScrollBars();

    GraphDrawing m_drawing;
    Selection m_selected;
    std::vector<qreal> m_rowTops;
    QSizeF m_extent;
    double m_scale = 1;
    QPoint m_pressPoint;
    QPoint m_pressScroll;
};

} // namespace tenure::ui
