#include "adapters/monitor_adapter.h"

namespace tenure::ui {
namespace {

constexpr int kPollMilliseconds = 30;
constexpr int kEagerPollMilliseconds = 4; ///< While an answer is awaited, as in a drag.

} // namespace

MonitorAdapter::MonitorAdapter(QObject* parent) : QObject(parent) {
    connect(&m_timer, &QTimer::timeout, this, &MonitorAdapter::poll);
    m_timer.start(kPollMilliseconds);
}

void MonitorAdapter::setView(const View& view) {
    if (view == m_asked) return;
    m_monitor.setView(m_asked = view);
    if (m_timer.interval() != kEagerPollMilliseconds) m_timer.start(kEagerPollMilliseconds);
}

void MonitorAdapter::poll() {
    // Notices are taken first and told last, so that the frame already shows what they announce.
    const auto notices = m_monitor.takeNotices();
    if (auto frame = m_monitor.frame(); frame != m_shown) {
        m_shown = std::move(frame);
        if (m_shown->view == m_asked && m_timer.interval() != kPollMilliseconds) m_timer.start(kPollMilliseconds);
        emit frameChanged(FramePointer(m_shown));
    }
    for (const auto& notice : notices) emit noticed(notice);
}

} // namespace tenure::ui
