#pragma once

// What a window asks for, and what it gets.

#include <tenure/analysis/charts.h>
#include <tenure/analysis/comparison.h>
#include <tenure/analysis/details.h>
#include <tenure/analysis/diagnosis/diagnose.h>
#include <tenure/analysis/flame.h>
#include <tenure/analysis/graph_drawing.h>
#include <tenure/analysis/lifetimes.h>
#include <tenure/analysis/occupancy.h>
#include <tenure/analysis/tensor_list.h>
#include <tenure/sources/programs.h>
#include <tenure/trace/capacity.h>

namespace tenure {

enum class Page : std::uint8_t {
    Start,
    Overview,
    Memory,
    Lifetimes,
    Stacks,
    Kernels,
    Caches,
    Graphs,
    Snapshots,
    Findings,
    Compare,
    Processes
};
inline constexpr std::array<std::string_view, 12> kPageNames{"Start",     "Overview", "Memory",  "Lifetimes",
                                                             "Stacks",    "Kernels",  "Caches",  "Graphs",
                                                             "Snapshots", "Findings", "Compare", "Processes"};

struct View {
    static constexpr Time kWholeRun = 0;

    Page page = Page::Start;
    Id device = 0;
    Time span = 60 * kSecond;
    std::optional<Time> end; ///< Without one, the range follows the present.
    std::size_t chartPixels = 1000;
    std::optional<OccupancyQuery> map;
    std::vector<TableQuery> tables;
    std::vector<std::string> flameFocus;
    Id cache = 0;
    Id graph = 0;
    Selection selection;

    bool operator==(const View&) const = default;
};

struct SnapshotInfo {
    Id number = 0;
    std::string name;
    std::string process;
    std::string file; ///< If it was opened from one.
    Time time = 0;
    Tally live;
    std::uint64_t kernels = 0;

    bool operator==(const SnapshotInfo&) const = default;
};

/// What is being shown, and how the source is doing.
struct Situation {
    enum class Mode : std::uint8_t { Empty, Live, Paused, Ended, Snapshot, File };
    /// Opening or saving.
    struct Work {
        std::string verb;
        std::string name;
        int percent = 0; ///< Zero while unknown.

        bool operator==(const Work&) const = default;
    };

    Mode mode = Mode::Empty;
    std::optional<Work> work;
    bool isDiagnosing = false;             ///< Whether a trace that stands still has yet to get its diagnosis.
    bool hasHistory = false;               ///< Whether other moments can be shown.
    std::string moment;                    ///< Where one of them is: "3:57.2".
    bool hasProgram = false;               ///< Whether there is a program or file to go back to from a snapshot.
    Liveness liveness = Liveness::Running; ///< Of that program.
    Time endedAt = 0;
    std::string failure;      ///< Why its feed could no longer be read.
    std::string interruption; ///< Why the link to it is down for now.
    Id shownSnapshot = 0;
    std::optional<double> eventsPerSecond;
    std::uint64_t sourceNumber = 0; ///< Changes when ids and times begin to mean another process's.

    bool operator==(const Situation&) const = default;
};

/// The answer to a view: totals, pixel columns and visible rows, never every object. Immutable once published.
struct Frame {
    struct Device {
        Id id = 0;
        DeviceKey key;
        std::string text; ///< With its capacity.
        std::string name;
        std::optional<CapacityShares> shares;
        bool operator==(const Device&) const = default;
    };

    struct Process {
        std::size_t number = 0;
        ProcessInfo info;
        std::string text;
        bool isShown = false;
        std::vector<Value> cells; ///< As `processColumns`, for the Processes page.
    };

    View view;
    Situation situation;
    std::vector<SnapshotInfo> snapshots;
    std::vector<Program> programs;
    std::string programsHost; ///< Where they are, unless that is here.

    std::vector<Process> processes;
    ProcessInfo process;
    std::vector<std::string> warnings;
    std::string absence; ///< Why the page has nothing to show for such a source.
    TimeRange watched;
    std::uint64_t lostEvents = 0;
    std::uint64_t untrackedRows = 0;
    std::uint64_t unloadedKernels = 0;
    std::vector<Device> devices;
    Id device = 0;
    Id cache = 0;
    std::shared_ptr<const Diagnosis>
        diagnosis; ///< Of the whole trace, whichever moment is shown. Null until it is ready.
    std::string cacheAdvice;
    std::uint64_t cacheCapacity = 0;
    std::string baseline; ///< What the Compare page compares with, if anything.
    Difference difference;
    std::vector<Tile> tiles;
    Chart chart;
    Occupancy map;
    std::vector<TablePage> tables;
    GraphDrawing drawing;
    Flame flame;
    std::optional<Details> details;
};

struct ReplayKey {
    TimeRange range;
    std::size_t pixels = 0;
    Id device = 0;
    std::uint64_t events = 0;

    bool operator==(const ReplayKey&) const = default;
};

/// What was worked out for one view of a trace, which the next may need again.
struct Replays {
    std::pair<ReplayKey, std::optional<Timeline>> closeUp;
    std::pair<ReplayKey, Plot> lifetimes;
    RollingLifetimes rollingLifetimes;
    TensorList tensors;
    std::array<NamedMemory, 2> compared;
};

/// Fills all that comes from a trace at one of its moments, which it changes only by bringing the block trees up to
/// date.
void answerView(const Trace& trace, Moment& moment, Replays& replays, Frame& frame);

} // namespace tenure
