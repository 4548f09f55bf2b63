#pragma once

#include <tenure/monitor/task_thread.h>
#include <tenure/trace/trace.h>

#include <list>

namespace tenure {

/// Diagnoses traces on a thread of its own, and again as they grow, for at most 4% of the time. For one thread.
class Diagnoser {
public:
    /// `onReady` is called from the other thread.
    explicit Diagnoser(std::function<void()> onReady) : m_onReady(std::move(onReady)) {}

    struct Answer {
        std::shared_ptr<const Diagnosis> diagnosis; ///< The newest of that trace, or null.
        bool isCurrent = false;
    };
    /// Starts another if one is due and none is under way. A trace that `grows` is copied for that.
    Answer ask(const std::shared_ptr<const Trace>& trace, bool grows);
    /// Waits for the other thread, after which `onReady` is never called.
    void stop() { m_thread.reset(); }

private:
    struct Case {
        std::weak_ptr<const Trace> trace;
        ProcessInfo process;
        std::optional<std::pair<std::uint64_t, Time>> reach; ///< The events and time that the diagnosis covers.
        std::shared_ptr<const Diagnosis> diagnosis;
        TaskThread::Clock::time_point due;
    };

    void work(Case& known, const Trace& still, TaskThread::Clock::time_point began);

    std::function<void()> m_onReady;
    std::mutex m_mutex;
    std::list<Case> m_cases;
    bool m_isWorking = false;
    std::optional<TaskThread> m_thread{[](const std::exception&) {}};
};

} // namespace tenure
