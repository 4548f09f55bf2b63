#include <tenure/monitor/diagnoser.h>

#include <tenure/analysis/diagnosis/diagnose.h>

namespace tenure {

Diagnoser::Answer Diagnoser::ask(const std::shared_ptr<const Trace>& trace, bool grows) {
    using Clock = TaskThread::Clock;
    const std::scoped_lock lock(m_mutex);
    const std::pair reach(trace->events, trace->now);
    const bool isSame = m_trace.lock() == trace;
    const bool isCurrent = isSame && m_reach == reach;
    if (!isCurrent && !m_isWorking && m_thread && (!isSame || !grows || Clock::now() >= m_due)) {
        m_isWorking = true;
        const auto began = Clock::now();
        m_thread->post([this, began, reach, original = std::weak_ptr(trace),
                        still = grows ? std::make_shared<const Trace>(*trace) : trace] {
            auto diagnosis = std::make_shared<Diagnosis>();
            try {
                *diagnosis = diagnose(Scene(*still));
            } catch (const std::exception& error) {
                for (std::size_t kind = 0; kind < kFindingKeys.size(); ++kind)
                    diagnosis->unanswered.push_back({static_cast<FindingKind>(kind), error.what()});
            }
            {
                const std::scoped_lock done(m_mutex);
                m_trace = original;
                m_process = still->process;
                m_reach = reach;
                m_diagnosis = std::move(diagnosis);
                m_isWorking = false;
                m_due = began + std::max<Clock::duration>(std::chrono::seconds(1), 10 * (Clock::now() - began));
            }
            m_onReady();
        });
    }
    // That of a paused copy, or of the original, serves the other until its own is ready.
    return {isSame || m_process == trace->process ? m_diagnosis : nullptr, isCurrent};
}

} // namespace tenure
