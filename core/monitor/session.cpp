#include <tenure/monitor/session.h>

#include <tenure/analysis/processes.h>

#include <format>

namespace tenure {

void Session::adopt(Source source, std::shared_ptr<LaunchedProgram> launched) {
    const auto trace = source.traces.at(source.busiest());
    if (!trace->snapshotName.empty()) {
        m_shownSnapshot = addSnapshot(trace, trace->snapshotName, source.file).info.number;
        return;
    }
    // Attaching to the program that is launched already must not end it.
    if (!launched && source.file.empty() && program() && program()->process == trace->process)
        launched = std::move(m_launched);
    closeProgram();
    m_launched = std::move(launched);
    m_source = std::move(source);
    m_process = m_source.busiest();
    if (m_source.follower) m_source.follower->setWaker(m_onBacklog);
}

void Session::closeProgram() {
    m_source = {};
    m_launched.reset();
    showProcess(0);
    m_processIsChosen = false;
}

void Session::shutDown() {
    closeProgram();
    m_diagnoser.stop();
}

std::string Session::setBaseline(Id device) {
    const auto trace = shown();
    if (!trace) return {};
    const Scene scene(*trace, earlier() != nullptr ? *earlier() : *trace, device);
    m_baseline = trace->snapshotAt(scene.moment);
    m_baselineDevice = scene.device;
    m_replays.compared = {};
    const auto file = std::filesystem::path(m_source.file).filename().string();
    const auto name =
        m_shownSnapshot != 0 ? snapshotName(0) : file.substr(0, m_source.traces.size() > 1 ? 0 : file.size());
    return m_baselineName =
               (name.empty() ? formatProcess(trace->process) : printable(name)) + " at " + scene.when(scene.now);
}

void Session::showProcess(std::size_t number) {
    m_process = number;
    m_processIsChosen = true;
    m_shownSnapshot = 0;
    m_eventCounts.clear();
    setPaused(false);
}

void Session::compareProcesses(std::size_t baseline, std::size_t other) {
    for (const auto number : {baseline, other}) {
        showProcess(number);
        std::ignore = travel({Jump::To::Peak}, 0); // Where the peak is not kept, the latest moment serves.
        if (number == baseline) setBaseline(0);
    }
}

void Session::setPrograms(std::string host, std::vector<Program> programs) {
    m_programsHost = std::move(host);
    m_remotePrograms = std::move(programs);
}

void Session::fold() {
    if (!isFollowing()) return;
    m_source.fold();
    // Ranks that keep overtaking each other must not make the window flicker between them.
    const auto busiest = m_source.busiest();
    if (!program() ||
        (!m_processIsChosen && highestPeakOf(*m_source.traces[busiest]) / 2 > highestPeakOf(*program()))) {
        m_process = busiest;
        m_eventCounts.clear();
    }
    const auto& trace = *program();
    if (m_eventCounts.empty() || trace.now - m_eventCounts.back().first >= kSecond) {
        m_eventCounts.emplace_back(trace.now, trace.writtenEvents);
        if (m_eventCounts.size() > 4) m_eventCounts.pop_front();
    }
}

void Session::setPaused(bool paused) {
    if (!paused) {
        m_paused.reset();
        m_earlier.reset();
    } else if (!m_paused && program() && grows(*program())) {
        m_paused = std::make_shared<Trace>(*program());
        m_processIsChosen = true;
    }
}

Result<Time> Session::travel(const Jump& jump, Id device) {
    const auto trace = shown();
    if (!trace) return fail(ErrorCode::NotFound, "nothing is open");
    TENURE_TRY(moment, tenure::travel(Scene(*trace, earlier() != nullptr ? *earlier() : *trace, device), jump));
    setPaused(true);
    m_processIsChosen = true;
    m_earlier = std::make_unique<Moment>(std::move(moment));
    return m_earlier->now;
}

std::shared_ptr<Trace> Session::program() const {
    const auto* trace = lookUp(m_source.traces, m_process);
    return trace != nullptr ? *trace : nullptr;
}

std::shared_ptr<Trace> Session::shown() const {
    if (const auto* snapshot = lookUp(m_snapshots, m_shownSnapshot)) return snapshot->trace;
    return m_paused ? m_paused : program();
}

std::shared_ptr<const Trace> Session::frozen(Id number) const {
    if (number == 0) number = m_shownSnapshot;
    if (number != 0) return m_snapshots.contains(number) ? m_snapshots.at(number).trace : nullptr;
    const auto trace = shown();
    return trace ? std::make_shared<Trace>(snapshotOf(Scene(*trace, m_earlier ? *m_earlier : *trace))) : nullptr;
}

Traces Session::frozenProcesses() const {
    Traces traces;
    traces.reserve(m_source.traces.size());
    for (const auto& [number, trace] : m_source.traces)
        traces.push_back(grows(*trace) ? std::make_shared<Trace>(*trace) : trace);
    return traces;
}

std::string Session::snapshotName(Id number) const {
    if (const auto* snapshot = lookUp(m_snapshots, number != 0 ? number : m_shownSnapshot)) return snapshot->info.name;
    return {};
}

Session::Snapshot& Session::addSnapshot(std::shared_ptr<Trace> trace, const std::string& name,
                                        const std::string& file) {
    SnapshotInfo info{++m_lastSnapshot, name, formatProcess(trace->process), validUtf8(file), trace->now};
    for (const auto& [id, device] : trace->state.rows(Kind::Device)) {
        info.live.count += trace->state.usage(id).live.count;
        info.live.bytes += trace->state.usage(id).live.bytes;
    }
    info.kernels = trace->state.rows(Kind::Kernel).size();
    return m_snapshots[m_lastSnapshot] = {std::move(info), std::move(trace)};
}

std::string Session::takeSnapshot() {
    auto trace = std::const_pointer_cast<Trace>(frozen(0));
    return trace ? addSnapshot(std::move(trace), std::format("Snapshot {}", m_lastSnapshot + 1), {}).info.name
                 : std::string();
}

void Session::renameSnapshot(Id number, const std::string& name) {
    if (auto* snapshot = lookUp(m_snapshots, number); snapshot != nullptr && !name.empty()) snapshot->info.name = name;
}

void Session::removeSnapshot(Id number) {
    m_snapshots.erase(number);
    if (m_shownSnapshot == number) m_shownSnapshot = program() || m_snapshots.empty() ? 0 : m_snapshots.rbegin()->first;
}

void Session::showSnapshot(Id number) {
    if (m_snapshots.contains(number) || (number == 0 && program())) m_shownSnapshot = number;
}

Situation Session::situation() const {
    using enum Situation::Mode;
    const auto trace = program();
    Situation situation{.hasProgram = trace != nullptr, .shownSnapshot = m_shownSnapshot};
    situation.interruption = m_source.interruption;
    if (!m_source.status) situation.failure = m_source.status.error().message;
    if (trace) {
        situation.mode = grows(*trace) ? Live : Ended;
        if (!m_source.file.empty()) situation.mode = File;
        situation.liveness = trace->liveness;
        situation.endedAt = grows(*trace) ? 0 : trace->now;
        situation.hasHistory = m_shownSnapshot == 0 && trace->now > trace->watchedFrom;
    }
    if (earlier() != nullptr) situation.moment = Scene(*shown(), *earlier()).when(earlier()->now);
    if (m_paused) situation.mode = Paused;
    if (m_shownSnapshot != 0) situation.mode = Snapshot;
    if (situation.mode == Live && m_eventCounts.size() > 1) {
        situation.eventsPerSecond = static_cast<double>(m_eventCounts.back().second - m_eventCounts.front().second) *
                                    kSecond /
                                    static_cast<double>(m_eventCounts.back().first - m_eventCounts.front().first);
    }
    return situation;
}

void Session::listProcesses(Frame& frame) {
    const bool inFull = frame.view.page == Page::Processes;
    std::vector<Scene> scenes;
    std::vector<std::size_t> numbers;
    for (const auto& [number, trace] : m_source.traces) {
        scenes.emplace_back(*trace);
        numbers.push_back(number);
    }
    for (const auto place : tightestFirst(scenes)) {
        const auto& trace = m_source.traces.at(numbers[place]);
        const auto* state = std::array{"", " · exited", " · died"}.at(variantOf(trace->liveness));
        frame.processes.push_back(
            {numbers[place], trace->process,
             formatProcess(trace->process) + " · peak " + formatBytes(highestPeakOf(*trace)) + state,
             numbers[place] == m_process && m_shownSnapshot == 0});
        if (!inFull) continue;
        const auto diagnosed = m_diagnoser.ask(trace, grows(*trace));
        frame.situation.isDiagnosing |= !diagnosed.isCurrent && !grows(*trace);
        scenes[place].diagnosis = diagnosed.diagnosis.get();
        frame.processes.back().cells = processCells(scenes[place]);
    }
    if (inFull) frame.chart = overlayProcesses(scenes, frame.view.chartPixels);
}

void Session::answer(Frame& frame) {
    const auto trace = shown();
    if (std::exchange(m_lastShown, trace).lock() != trace) m_replays = {};
    if (const auto process = trace ? trace->process : ProcessInfo(); process != m_lastProcess) {
        m_lastProcess = process;
        m_lastDetails = {};
        ++m_sourceNumber;
    }
    frame.situation = situation();
    frame.situation.sourceNumber = m_sourceNumber;
    for (const auto& [number, snapshot] : m_snapshots) frame.snapshots.push_back(snapshot.info);
    if (frame.view.page == Page::Start) frame.programs = m_programsHost.empty() ? listPrograms() : m_remotePrograms;
    frame.programsHost = m_programsHost;
    if (!trace) return;

    const bool isGrowing = trace == program() && grows(*trace);
    const auto diagnosed = m_diagnoser.ask(trace, isGrowing);
    frame.diagnosis = diagnosed.diagnosis;
    frame.situation.isDiagnosing = !diagnosed.isCurrent && !isGrowing;
    auto& moment = earlier() != nullptr ? *earlier() : *trace;
    answerView(*trace, moment, m_replays, frame);
    listProcesses(frame);
    frame.baseline = m_baselineName;
    if (m_baseline && frame.view.page == Page::Compare) {
        frame.difference =
            compare(Scene(*m_baseline, m_baselineDevice), Scene(*trace, moment, frame.device), &m_replays.compared);
        frame.chart = overlaySteps(frame.difference);
    }
    const auto page = frame.view.page;
    moment.listChanges(isGrowing && (page == Page::Memory || page == Page::Lifetimes || page == Page::Compare));
    for (const auto& [number, snapshot] : m_snapshots) {
        if (snapshot.trace->process == trace->process && frame.view.page < Page::Compare)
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
