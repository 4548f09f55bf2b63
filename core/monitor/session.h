#pragma once

#include <tenure/monitor/follower.h>
#include <tenure/monitor/frame.h>
#include <tenure/sources/launched_program.h>

namespace tenure {

/// What a monitor has open: one program, live or ended, and any number of snapshots. For one thread.
class Session {
public:
    /// See Follower.
    explicit Session(std::function<void()> onBacklog) : m_onBacklog(std::move(onBacklog)) {}

    /// A program takes the place of the former one, which is ended if it was launched here. A snapshot joins the list.
    void adopt(Source source, const std::string& file, std::unique_ptr<LaunchedProgram> launched = {});
    void closeProgram();
    void fold();

    /// Pausing keeps a copy to show, while the program is still followed.
    void setPaused(bool paused);
    /// Keeps what is shown. Returns the snapshot's name, or nothing if nothing is shown.
    std::string takeSnapshot();
    void renameSnapshot(Id number, const std::string& name);
    void removeSnapshot(Id number);
    /// Zero goes back to the program.
    void showSnapshot(Id number);

    /// A snapshot, or for zero what is shown, in a form that no longer changes. Null if there is none.
    [[nodiscard]] std::shared_ptr<const Trace> frozen(Id number) const;
    [[nodiscard]] std::string snapshotName(Id number) const;

    [[nodiscard]] Situation situation() const;
    [[nodiscard]] bool isFollowing() const { return m_follower != nullptr; }
    void answer(Frame& frame);

private:
    struct Snapshot {
        SnapshotInfo info;
        std::shared_ptr<Trace> trace;
    };

    [[nodiscard]] std::shared_ptr<Trace> shown() const;
    Snapshot& addSnapshot(std::shared_ptr<Trace> trace, const std::string& name, const std::string& file);

    std::function<void()> m_onBacklog;
    std::unique_ptr<LaunchedProgram> m_launched;
    std::shared_ptr<Trace> m_program;
    std::shared_ptr<Trace> m_paused;
    std::unique_ptr<Follower> m_follower;
    std::string m_failure;
    std::map<Id, Snapshot> m_snapshots;
    Id m_lastSnapshot = 0;
    Id m_shownSnapshot = 0;

    std::deque<std::pair<Time, std::uint64_t>> m_eventCounts; ///< Over the last few seconds.
    ProcessInfo m_lastProcess;
    std::uint64_t m_sourceNumber = 0;
    Details m_lastDetails;
};

} // namespace tenure
