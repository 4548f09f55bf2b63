#include "widgets/chart_view.h"

#include "theme/text.h"
#include "widgets/painting.h"

#include <tenure/monitor/frame.h>

#include <QMouseEvent>
#include <QToolTip>

#include <cmath>

namespace tenure::ui {

ChartView::ChartView() {
    setMouseTracking(true);
    setFocusPolicy(Qt::StrongFocus);
    setMinimumHeight(130);
    setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Expanding);
}

void ChartView::setChart(std::shared_ptr<const Chart> chart, Id selected) {
    m_selected = selected;
    m_chart = std::move(chart);
    m_range = m_chart->range;
    if (!m_chart->plots.empty()) setAccessibleName(shown(m_chart->plots.front().title));
    update();
}

std::optional<Time> ChartView::cursorTime() const {
    if (!m_pointerX) return std::nullopt;
    const auto time = layOut().timeAt(*m_pointerX, m_chart->range);
    return time >= m_chart->range.from && time <= std::min(m_chart->range.to, m_chart->known.to) ? std::optional(time)
                                                                                                 : std::nullopt;
}

void ChartView::paintEvent(QPaintEvent* /*event*/) {
    QPainter painter(this);
    // Filling a rounded shape is slow, so only the rim is one.
    painter.setClipRegion(QRegion(rect()) - rect().adjusted(kCorner, kCorner, -kCorner, -kCorner));
    fillRounded(painter, rect(), tokens().panel, kCorner, tokens().border);
    painter.setClipping(false);
    painter.fillRect(rect().adjusted(kCorner, kCorner, -kCorner, -kCorner), tokens().panel);
    paintChart(painter, layOut(), *m_chart, cursorTime(), m_selected);
    drawFocusRing(painter, *this);
}

/// A range that reaches the present goes on following it.
void ChartView::want(TimeRange range) {
    const auto known = m_chart->known;
    const auto end = std::max(std::min(range.to, known.to), known.from + range.span());
    m_range = {end - range.span(), end};
    emit rangeWanted(range.span() >= std::max(known.span(), m_chart->range.span() + 1) ? View::kWholeRun : range.span(),
                     end >= known.to ? std::nullopt : std::optional(end));
}

void ChartView::zoom(double factor) {
    if (const auto shown = m_chart->shown; shown && m_range.contains(*shown))
        return want(zoomed(m_range, factor, *shown));
    const bool following = m_range.to >= m_chart->known.to;
    want(zoomed(m_range, factor, following ? m_chart->known.to : m_range.from + (m_range.span() / 2)));
}

void ChartView::reveal(Time time) {
    if (!m_range.contains(time)) want({time - (m_range.span() / 2), time - (m_range.span() / 2) + m_range.span()});
}

bool ChartView::event(QEvent* event) {
    if (event->type() != QEvent::ToolTip) return QWidget::event(event);
    const auto* help = static_cast<QHelpEvent*>(event);
    const auto* bar = barAt(layOut(), *m_chart, help->pos());
    QToolTip::showText(help->globalPos(), bar != nullptr ? asToolTip(qstr(bar->name + '\n' + bar->facts)) : QString(),
                       this);
    return true;
}

void ChartView::resizeEvent(QResizeEvent* /*event*/) {
    emit resized();
}

void ChartView::mousePressEvent(QMouseEvent* event) {
    m_pressX = event->position().x();
    m_pressRange = m_range;
}

void ChartView::mouseMoveEvent(QMouseEvent* event) {
    m_pointerX = event->position().x();
    update();
    if (!event->buttons().testFlag(Qt::LeftButton) || std::abs(*m_pointerX - m_pressX) < 3 ||
        m_pressRange.span() >= m_chart->known.span())
        return;
    const auto layout = layOut();
    const auto shift = layout.timeAt(m_pressX, m_pressRange) - layout.timeAt(*m_pointerX, m_pressRange);
    want({m_pressRange.from + shift, m_pressRange.to + shift});
}

/// A column shows its highest moment, so that is where a click on it goes.
void ChartView::mouseReleaseEvent(QMouseEvent* event) {
    m_pointerX = event->position().x();
    const auto time = cursorTime();
    if (event->button() != Qt::LeftButton || !time || std::abs(*m_pointerX - m_pressX) >= 3 || m_chart->plots.empty())
        return;
    const auto& plot = m_chart->plots.front();
    TimeRange within{*time, *time};
    if (const auto column = columnAt(plot.columns, *time); column && plot.unit == Unit::Bytes)
        within = {plot.columns.startOf(*column), plot.columns.startOf(*column + 1)};
    if (const auto* bar = barAt(layOut(), *m_chart, event->position()); bar != nullptr && bar->block != 0) {
        within.from = within.to = std::max(std::min(*time, bar->time.to - 1), bar->time.from);
        emit selected({Kind::Block, bar->block});
    }
    emit jumpWanted({Jump::To::When, within});
}

void ChartView::leaveEvent(QEvent* /*event*/) {
    m_pointerX.reset();
    update();
}

void ChartView::wheelEvent(QWheelEvent* event) {
    if (event->angleDelta().y() == 0) return;
    const auto anchor = std::clamp(layOut().timeAt(event->position().x(), m_range), m_range.from, m_range.to);
    want(zoomed(m_range, std::pow(0.75, event->angleDelta().y() / 120.0), anchor));
}

void ChartView::keyPressEvent(QKeyEvent* event) {
    const auto step = m_range.span() / 10;
    switch (event->key()) {
    case Qt::Key_Left: return want({m_range.from - step, m_range.to - step});
    case Qt::Key_Right: return want({m_range.from + step, m_range.to + step});
    case Qt::Key_Plus:
    case Qt::Key_Equal: return zoom(0.5);
    case Qt::Key_Minus: return zoom(2);
    case Qt::Key_Home: return emit rangeWanted(View::kWholeRun, std::nullopt);
    case Qt::Key_End: return want({m_chart->known.to - m_range.span(), m_chart->known.to});
    default: QWidget::keyPressEvent(event);
    }
}

} // namespace tenure::ui
