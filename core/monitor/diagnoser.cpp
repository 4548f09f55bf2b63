#include <tenure/monitor/diagnoser.h>

#include <tenure/analysis/diagnosis/diagnose.h>

namespace tenure {

Diagnoser::Answer Diagnoser::ask(const std::shared_ptr<const Trace>& trace, bool grows) {
    const std::scoped_lock lock(m_mutex);
    if (!m_isWorking) m_cases.remove_if([](const Case& each) { return each.trace.expired(); });
    auto known = std::ranges::find_if(m_cases, [&](const Case& each) { return each.trace.lock() == trace; });
    if (known == m_cases.end()) {
        // A paused copy makes do with its original's until it has its own.
        const auto original = std::ranges::find(m_cases, trace->process, &Case::process);
        known = m_cases.insert(
            known, {trace,
                    trace->process,
                    {},
                    original != m_cases.end() && trace->snapshotName.empty() ? original->diagnosis : nullptr});
    }
    const bool isCurrent = known->reach == std::pair(trace->events, trace->now);
    const auto now = TaskThread::Clock::now();
    if (!isCurrent && !m_isWorking && m_thread && (!grows || now >= known->due)) {
        m_isWorking = true;
        m_thread->post([this, known, now, still = grows ? std::make_shared<const Trace>(*trace) : trace] {
            work(*known, *still, now);
        });
    }
    return {known->diagnosis, isCurrent};
}

void Diagnoser::work(Case& known, const Trace& still, TaskThread::Clock::time_point began) {
    auto diagnosis = std::make_shared<Diagnosis>();
    try {
        *diagnosis = diagnose(Scene(still));
    } catch (const std::exception& error) {
        for (std::size_t kind = 0; kind < kFindingKeys.size(); ++kind)
            diagnosis->unanswered.push_back({static_cast<FindingKind>(kind), error.what()});
    }
    {
        const std::scoped_lock lock(m_mutex);
        known.reach = std::pair(still.events, still.now);
        known.diagnosis = std::move(diagnosis);
        known.due = began + std::max<TaskThread::Clock::duration>(
                                std::chrono::seconds(1), 25 * std::ssize(m_cases) * (TaskThread::Clock::now() - began));
        m_isWorking = false;
    }
    m_onReady();
}

} // namespace tenure
