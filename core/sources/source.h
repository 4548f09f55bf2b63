#pragma once

#include <tenure/base/progress.h>
#include <tenure/sources/follower.h>
#include <tenure/trace/trace.h>

#include <map>

namespace tenure {

/// Something that has been opened: the processes of a program, a command or a file.
struct Source {
    /// Of history on disk, shared among the processes of a live source.
    static constexpr std::uint64_t kLiveHistoryBytes = std::uint64_t{1} << 30;
    /// A live source keeps this many processes that have ended: those with the highest peaks.
    static constexpr std::size_t kMostEnded = 256;

    /// Throws Undecodable for a batch that cannot follow those before it.
    void apply(const Batch& batch);
    /// Applies what the follower has gathered. It goes once nothing more will come.
    void fold(std::chrono::milliseconds patience = {});

    /// The number of the process with the highest peak.
    [[nodiscard]] std::size_t busiest() const;
    /// By process id or name. An empty text gives the busiest.
    [[nodiscard]] Result<std::size_t> findProcess(std::string_view text) const;

    std::map<std::size_t, std::shared_ptr<Trace>> traces; ///< By number. Never empty once it is open.
    std::unique_ptr<Follower> follower;                   ///< Set while anything runs.
    Status status;                                        ///< As in Supply, as is the next.
    std::string interruption;
    std::uint64_t historyBytes = kLiveHistoryBytes;
    std::string file; ///< If it is one.

private:
    void forgetEnded();
};

inline constexpr const char* kWhyNothingIsReported =
    "it allocated no PyTorch tensor and did not use Tenure's library, or a wrapper dropped LD_PRELOAD";

/// On any one device.
[[nodiscard]] std::uint64_t highestPeakOf(const Trace& trace);

/// Whether it names a process or a feed, here or over ssh, and not a file. Digits alone are always a process id.
[[nodiscard]] bool isProgram(std::string_view name);
[[nodiscard]] Result<std::unique_ptr<Supply>> supplyOf(const std::string& program);

/// Waits for the first process. The error says so if there never is one. Throws Cancelled, as does the next.
[[nodiscard]] Result<Source> follow(std::unique_ptr<Supply> supply, Progress& progress = Progress::ignored());
/// A program, or a recording, JSON snapshot or PyTorch snapshot, told apart by content; or a folder of recordings and
/// PyTorch snapshots, as one job.
[[nodiscard]] Result<Source> openSource(const std::string& name, Progress& progress = Progress::ignored());

} // namespace tenure
