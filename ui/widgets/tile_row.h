#pragma once

#include <tenure/analysis/charts.h>

#include <QAbstractButton>

namespace tenure::ui {

class TileButton : public QAbstractButton {
public:
    TileButton();
    void setTile(const Tile& tile, bool chosen);
    [[nodiscard]] const Tile& tile() const { return m_tile; }

protected:
    void paintEvent(QPaintEvent* event) override;

private:
    Tile m_tile;
    bool m_chosen = false;
};

/// Headline figures side by side.
class TileRow : public QWidget {
    Q_OBJECT

public:
    TileRow();
    /// The tile whose subject is `chosen` is outlined.
    void setTiles(const std::vector<Tile>& tiles, Id chosen = 0);

signals:
    void clicked(tenure::Selection subject);

private:
    std::vector<TileButton*> m_buttons;
};

} // namespace tenure::ui
