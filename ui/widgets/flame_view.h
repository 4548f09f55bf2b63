#pragma once

#include <tenure/analysis/flame.h>

#include <QAbstractScrollArea>

namespace tenure::ui {

/// A flame graph that hangs from the top. A click widens a box, and Home shows all.
class FlameView : public QAbstractScrollArea {
    Q_OBJECT

public:
    FlameView();

    /// Boxes whose names lack the words of `filter` are faded.
    void setFlame(std::shared_ptr<const Flame> flame, const QString& filter);
    [[nodiscard]] const Flame& flame() const { return *m_flame; }
    /// In the viewport.
    [[nodiscard]] QRectF placeOf(std::size_t box) const;

signals:
    void focusWanted(const std::vector<std::string>& path);

protected:
    bool viewportEvent(QEvent* event) override;
    void paintEvent(QPaintEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;

private:
    [[nodiscard]] std::optional<std::size_t> boxAt(QPointF point) const;

    std::shared_ptr<const Flame> m_flame = std::make_shared<Flame>();
    QStringList m_words;
};

} // namespace tenure::ui
