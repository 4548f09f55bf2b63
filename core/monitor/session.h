#pragma once

#include <tenure/monitor/diagnoser.h>
#include <tenure/monitor/frame.h>
#include <tenure/sources/launched_program.h>
#include <tenure/sources/source.h>

namespace tenure {

/// What a monitor has open: one program or file, and any number of snapshots. For one thread.
class Session {
public:
    /// Both are called from other threads: the first as Follower::setWaker says, the second when a frame would say
    /// more.
    Session(std::function<void()> onBacklog, std::function<void()> onDiagnosis)
        : m_onBacklog(std::move(onBacklog)), m_diagnoser(std::move(onDiagnosis)) {}
    /// After this, neither is.
    void shutDown();

    /// A program or file takes the place of the former one, which is ended if it was launched here. A snapshot joins
    /// the list.
    void adopt(Source source, std::shared_ptr<LaunchedProgram> launched = {});
    void closeProgram();
    void fold();
    /// Until one is chosen, the process with the highest peak is shown.
    void showProcess(std::size_t number);
    /// Makes one process's peak the baseline, and shows another at its peak.
    void compareProcesses(std::size_t baseline, std::size_t other);
    /// The programs that the start page lists. An empty host is this machine, which needs no list.
    void setPrograms(std::string host, std::vector<Program> programs);
    /// Pausing keeps a copy to show, while the program is still followed. Resuming also leaves an earlier moment.
    void setPaused(bool paused);
    /// Pauses a live program. Gives the time that was reached.
    Result<Time> travel(const Jump& jump, Id device);

    /// Keeps what is shown, for the Compare page. It outlasts its source. Returns what it is, or nothing.
    std::string setBaseline(Id device);

    /// Keeps what is shown. Returns the snapshot's name, or nothing if nothing is shown.
    std::string takeSnapshot();
    void renameSnapshot(Id number, const std::string& name);
    void removeSnapshot(Id number);
    /// Zero goes back to the program.
    void showSnapshot(Id number);

    /// A snapshot, or for zero what is shown, in a form that no longer changes. Null if there is none.
    [[nodiscard]] std::shared_ptr<const Trace> frozen(Id number) const;
    /// Every process with all its history, likewise.
    [[nodiscard]] Traces frozenProcesses() const;
    [[nodiscard]] std::string snapshotName(Id number) const;
    [[nodiscard]] Situation situation() const;
    [[nodiscard]] bool isFollowing() const { return m_source.follower != nullptr; }
    void answer(Frame& frame);

private:
    struct Snapshot {
        SnapshotInfo info;
        std::shared_ptr<Trace> trace;
    };

    /// Null if nothing is open.
    [[nodiscard]] std::shared_ptr<Trace> program() const;
    [[nodiscard]] std::shared_ptr<Trace> shown() const;
    /// Null unless an earlier moment is shown.
    [[nodiscard]] Moment* earlier() const { return m_shownSnapshot == 0 ? m_earlier.get() : nullptr; }
    [[nodiscard]] bool grows(const Trace& trace) const { return isFollowing() && trace.liveness == Liveness::Running; }
    Snapshot& addSnapshot(std::shared_ptr<Trace> trace, const std::string& name, const std::string& file);
    void listProcesses(Frame& frame);

    std::function<void()> m_onBacklog;
    Diagnoser m_diagnoser;
    std::string m_programsHost;
    std::vector<Program> m_remotePrograms;
    std::optional<Trace> m_baseline;
    Id m_baselineDevice = 0;
    std::string m_baselineName;
    std::shared_ptr<LaunchedProgram> m_launched;
    Source m_source;
    std::size_t m_process = 0;
    bool m_processIsChosen = false;
    std::shared_ptr<Trace> m_paused;
    std::unique_ptr<Moment> m_earlier;
    std::map<Id, Snapshot> m_snapshots;
    Id m_lastSnapshot = 0;
    Id m_shownSnapshot = 0;
    std::deque<std::pair<Time, std::uint64_t>> m_eventCounts; ///< Over the last few seconds.

    std::weak_ptr<Trace> m_lastShown;
    Replays m_replays;
    ProcessInfo m_lastProcess;
    std::uint64_t m_sourceNumber = 0;
    Details m_lastDetails;
};

} // namespace tenure
