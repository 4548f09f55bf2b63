#include "widgets/graph_view.h"

#include "theme/text.h"
#include "widgets/painting.h"

#include <QMouseEvent>
#include <QPainterPath>
#include <QScrollBar>

#include <cmath>

namespace tenure::ui {
namespace {

constexpr qreal kNodeWidth = 164;
constexpr qreal kNodePitch = kNodeWidth + 36;
constexpr qreal kHeadHeight = 26;
constexpr qreal kLineHeight = 18;
constexpr qreal kRowGap = 14;

} // namespace

GraphView::GraphView() {
    setObjectName("canvas");
    setAccessibleName("Graph drawing");
    setFrameShape(NoFrame);
    viewport()->setAutoFillBackground(false);
    setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Ignored);
    setMinimumHeight(90);
    for (auto* bar : {horizontalScrollBar(), verticalScrollBar()}) bar->setSingleStep(40);
}

void GraphView::setDrawing(const GraphDrawing& drawing, Selection selected) {
    if (drawing == m_drawing && selected == m_selected) return;
    const bool isAnother = drawing.title != m_drawing.title;
    m_drawing = drawing;
    m_selected = selected;
    std::vector<qreal> heights;
    qreal width = 0;
    for (const auto& node : m_drawing.nodes) {
        heights.resize(std::max(heights.size(), node.row + 1));
        heights[node.row] =
            std::max(heights[node.row], kHeadHeight + 4 + (kLineHeight * static_cast<qreal>(node.attachments.size())));
        width = std::max(width, (static_cast<qreal>(node.column) * kNodePitch) + kNodeWidth);
    }
    m_rowTops = {kRowGap};
    for (const auto height : heights) m_rowTops.push_back(m_rowTops.back() + height + kRowGap);
    m_extent = {width + 1, m_rowTops.back()};
    fitScrollBars();
    if (isAnother) horizontalScrollBar()->setValue(0);
}

void GraphView::fitScrollBars() {
    const auto overflow = (m_extent * m_scale).toSize() - viewport()->size();
    horizontalScrollBar()->setRange(0, std::max(overflow.width(), 0));
    horizontalScrollBar()->setPageStep(viewport()->width());
    verticalScrollBar()->setRange(0, std::max(overflow.height(), 0));
    verticalScrollBar()->setPageStep(viewport()->height());
    viewport()->update();
}

QTransform GraphView::toViewport() const {
    const auto slack = std::floor(std::max(viewport()->height() - (m_extent.height() * m_scale), 0.0) / 2);
    return QTransform::fromTranslate(-horizontalScrollBar()->value(), slack - verticalScrollBar()->value())
        .scale(m_scale, m_scale);
}

QRectF GraphView::boxOf(std::size_t node, std::size_t line) const {
    const auto& drawn = m_drawing.nodes[node];
    const QRectF head(static_cast<qreal>(drawn.column) * kNodePitch, m_rowTops[drawn.row], kNodeWidth, kHeadHeight);
    return line == 0 ? head
                     : QRectF(head.left(), head.bottom() + (kLineHeight * static_cast<qreal>(line - 1)), kNodeWidth,
                              kLineHeight);
}

QRectF GraphView::placeOf(std::size_t node, std::size_t line) const {
    return toViewport().mapRect(boxOf(node, line));
}

/// An edge that skips columns runs in the lane above its row, so that it does not seem to pass through other nodes.
void GraphView::paintEdges(QPainter& painter, const QRectF& visible) const {
    for (std::size_t index = 0; index < m_drawing.nodes.size(); ++index) {
        const auto& node = m_drawing.nodes[index];
        const auto target = boxOf(index, 0);
        for (const auto input : node.inputs) {
            const auto source = boxOf(input, 0);
            const QPointF from(source.right(), source.center().y());
            const QPointF to(target.left() - 5, target.center().y());
            if (to.x() < visible.left() || from.x() > visible.right()) continue;
            QPainterPath path(from);
            const auto curveTo = [&](QPointF end) {
                const auto middle = (path.currentPosition().x() + end.x()) / 2;
                path.cubicTo({middle, path.currentPosition().y()}, {middle, end.y()}, end);
            };
            if (node.column > m_drawing.nodes[input].column + 1) {
                const auto lane = source.top() - 4 - (3 * static_cast<qreal>(m_drawing.nodes[input].column % 3));
                curveTo({from.x() + 30, lane});
                path.lineTo(to.x() - 26, lane);
            }
            curveTo(to);
            const bool marked = m_selected.id == node.id || m_selected.id == m_drawing.nodes[input].id;
            auto color = marked ? tokens().accent : tokens().muted;
            drawArrow(painter, to + QPointF(2, 0), color, -90);
            if (!marked) color.setAlpha(150);
            painter.strokePath(path, QPen(color, marked ? 2 : 1));
        }
    }
}

void GraphView::paintNode(QPainter& painter, std::size_t index) const {
    const auto& node = m_drawing.nodes[index];
    const auto head = boxOf(index, 0);
    const bool marked = m_selected.id == node.id;
    const auto whole =
        head.united(boxOf(index, node.attachments.size())).adjusted(0, 0, 0, node.attachments.empty() ? 0 : 4);
    fillRounded(painter, whole, marked ? tokens().selection : tokens().window, kCorner,
                marked ? tokens().accent : tokens().border);
    auto room = head.adjusted(8, 0, -8, 0);
    if (node.attachments.empty()) {
        painter.setFont(fontOf(Type::Caption));
        room.setRight(room.right() - 6 -
                      drawLabel(painter, room.adjusted(room.width() / 2, 0, 0, 0), qstr(node.operation), tokens().muted,
                                Qt::AlignRight));
    }
    painter.setFont(fontOf(Type::Title));
    drawLabel(painter, room, qstr(node.name), tokens().text, Qt::AlignLeft, Qt::ElideMiddle);
    painter.setFont(fontOf(Type::Caption));
    for (std::size_t line = 0; line < node.attachments.size(); ++line) {
        const auto& attachment = node.attachments[line];
        const auto box = boxOf(index, line + 1);
        if (attachment.object == m_selected)
            fillRounded(painter, box.adjusted(3, 0, -3, 0), tokens().selection, 4, tokens().accent);
        const QRectF sign(box.left() + 8, box.center().y() - 4, 8, 8);
        if (attachment.category) fillRounded(painter, sign, categoryColor(*attachment.category), 2);
        if (!attachment.category) fillRounded(painter, sign, {}, 4, tokens().accent);
        auto text = box.adjusted(21, 0, -8, 0);
        text.setRight(text.right() - 4 -
                      drawLabel(painter, text, qstr(attachment.figure), tokens().muted, Qt::AlignRight));
        drawLabel(painter, text, qstr(attachment.name), tokens().text, Qt::AlignLeft, Qt::ElideMiddle);
    }
}

void GraphView::paintEvent(QPaintEvent* /*event*/) {
    QPainter painter(viewport());
    if (m_drawing.nodes.empty())
        drawLabel(painter, viewport()->rect(), "The program has no graphs", tokens().muted, Qt::AlignHCenter);
    drawFocusRing(painter, *this);
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setTransform(toViewport());
    const auto visible = toViewport().inverted().mapRect(QRectF(viewport()->rect()));
    paintEdges(painter, visible);
    for (std::size_t index = 0; index < m_drawing.nodes.size(); ++index) {
        if (boxOf(index, 0).united(boxOf(index, m_drawing.nodes[index].attachments.size())).intersects(visible))
            paintNode(painter, index);
    }
}

void GraphView::resizeEvent(QResizeEvent* /*event*/) {
    fitScrollBars();
}

void GraphView::mousePressEvent(QMouseEvent* event) {
    m_pressPoint = event->pos();
    m_pressScroll = {horizontalScrollBar()->value(), verticalScrollBar()->value()};
}

void GraphView::mouseMoveEvent(QMouseEvent* event) {
    const auto scroll = m_pressScroll + m_pressPoint - event->pos();
    horizontalScrollBar()->setValue(scroll.x());
    verticalScrollBar()->setValue(scroll.y());
}

void GraphView::mouseReleaseEvent(QMouseEvent* event) {
    if ((event->pos() - m_pressPoint).manhattanLength() > 4) return;
    for (std::size_t index = 0; index < m_drawing.nodes.size(); ++index) {
        const auto& node = m_drawing.nodes[index];
        for (std::size_t line = 0; line <= node.attachments.size(); ++line) {
            if (!placeOf(index, line).contains(event->position())) continue;
            return emit selected(line == 0 ? Selection{Kind::Node, node.id} : node.attachments[line - 1].object);
        }
    }
}

void GraphView::setScale(double scale, QPointF anchor) {
    const auto point = toViewport().inverted().map(anchor);
    m_scale = std::clamp(scale, 0.1, 2.0);
    fitScrollBars();
    horizontalScrollBar()->setValue(static_cast<int>((point.x() * m_scale) - anchor.x()));
    verticalScrollBar()->setValue(static_cast<int>((point.y() * m_scale) - anchor.y()));
}

void GraphView::wheelEvent(QWheelEvent* event) {
    if (event->angleDelta().y() == 0) return QAbstractScrollArea::wheelEvent(event);
    setScale(m_scale * std::pow(1.2, event->angleDelta().y() / 120.0), event->position());
}

void GraphView::keyPressEvent(QKeyEvent* event) {
    const auto centre = viewport()->rect().center();
    switch (event->key()) {
    case Qt::Key_Plus:
    case Qt::Key_Equal: return setScale(m_scale * 1.2, centre);
    case Qt::Key_Minus: return setScale(m_scale / 1.2, centre);
    case Qt::Key_Home: return setScale(std::min(viewport()->width() / std::max(m_extent.width(), 1.0), 1.0), {});
    default: QAbstractScrollArea::keyPressEvent(event);
    }
}

} // namespace tenure::ui
