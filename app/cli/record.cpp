#include "commands.h"
#include "job.h"
#include "probing.h"
#include "recording_files.h"

#include <tenure/sources/programs.h>

#include <iostream>

namespace tenure::cli {
namespace {

/// Returns when the supply has ended, or `goesOn` says so, or nothing can be written.
Status recordUntil(RecordingFiles& files, std::unique_ptr<Supply> supply, const std::function<bool()>& goesOn,
                   std::chrono::milliseconds flushPeriod = std::chrono::milliseconds(400)) {
    using Clock = std::chrono::steady_clock;
    Follower follower(std::move(supply));
    Clock::time_point flushed;
    for (bool last = false; !last && !files.hasAllFailed();) {
        last = !goesOn();
        last |= !follower.take([&](Batch& batch) { files.add(batch); }, std::chrono::milliseconds(50));
        if (Clock::now() - flushed < flushPeriod) continue;
        files.flush();
        flushed = Clock::now();
    }
    const auto written = files.finish();
    TENURE_CHECK(files.status());
    TENURE_CHECK(follower.status());
    if (written.empty())
        return fail(ErrorCode::NotFound,
                    "the command reported nothing, so there is no recording: " + whyNothingWasReported());
    if (isatty(STDERR_FILENO) != 0) std::cerr << "tenure: " + written + "\n";
    return {};
}

Result<int> recordCommand(RecordingFiles& files, const std::vector<std::string>& command, const HeldSignals& signals) {
    auto job = Job::start(command, signals);
    if (!job) {
        files.finish();
        return Failure(job.error());
    }
    const auto recorded = recordUntil(files, job->program().takeFeeds(), [&] { return job->attend(); });
    if (!recorded) std::cerr << "tenure: " + printable(recorded.error().message) + "\n";
    const int status = job->finish();
    // A command that reports nothing has not failed, and neither has its recording.
    return status == 0 && !recorded && recorded.error().code != ErrorCode::NotFound ? 2 : status;
}

} // namespace

Result<int> record(const std::string& output, const std::vector<std::string>& words, bool isCommand) {
    if (!isCommand && words.size() != 1)
        return fail(ErrorCode::Input, "give one source, or a command after -- (see --help)");
    if (isCommand && output == "-")
        return fail(ErrorCode::Input, "standard output is the command's, so give -o a file");
    if (!isCommand && !isProgram(words.front()))
        return exportSource({words.front()}, {output, "recording"}).transform([] { return 0; });

    const HeldSignals signals;
    TENURE_TRY(supply, isCommand ? nullptr : supplyOf(words.front()));
    TENURE_TRY(files, RecordingFiles::open(output));
    if (isCommand) return recordCommand(*files, words, signals);
    if (isatty(STDERR_FILENO) != 0) std::cerr << "tenure: recording until the program ends, or Ctrl+C\n";
    return recordUntil(*files, std::move(supply), [&] { return !signals.take(); }).transform([] { return 0; });
}

Status stream(const std::string& source) {
    TENURE_TRY(files, RecordingFiles::open("-"));
    // The heading goes first, so that the other side can tell a failure here from a Tenure that it does not understand.
    auto& writer = files->begin();
    if (isProgram(source)) {
        TENURE_TRY(supply, supplyOf(source));
        return recordUntil(*files, std::move(supply), [] { return true; }, std::chrono::milliseconds(80));
    }
    std::size_t number = 0;
    if (source.empty()) {
        for (const auto& program : listPrograms())
            writer.add({.process = number++,
                        .introduction = program.process,
                        .liveness = program.running ? Liveness::Running : Liveness::Died});
    } else {
        TENURE_TRY(opened, openSource(source));
        for (const auto& [place, trace] : opened.traces) {
            if (!trace->snapshotName.empty())
                return fail(ErrorCode::Input, source + " is a snapshot of one moment; copy it here to open it");
            writer.add(*trace, number++, Progress::ignored());
        }
    }
    files->finish();
    return files->status();
}

} // namespace tenure::cli
