#include "widgets/capacity_bar.h"

#include "theme/text.h"
#include "widgets/painting.h"

#include <ranges>

namespace tenure::ui {

CapacityBar::CapacityBar() {
    setObjectName("capacity");
    setFixedHeight(48);
    hide();
}

void CapacityBar::setShares(const QString& device, const std::optional<CapacityShares>& shares) {
    setVisible(shares.has_value());
    if (!shares || (device == m_device && *shares == m_shares)) return;
    m_device = device;
    m_shares = *shares;
    const auto size = [](std::uint64_t bytes) { return qstr(formatBytes(bytes)); };
    setAccessibleName(
        QString("%1: %2 in use + %3 cached in the pool + %4 held outside it, by this process or others + %5 free = %6")
            .arg(device, size(m_shares.liveBytes), size(m_shares.cachedBytes), size(m_shares.outsideBytes),
                 size(m_shares.freeBytes), size(m_shares.total())));
    setToolTip(asToolTip(accessibleName()));
    update();
}

void CapacityBar::paintEvent(QPaintEvent* /*event*/) {
    struct Part {
        const char* name;
        std::uint64_t bytes;
        QColor color;
    };
    auto pale = tokens().accent;
    pale.setAlpha(100);
    const std::array parts{Part{"In use", m_shares.liveBytes, tokens().accent},
                           Part{"Cached", m_shares.cachedBytes, pale},
                           Part{"Outside the pool", m_shares.outsideBytes, tokens().muted},
                           Part{"Free", m_shares.freeBytes, tokens().border}};
    QPainter painter(this);
    fillRounded(painter, rect(), tokens().panel, kCorner, tokens().border);
    QRectF line(kPadding, 6, width() - (2 * kPadding), 20);
    auto left = line.left();
    for (const auto& part : parts) {
        const auto share = line.width() * static_cast<double>(part.bytes) / static_cast<double>(m_shares.total());
        if (part.bytes > 0) painter.fillRect(QRectF(left, 31, std::max(share, 1.0), 7), part.color);
        left += share;
    }
    painter.setFont(fontOf(Type::Caption));
    for (const auto& part : std::views::reverse(parts)) {
        const auto room = painter.fontMetrics().horizontalAdvance(QString(part.name) + "  0.00 MiB");
        line.setRight(line.right() - room - 22);
        fillRounded(painter, QRectF(line.right() + 8, line.center().y() - 5, 10, 10), part.color, 2);
        drawLabel(painter, QRectF(line.right() + 22, line.top(), room + 8, line.height()),
                  QString(part.name) + "  " + qstr(formatBytes(part.bytes)), tokens().muted);
    }
    painter.setFont(fontOf(Type::Title));
    drawLabel(painter, line, m_device + " · " + qstr(formatBytes(m_shares.total())), tokens().text, Qt::AlignLeft,
              Qt::ElideMiddle);
}

} // namespace tenure::ui
