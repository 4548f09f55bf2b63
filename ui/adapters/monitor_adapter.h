#pragma once

#include <tenure/monitor/monitor.h>

#include <QObject>
#include <QTimer>

namespace tenure::ui {

using FramePointer = std::shared_ptr<const Frame>;

/// The one bridge between the monitor's threads and Qt. It polls for the newest frame, so a slow window builds no
/// backlog.
class MonitorAdapter : public QObject {
    Q_OBJECT

public:
    explicit MonitorAdapter(QObject* parent = nullptr);

    /// For commands, none of which waits.
    [[nodiscard]] Monitor& monitor() { return m_monitor; }
    [[nodiscard]] const FramePointer& frame() const { return m_shown; }

    void setView(const View& view);

signals:
    void frameChanged(const tenure::ui::FramePointer& frame);
    void noticed(const tenure::Notice& notice);

private:
    void poll();

    Monitor m_monitor;
    FramePointer m_shown = m_monitor.frame();
    View m_asked;
    QTimer m_timer;
};

} // namespace tenure::ui
