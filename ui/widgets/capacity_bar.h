#pragma once

#include <tenure/trace/capacity.h>

#include <QWidget>

namespace tenure::ui {

/// One line that accounts for a device's whole capacity. Hidden while that is unknown.
class CapacityBar : public QWidget {
public:
    CapacityBar();

    void setShares(const QString& device, const std::optional<CapacityShares>& shares);

protected:
    void paintEvent(QPaintEvent* event) override;

private:
    QString m_device;
    CapacityShares m_shares;
};

} // namespace tenure::ui
