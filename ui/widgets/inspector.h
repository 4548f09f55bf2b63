#pragma once

#include <tenure/analysis/details.h>

#include <QAbstractScrollArea>

namespace tenure::ui {

/// The facts of whatever is selected, with links to related objects.
class Inspector : public QAbstractScrollArea {
    Q_OBJECT

public:
    Inspector();

    void setDetails(const std::optional<Details>& details);
    [[nodiscard]] const std::optional<Details>& details() const { return m_details; }
    [[nodiscard]] QString copyText() const;

signals:
    void selected(tenure::Selection selection);
    void dismissed();

protected:
    bool viewportEvent(QEvent* event) override;
    void paintEvent(QPaintEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;

private:
    [[nodiscard]] QRectF closeBox() const;
    [[nodiscard]] const Details::Line* lineAt(QPointF point) const;
    /// These take the y at which to start, and return the next.
    qreal paintWarning(QPainter& painter, const Details& details, qreal y) const;
    qreal paintSection(QPainter& painter, const Details::Section& section, qreal y);

    std::optional<Details> m_details;
    std::vector<std::pair<QRectF, Details::Line>> m_lines; ///< As last painted.
};

} // namespace tenure::ui
