#include <tenure/monitor/session.h>

#include <fmt/core.h>

namespace tenure {

void Session::adopt(Source source, const std::string& file, std::unique_ptr<LaunchedProgram> launched) {
    auto trace = std::make_shared<Trace>(std::move(source.trace));
    if (!trace->snapshotName.empty()) {
        m_shownSnapshot = addSnapshot(trace, trace->snapshotName, file).info.number;
        return;
    }
    // Attaching to the program that is launched already must not end it.
    if (!launched && m_program && m_program->process == trace->process) launched = std::move(m_launched);
    closeProgram();
    m_launched = std::move(launched);
    m_program = std::move(trace);
    if (source.feed) m_follower = std::make_unique<Follower>(std::move(*source.feed), m_onBacklog);
}

void Session::closeProgram() {
    m_follower.reset();
    m_launched.reset();
    m_program.reset();
    m_paused.reset();
    m_failure.clear();
    m_eventCounts.clear();
    m_shownSnapshot = 0;
}

void Session::fold() {
    if (!m_follower) return;
    const auto folded = m_follower->foldInto(*m_program);
    if (!folded) m_failure = folded.error().message;
    if (!folded || m_program->liveness != Liveness::Running) m_follower.reset();

    if (m_eventCounts.empty() || m_program->now - m_eventCounts.back().first >= kSecond) {
        m_eventCounts.emplace_back(m_program->now, m_program->writtenEvents);
        if (m_eventCounts.size() > 4) m_eventCounts.pop_front();
    }
}

void Session::setPaused(bool paused) {
    if (!paused) m_paused.reset();
    if (paused && !m_paused && m_follower) m_paused = std::make_shared<Trace>(*m_program);
}

std::shared_ptr<Trace> Session::shown() const {
    if (const auto* snapshot = lookUp(m_snapshots, m_shownSnapshot)) return snapshot->trace;
    return m_paused ? m_paused : m_program;
}

std::shared_ptr<const Trace> Session::frozen(Id number) const {
    if (number != 0) return m_snapshots.contains(number) ? m_snapshots.at(number).trace : nullptr;
    const auto trace = shown();
    return trace == m_program && m_follower ? std::make_shared<Trace>(*trace) : trace;
}

std::string Session::snapshotName(Id number) const {
    if (const auto* snapshot = lookUp(m_snapshots, number != 0 ? number : m_shownSnapshot)) return snapshot->info.name;
    return {};
}

Session::Snapshot& Session::addSnapshot(std::shared_ptr<Trace> trace, const std::string& name,
                                        const std::string& file) {
    SnapshotInfo info{++m_lastSnapshot, name, fmt::format("{} · pid {}", trace->process.name, trace->process.pid),
                      validUtf8(file), trace->now};
    for (const auto& [id, device] : trace->state.rows(Kind::Device)) {
        info.live.count += trace->state.usage(id).live.count;
        info.live.bytes += trace->state.usage(id).live.bytes;
    }
    info.kernels = trace->state.rows(Kind::Kernel).size();
    return m_snapshots[m_lastSnapshot] = {std::move(info), std::move(trace)};
}

std::string Session::takeSnapshot() {
    auto trace = std::const_pointer_cast<Trace>(frozen(0));
    return trace ? addSnapshot(std::move(trace), fmt::format("Snapshot {}", m_lastSnapshot + 1), {}).info.name
                 : std::string();
}

void Session::renameSnapshot(Id number, const std::string& name) {
    if (auto* snapshot = lookUp(m_snapshots, number); snapshot != nullptr && !name.empty()) snapshot->info.name = name;
}

void Session::removeSnapshot(Id number) {
    m_snapshots.erase(number);
    if (m_shownSnapshot == number) m_shownSnapshot = m_program || m_snapshots.empty() ? 0 : m_snapshots.rbegin()->first;
}

void Session::showSnapshot(Id number) {
    if (m_snapshots.contains(number) || (number == 0 && m_program)) m_shownSnapshot = number;
}

Situation Session::situation() const {
    using enum Situation::Mode;
    Situation situation{.hasProgram = m_program != nullptr, .failure = m_failure, .shownSnapshot = m_shownSnapshot};
    if (m_program) {
        situation.mode = m_follower ? Live : Ended;
        situation.liveness = m_program->liveness;
        situation.endedAt = m_follower ? 0 : m_program->now;
    }
    if (m_paused) situation.mode = Paused;
    if (m_shownSnapshot != 0) situation.mode = Snapshot;
    if (situation.mode == Live && m_eventCounts.size() > 1) {
        situation.eventsPerSecond = static_cast<double>(m_eventCounts.back().second - m_eventCounts.front().second) *
                                    kSecond /
                                    static_cast<double>(m_eventCounts.back().first - m_eventCounts.front().first);
    }
    return situation;
}

void Session::answer(Frame& frame) {
    const auto trace = shown();
    if (const auto process = trace ? trace->process : ProcessInfo(); process != m_lastProcess) {
        m_lastProcess = process;
        m_lastDetails = {};
        ++m_sourceNumber;
    }
    frame.situation = situation();
    frame.situation.sourceNumber = m_sourceNumber;
    for (const auto& [number, snapshot] : m_snapshots) frame.snapshots.push_back(snapshot.info);
    if (frame.view.page == Page::Start) frame.programs = listPrograms();
    if (!trace) return;

    answerView(*trace, frame);
    for (const auto& [number, snapshot] : m_snapshots) {
        if (snapshot.trace->process == trace->process)
            frame.chart.pins.push_back({snapshot.info.time, std::to_string(number)});
    }
    if (frame.details) {
        m_lastDetails = *frame.details;
    } else if (frame.view.selection.kind != Kind::None) {
        frame.details =
            asGone(m_lastDetails.of == frame.view.selection ? m_lastDetails : Details{frame.view.selection});
    }
}

} // namespace tenure
