#pragma once

#include <chrono>
#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>

namespace tenure {

/// Runs tasks in order on one thread. Destroying it runs those that are left.
class TaskThread {
public:
    using Clock = std::chrono::steady_clock;
    /// Runs whenever the tasks have run out, and says how soon to run again even if none comes.
    using Idle = std::function<Clock::duration()>;
    static constexpr std::chrono::hours kMuchLater{1};

    explicit TaskThread(std::function<void(const std::exception&)> onException, Idle idle = {});

    void post(std::function<void()> task);

private:
    void work(const std::stop_token& stop);

    std::function<void(const std::exception&)> m_onException;
    Idle m_idle;
    std::mutex m_mutex;
    std::condition_variable_any m_posted;
    std::deque<std::function<void()>> m_tasks;
    std::jthread m_thread;
};

} // namespace tenure
