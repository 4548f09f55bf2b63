#pragma once

#include <tenure/monitor/task_thread.h>
#include <tenure/trace/trace.h>

namespace tenure {

/// Diagnoses a trace on a thread of its own, and again as it grows, for at most a tenth of the time. For one thread.
class Diagnoser {
public:
    /// `onReady` is called from the other thread.
    explicit Diagnoser(std::function<void()> onReady) : m_onReady(std::move(onReady)) {}

    struct Answer {
        std::shared_ptr<const Diagnosis> diagnosis; ///< The newest of that trace, or null.
        bool isCurrent = false;
    };
    /// Starts another if one is due. A trace that `grows` is copied for that.
    Answer ask(const std::shared_ptr<const Trace>& trace, bool grows);
    /// Waits for the other thread, after which `onReady` is never called.
    void stop() { m_thread.reset(); }

private:
    std::function<void()> m_onReady;
    std::mutex m_mutex;
    std::weak_ptr<const Trace> m_trace;
    ProcessInfo m_process;
    std::pair<std::uint64_t, Time> m_reach; ///< The events and time that the diagnosis covers.
    std::shared_ptr<const Diagnosis> m_diagnosis;
    bool m_isWorking = false;
    TaskThread::Clock::time_point m_due;
    std::optional<TaskThread> m_thread{[](const std::exception&) {}};
};

} // namespace tenure
