#include "widgets/occupancy_view.h"

#include "theme/text.h"
#include "widgets/painting.h"

#include <QMouseEvent>
#include <QToolTip>

#include <cmath>

namespace tenure::ui {

OccupancyView::OccupancyView() {
    setAccessibleName("Occupancy map");
    setFocusPolicy(Qt::StrongFocus);
    setMinimumHeight(50);
    setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Expanding);
}

OccupancyQuery OccupancyView::query() const {
    return {static_cast<std::size_t>(std::clamp(height() / 26, 2, 32)), static_cast<std::size_t>(width()), m_zoom,
            m_start};
}

void OccupancyView::setMap(std::shared_ptr<const Occupancy> map, Id selected) {
    m_map = std::move(map);
    m_selected = selected;
    update();
}

QString OccupancyView::note() const {
    if (m_map->totalBytes == 0) return {};
    auto text = "one row is " + formatBytes(m_map->rowBytes) +
                (m_map->packed ? ", in address order without the gaps" : ", in address order");
    if (m_map->query.zoom > 1)
        text += ", from " + formatBytes(m_map->firstByte) + " of " + formatBytes(m_map->totalBytes);
    return qstr(text);
}

qreal OccupancyView::rowPitch() const {
    return height() / static_cast<qreal>(std::max<std::size_t>(m_map->query.rows, 1));
}

double OccupancyView::positionAt(QPointF point) const {
    return std::floor(point.y() / rowPitch()) + std::clamp(point.x() / width(), 0.0, 1.0);
}

template <typename Use> void OccupancyView::eachRect(Occupancy::Span span, Use use) const {
    const auto scale = devicePixelRatioF();
    const auto snap = [&](double coordinate) { return std::round(coordinate * scale) / scale; };
    for (auto row = static_cast<int>(span.from); row < span.to; ++row) {
        const auto left = snap(std::max(span.from - row, 0.0) * width());
        const auto right = snap(std::min(span.to - row, 1.0) * width());
        use(QRectF(left, snap(row * rowPitch()), std::max(right - left, 1 / scale), snap(rowPitch() - 5)));
    }
}

void OccupancyView::paintEvent(QPaintEvent* /*event*/) {
    QPainter painter(this);
    painter.setFont(fontOf(Type::Caption));
    if (m_map->totalBytes == 0)
        drawLabel(painter, rect(), "No memory is reserved on this device", tokens().muted, Qt::AlignHCenter);
    for (const auto& segment : m_map->segments)
        eachRect(segment, [&](const QRectF& area) { painter.fillRect(area, tokens().freeSpace); });
    for (const auto& piece : m_map->pieces) {
        auto color = categoryColor(piece.category);
        if (piece.fill < 0.9) color.setAlphaF(static_cast<float>(0.35 + (0.65 * piece.fill)));
        eachRect(piece.span, [&](const QRectF& area) {
            painter.fillRect(area, color);
            if (piece.id != 0 && area.right() < width())
                painter.fillRect(QRectF(area.right() - 1, area.top(), 1, area.height()), tokens().panel);
        });
    }
    for (const auto& segment : m_map->segments) {
        eachRect({segment.from, segment.from + 1e-9}, [&](const QRectF& edge) {
            if (edge.left() > 0)
                painter.fillRect(QRectF(edge.left() - 3, edge.top(), 3, edge.height()), tokens().panel);
        });
    }
    if (m_map->largestFreeBytes) {
        QRectF widest;
        eachRect(m_map->largestFree,
                 [&](const QRectF& area) { widest = area.width() > widest.width() ? area : widest; });
        const auto size = qstr(formatBytes(*m_map->largestFreeBytes));
        for (const QString& text : {"largest free block · " + size, size + " free"}) {
            if (painter.fontMetrics().horizontalAdvance(text) + 12 > widest.width()) continue;
            drawLabel(painter, widest, text, tokens().muted, Qt::AlignHCenter);
            break;
        }
    }
    for (const auto& piece : m_map->pieces) {
        if (piece.id == 0 || piece.id != m_selected) continue;
        painter.setPen(QPen(tokens().text, 2, Qt::SolidLine, Qt::SquareCap, Qt::MiterJoin));
        eachRect(piece.span, [&](const QRectF& area) { painter.drawRect(area.adjusted(1, 1, -1, -1)); });
    }
    drawFocusRing(painter, *this);
}

const Occupancy::Piece* OccupancyView::pieceAt(QPointF point) const {
    const auto position = positionAt(point);
    const auto slack = 1.0 / width();
    const auto piece =
        std::ranges::find_if(m_map->pieces, [&](const auto& each) { return each.span.to + slack > position; });
    return piece != m_map->pieces.end() && piece->span.from <= position + slack ? &*piece : nullptr;
}

QString OccupancyView::toolTipAt(QPointF point) const {
    const auto* piece = pieceAt(point);
    if (piece == nullptr) return {};
    const auto facts = qstr(formatBytes(piece->bytes)) + " · " + qstr(kCategoryNames.at(piece->category));
    if (piece->id != 0) return asToolTip((piece->name.empty() ? "(unnamed)" : shown(piece->name)) + '\n' + facts);
    return asToolTip(qstr(formatCount(piece->count, "small block")) + ", drawn together\n" + facts +
                     "\nZoom in with the wheel to see each.");
}

bool OccupancyView::event(QEvent* event) {
    if (event->type() != QEvent::ToolTip) return QWidget::event(event);
    const auto* help = static_cast<QHelpEvent*>(event);
    QToolTip::showText(help->globalPos(), toolTipAt(help->pos()), this);
    return true;
}

double OccupancyView::shareOfRows(double rows) const {
    return rows * static_cast<double>(m_map->rowBytes) /
           static_cast<double>(std::max<std::uint64_t>(m_map->totalBytes, 1));
}

void OccupancyView::scrollTo(double start) {
    m_start = std::clamp(start, 0.0, 1 - (1 / m_zoom));
    emit queryChanged();
}

void OccupancyView::zoomAt(double factor, double position) {
    constexpr double kFewestBytesShown = 16 << 10;
    const auto total = static_cast<double>(std::max<std::uint64_t>(m_map->totalBytes, 1));
    m_zoom = std::clamp(m_zoom * factor, 1.0, std::max(total / kFewestBytesShown, 1.0));
    const auto anchor = (static_cast<double>(m_map->firstByte) / total) + shareOfRows(position);
    scrollTo(anchor - (shareOfRows(position) * m_map->query.zoom / m_zoom));
}

void OccupancyView::resizeEvent(QResizeEvent* /*event*/) {
    emit queryChanged();
}

void OccupancyView::mousePressEvent(QMouseEvent* event) {
    m_pressPoint = event->position();
    m_pressStart = m_start;
}

void OccupancyView::mouseMoveEvent(QMouseEvent* event) {
    scrollTo(m_pressStart + shareOfRows((m_pressPoint.y() - event->position().y()) / rowPitch()));
}

void OccupancyView::mouseReleaseEvent(QMouseEvent* event) {
    if (event->button() != Qt::LeftButton || (event->position() - m_pressPoint).manhattanLength() > 4) return;
    const auto* piece = pieceAt(event->position());
    if (piece != nullptr && piece->id != 0) emit selected({Kind::Block, piece->id});
    if (piece != nullptr && piece->id == 0) zoomAt(8, positionAt(event->position()));
}

void OccupancyView::wheelEvent(QWheelEvent* event) {
    zoomAt(std::pow(1.5, event->angleDelta().y() / 120.0), positionAt(event->position()));
}

void OccupancyView::keyPressEvent(QKeyEvent* event) {
    const auto middle = static_cast<double>(m_map->query.rows) / 2;
    switch (event->key()) {
    case Qt::Key_Plus:
    case Qt::Key_Equal: return zoomAt(2, middle);
    case Qt::Key_Minus: return zoomAt(0.5, middle);
    case Qt::Key_Home: return zoomAt(0, middle);
    case Qt::Key_Up: return scrollTo(m_start - shareOfRows(1));
    case Qt::Key_Down: return scrollTo(m_start + shareOfRows(1));
    default: QWidget::keyPressEvent(event);
    }
}

} // namespace tenure::ui
