#include "widgets/flame_view.h"

#include "theme/text.h"
#include "widgets/painting.h"

#include <QHelpEvent>
#include <QScrollBar>
#include <QToolTip>

namespace tenure::ui {
namespace {

constexpr int kFlameRow = 22;

} // namespace

FlameView::FlameView() {
    setObjectName("canvas");
    setAccessibleName("Flame graph");
    setFrameShape(NoFrame);
    setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Ignored);
    setMinimumHeight(90);
    viewport()->setAutoFillBackground(false);
    viewport()->setCursor(Qt::PointingHandCursor);
    verticalScrollBar()->setSingleStep(kFlameRow);
}

void FlameView::setFlame(std::shared_ptr<const Flame> flame, const QString& filter) {
    m_flame = std::move(flame);
    m_words = filter.split(' ', Qt::SkipEmptyParts);
    const auto rows = m_flame->boxes.empty() ? 0 : static_cast<int>(m_flame->boxes.back().depth) + 1;
    verticalScrollBar()->setPageStep(viewport()->height());
    verticalScrollBar()->setMaximum(std::max((rows * kFlameRow) - viewport()->height(), 0));
    viewport()->update();
}

QRectF FlameView::placeOf(std::size_t box) const {
    const auto& drawn = m_flame->boxes[box];
    const auto whole = std::max<std::uint64_t>(m_flame->boxes[m_flame->focus].tally.bytes, 1);
    const auto xOf = [&](std::uint64_t bytes) {
        return std::round(viewport()->width() * static_cast<double>(std::min(bytes, whole)) /
                          static_cast<double>(whole));
    };
    const auto left = xOf(drawn.from);
    return {left, (static_cast<qreal>(drawn.depth) * kFlameRow) - verticalScrollBar()->value(),
            std::max(xOf(drawn.from + drawn.tally.bytes) - left - 1, 1.0), kFlameRow - 1};
}

void FlameView::paintEvent(QPaintEvent* /*event*/) {
    QPainter painter(viewport());
    if (m_flame->boxes.empty() || m_flame->boxes.front().tally.count == 0) {
        drawLabel(painter, viewport()->rect(), "Nothing is allocated at this moment", tokens().muted, Qt::AlignHCenter);
        return;
    }
    painter.setFont(fontOf(Type::Caption));
    for (std::size_t index = 0; index < m_flame->boxes.size(); ++index) {
        const auto& box = m_flame->boxes[index];
        const auto area = placeOf(index);
        if (!area.intersects(viewport()->rect())) continue;
        const auto name = qstr(box.name);
        const bool matches =
            std::ranges::all_of(m_words, [&](const QString& word) { return name.contains(word, Qt::CaseInsensitive); });
        auto color = index == 0 || index < m_flame->focus ? tokens().muted : categoryColor(box.category);
        color.setAlpha(matches ? 130 : 30);
        painter.fillRect(area, color);
        auto room = area.adjusted(5, 0, -5, 0);
        const auto ink = matches ? tokens().text : tokens().muted;
        if (room.width() > 150)
            room.setRight(room.right() - 8 -
                          drawLabel(painter, room, qstr(formatBytes(box.tally.bytes)), ink, Qt::AlignRight));
        if (room.width() > 24) drawLabel(painter, room, name, ink);
    }
    drawFocusRing(painter, *this);
}

std::optional<std::size_t> FlameView::boxAt(QPointF point) const {
    for (std::size_t index = 0; index < m_flame->boxes.size(); ++index) {
        if (placeOf(index).adjusted(0, 0, 1, 1).contains(point)) return index;
    }
    return std::nullopt;
}

bool FlameView::viewportEvent(QEvent* event) {
    if (event->type() != QEvent::ToolTip) return QAbstractScrollArea::viewportEvent(event);
    const auto* help = static_cast<QHelpEvent*>(event);
    std::string text;
    if (const auto index = boxAt(help->pos())) {
        const auto& box = m_flame->boxes[*index];
        const auto share = static_cast<double>(box.tally.bytes) /
                           static_cast<double>(std::max<std::uint64_t>(m_flame->boxes.front().tally.bytes, 1));
        text = box.name + '\n' + formatBytes(box.tally.bytes) + " in " + formatCount(box.tally.count, "tensor") +
               " · " + formatFraction(share) + " · mostly " + std::string(kCategoryNames.at(box.category));
    }
    QToolTip::showText(help->globalPos(), asToolTip(qstr(text)), this);
    return true;
}

void FlameView::mouseReleaseEvent(QMouseEvent* event) {
    if (const auto box = boxAt(event->position())) emit focusWanted(m_flame->pathTo(*box));
}

void FlameView::keyPressEvent(QKeyEvent* event) {
    if (event->key() == Qt::Key_Home) return emit focusWanted({});
    QAbstractScrollArea::keyPressEvent(event);
}

} // namespace tenure::ui
