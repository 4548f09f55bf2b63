#pragma once

#include "theme/theme.h"

#include <QPainter>

#include <span>

namespace tenure::ui {

/// One line of text, shortened to fit. Returns the width that it took.
qreal drawLabel(QPainter& painter, const QRectF& area, const QString& text, const QColor& color,
                Qt::Alignment alignment = Qt::AlignLeft, Qt::TextElideMode elide = Qt::ElideRight);
void fillRounded(QPainter& painter, const QRectF& area, const QColor& fill, qreal radius, const QColor& border = {});
/// A small triangle that points down, turned clockwise by `degrees`.
void drawArrow(QPainter& painter, QPointF centre, const QColor& color, qreal degrees = 0);
/// NaN breaks the line. The scale runs from zero, so that a steady value looks steady.
void drawSparkline(QPainter& painter, const QRectF& area, std::span<const double> values);
/// Shown only where focus came by the keyboard.
void drawFocusRing(QPainter& painter, const QWidget& widget);

} // namespace tenure::ui
