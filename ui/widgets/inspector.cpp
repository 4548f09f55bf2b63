#include "widgets/inspector.h"

#include "theme/text.h"
#include "widgets/painting.h"

#include <QMouseEvent>
#include <QScrollBar>
#include <QToolTip>

namespace tenure::ui {

Inspector::Inspector() {
    setObjectName("panel");
    setAccessibleName("Inspector");
    setFixedWidth(304);
    setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    setViewportMargins(0, kCorner, 0, kCorner);
    verticalScrollBar()->setSingleStep(24);
    viewport()->setAutoFillBackground(false);
    viewport()->setMouseTracking(true);
}

void Inspector::setDetails(const std::optional<Details>& details) {
    if (details == m_details) return;
    if (!details || !m_details || details->of != m_details->of) verticalScrollBar()->setValue(0);
    m_details = details;
    viewport()->update();
}

QString Inspector::copyText() const {
    if (!m_details) return {};
    auto text = m_details->kind + ": " + m_details->title + '\n';
    if (!m_details->warning.empty()) text += m_details->warningTitle + ": " + m_details->warning + '\n';
    for (const auto& section : m_details->sections) {
        text += '\n' + section.title + '\n';
        for (const auto& line : section.lines) text += "  " + line.name + ": " + line.value + '\n';
    }
    return qstr(text);
}

QRectF Inspector::closeBox() const {
    return {viewport()->width() - 34.0, 2.0 - verticalScrollBar()->value(), 24, 24};
}

qreal Inspector::paintWarning(QPainter& painter, const Details& details, qreal y) const {
    constexpr int kFlags = Qt::TextWordWrap;
    const qreal width = viewport()->width() - (2 * kPadding);
    painter.setFont(fontOf(Type::Body));
    const auto text =
        painter.boundingRect(QRectF(kPadding + kGap, y + 30, width - (2 * kGap), 0), kFlags, qstr(details.warning));
    fillRounded(painter, QRectF(kPadding, y, width, text.height() + 40), tokens().warningFill, kCorner);
    painter.setPen(tokens().text);
    painter.drawText(QRectF(text.topLeft(), QSizeF(width - (2 * kGap), text.height())), kFlags, qstr(details.warning));
    painter.setFont(fontOf(Type::Title));
    drawLabel(painter, QRectF(text.left(), y + 8, width, 20), qstr(details.warningTitle), tokens().warning);
    return text.bottom() + 20;
}

qreal Inspector::paintSection(QPainter& painter, const Details::Section& section, qreal y) {
    QRectF line(kPadding, y, viewport()->width() - (2 * kPadding), 24);
    painter.setFont(fontOf(Type::Title));
    drawLabel(painter, line, qstr(section.title), tokens().text);
    painter.fillRect(QRectF(line.left(), line.bottom() + 2, line.width(), 1), tokens().border);
    line.translate(0, 6);
    painter.setFont(fontOf(Type::Body));
    const QFontMetricsF metrics(painter.font());
    for (const auto& entry : section.lines) {
        line.translate(0, 24);
        const bool linked = entry.link.kind != Kind::None;
        const bool isFact =
            section.title == "Facts"; // There the value is the object that is linked; elsewhere the name is.
        const auto nameWidth = std::min(metrics.horizontalAdvance(qstr(entry.name)), line.width() * 0.55);
        const auto valueWidth =
            drawLabel(painter, line.adjusted(nameWidth + 8, 0, 0, 0), qstr(entry.value),
                      linked && isFact ? tokens().accent : tokens().text, Qt::AlignRight, Qt::ElideMiddle);
        drawLabel(painter, line.adjusted(0, 0, -valueWidth - 7, 0), qstr(entry.name),
                  linked && !isFact ? tokens().accent : tokens().muted, Qt::AlignLeft, Qt::ElideMiddle);
        m_lines.emplace_back(line, entry);
    }
    return line.bottom() + 14;
}

void Inspector::paintEvent(QPaintEvent* /*event*/) {
    QPainter painter(viewport());
    m_lines.clear();
    drawFocusRing(painter, *this);
    const auto cross = closeBox().adjusted(8, 8, -8, -8);
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setPen(QPen(tokens().muted, 1.4));
    painter.drawLines({QLineF(cross.topLeft(), cross.bottomRight()), QLineF(cross.topRight(), cross.bottomLeft())});
    painter.setRenderHint(QPainter::Antialiasing, false);
    if (!m_details) {
        drawLabel(painter, viewport()->rect(), "Click a row, a block or a node", tokens().muted, Qt::AlignHCenter);
        return;
    }
    const qreal top = -verticalScrollBar()->value();
    const qreal width = viewport()->width() - (2 * kPadding);
    painter.setFont(fontOf(Type::Caption));
    drawLabel(painter, QRectF(kPadding, top + 6, width, 16), qstr(m_details->kind), tokens().muted);
    painter.setFont(fontOf(Type::Heading));
    m_lines.emplace_back(QRectF(kPadding, top + 24, width, 24), Details::Line{m_details->kind, m_details->title, {}});
    drawLabel(painter, m_lines.back().first, qstr(m_details->title), tokens().text, Qt::AlignLeft, Qt::ElideMiddle);
    auto y = top + 58;
    if (!m_details->warning.empty()) y = paintWarning(painter, *m_details, y);
    for (const auto& section : m_details->sections) y = paintSection(painter, section, y);
    verticalScrollBar()->setPageStep(viewport()->height());
    verticalScrollBar()->setMaximum(std::max(static_cast<int>(y - top) - viewport()->height(), 0));
}

const Details::Line* Inspector::lineAt(QPointF point) const {
    const auto line = std::ranges::find_if(m_lines, [&](const auto& each) { return each.first.contains(point); });
    return line != m_lines.end() ? &line->second : nullptr;
}

bool Inspector::viewportEvent(QEvent* event) {
    if (event->type() != QEvent::ToolTip) return QAbstractScrollArea::viewportEvent(event);
    const auto* help = static_cast<QHelpEvent*>(event);
    const auto* line = lineAt(help->pos());
    QToolTip::showText(help->globalPos(),
                       line != nullptr ? asToolTip(qstr(line->name + ": " + line->value)) : QString(), this);
    return true;
}

void Inspector::mouseMoveEvent(QMouseEvent* event) {
    const auto* line = lineAt(event->position());
    const bool clickable = closeBox().contains(event->position()) || (line != nullptr && line->link.kind != Kind::None);
    viewport()->setCursor(clickable ? Qt::PointingHandCursor : Qt::ArrowCursor);
}

void Inspector::mouseReleaseEvent(QMouseEvent* event) {
    if (closeBox().contains(event->position())) return emit dismissed();
    if (const auto* line = lineAt(event->position()); line != nullptr && line->link.kind != Kind::None)
        emit selected(line->link);
}

} // namespace tenure::ui
