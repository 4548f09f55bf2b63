#include "widgets/tile_row.h"

#include "theme/text.h"
#include "widgets/painting.h"

#include <QBoxLayout>

namespace tenure::ui {

TileButton::TileButton() {
    setFixedHeight(88);
    setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
    setFocusPolicy(Qt::TabFocus);
    setCursor(Qt::PointingHandCursor);
}

void TileButton::setTile(const Tile& tile, bool chosen) {
    m_tile = tile;
    m_chosen = chosen;
    const auto words = shown(tile.label + ": " + tile.value + ", " + tile.context);
    setAccessibleName(words);
    setToolTip(asToolTip(words));
    update();
}

void TileButton::paintEvent(QPaintEvent* /*event*/) {
    QPainter painter(this);
    fillRounded(painter, rect(), tokens().panel, kCorner, m_chosen ? tokens().accent : tokens().border);
    const int margin = width() < 200 ? kGap : kPadding;
    const qreal inner = width() - (2 * margin);
    painter.setFont(fontOf(Type::Caption));
    drawLabel(painter, QRectF(margin, 10, inner, 16), shown(m_tile.label), tokens().muted);
    drawLabel(painter, QRectF(margin, 62, inner + 4, 16), qstr(m_tile.context), tokens().muted);
    painter.setFont(fontOf(inner >= 112 ? Type::Figure : Type::Heading));
    drawLabel(painter, QRectF(margin, 28, inner, 32), qstr(m_tile.value), tokens().text);
    // The room is that of the widest usual figure, so that the sparkline does not jump as the figure changes.
    const auto room =
        std::min(inner - std::max(painter.fontMetrics().horizontalAdvance(qstr(m_tile.value)), 108) - 8, 80.0);
    if (room >= 24) drawSparkline(painter, QRectF(margin + inner - room, 32.5, room, 20), m_tile.sparkline);
    drawFocusRing(painter, *this);
}

TileRow::TileRow() {
    auto* row = new QHBoxLayout(this);
    row->setContentsMargins({});
    row->setSpacing(kGap);
}

void TileRow::setTiles(const std::vector<Tile>& tiles, Id chosen) {
    while (m_buttons.size() < tiles.size()) {
        auto* button = new TileButton;
        connect(button, &TileButton::clicked, this, [this, button] { emit clicked(button->tile().subject); });
        layout()->addWidget(button);
        m_buttons.push_back(button);
    }
    for (std::size_t index = 0; index < m_buttons.size(); ++index) {
        m_buttons[index]->setVisible(index < tiles.size());
        if (index < tiles.size())
            m_buttons[index]->setTile(tiles[index], chosen != 0 && tiles[index].subject.id == chosen);
    }
    setVisible(!tiles.empty());
}

} // namespace tenure::ui
