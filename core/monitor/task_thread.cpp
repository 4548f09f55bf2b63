#include <tenure/monitor/task_thread.h>

#include <utility>

namespace tenure {

TaskThread::TaskThread(std::function<void(const std::exception&)> onException, Idle idle)
    : m_onException(std::move(onException)), m_idle(std::move(idle)),
      m_thread([this](const std::stop_token& stop) { work(stop); }) {}

void TaskThread::post(std::function<void()> task) {
    const std::scoped_lock lock(m_mutex);
    m_tasks.push_back(std::move(task));
    m_posted.notify_one();
}

void TaskThread::work(const std::stop_token& stop) {
    const auto guarded = [&](const auto& task) {
        try {
            task();
        } catch (const std::exception& error) {
            m_onException(error);
        }
    };
    Clock::duration due{};
    while (true) {
        std::unique_lock lock(m_mutex);
        m_posted.wait_for(lock, stop, due, [&] { return !m_tasks.empty(); });
        const auto tasks = std::exchange(m_tasks, {});
        lock.unlock();
        for (const auto& task : tasks) guarded(task);
        if (stop.stop_requested() && tasks.empty()) return;
        due = kMuchLater;
        if (m_idle && !stop.stop_requested()) guarded([&] { due = m_idle(); });
    }
}

} // namespace tenure
