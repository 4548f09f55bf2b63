#include "commands.h"
#include "job.h"
#include "probing.h"

#include <tenure/sources/recording.h>

#include <fmt/core.h>

#include <fcntl.h>
#include <sys/stat.h>

#include <iostream>

namespace tenure::cli {
namespace {

/// A recording that is written as it goes, so that whatever stops it leaves a file that opens.
class Recorder {
public:
    /// Makes sure that the file can be written, and leaves it as it is until there is something to record.
    static Result<std::unique_ptr<Recorder>> open(const std::string& path) {
        auto recorder = std::make_unique<Recorder>();
        recorder->m_path = path;
        recorder->m_isNew = path != "-" && access(path.c_str(), F_OK) != 0;
        recorder->m_file = Descriptor(path == "-" ? fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3)
                                                  : ::open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0666));
        if (!recorder->m_file) return failSystem("cannot write " + path);
        return recorder;
    }

    /// Returns when the feeds have ended, or `goesOn` says so, or the file cannot be written.
    Status record(Feeds feeds, const std::function<bool()>& goesOn) {
        using Clock = std::chrono::steady_clock;
        Follower follower(std::move(feeds));
        auto flushed = Clock::now();
        for (bool last = false; !last && m_status;) {
            last = !goesOn();
            last |= !follower.take([this](const Batch& batch) { add(batch); }, std::chrono::milliseconds(50));
            if (!m_writer || Clock::now() - flushed < std::chrono::milliseconds(400)) continue;
            m_writer->flush();
            flushed = Clock::now();
        }
        if (!m_writer)
            return follower.status().and_then([] {
                return Status(fail(ErrorCode::NotFound, "the command reported nothing, so there is no recording: " +
                                                            whyNothingWasReported()));
            });
        m_writer->finish();
        TENURE_CHECK(m_status);
        if (isatty(STDERR_FILENO) != 0) {
            std::cerr << fmt::format("tenure: recorded {}{} in {} ({})\n", formatCount(m_writer->events(), "event"),
                                     m_processes > 1 ? fmt::format(" of {} processes", m_processes) : "",
                                     printable(m_path), formatBytes(m_writer->sizeBytes()));
        }
        return follower.status();
    }

    void removeIfUnused() {
        if (m_isNew && !m_writer) unlink(m_path.c_str());
    }

private:
    void add(const Batch& batch) {
        if (!m_writer) {
            struct stat kind{};
            if (m_path != "-" && fstat(m_file.get(), &kind) == 0 && S_ISREG(kind.st_mode) &&
                ftruncate(m_file.get(), 0) != 0)
                m_status = failSystem("cannot write " + m_path);
            m_writer.emplace([this](std::string_view bytes) { pour(bytes); });
        }
        m_processes += batch.introduction ? 1 : 0;
        m_writer->add(batch);
    }

    void pour(std::string_view bytes) {
        while (m_status && !bytes.empty()) {
            const auto written = write(m_file.get(), bytes.data(), bytes.size());
            if (written < 0 && errno != EINTR)
                m_status = failSystem("the recording stops short, because " + m_path + " cannot be written");
            bytes.remove_prefix(static_cast<std::size_t>(std::max<ssize_t>(written, 0)));
        }
    }

    std::string m_path;
    bool m_isNew = false;
    Descriptor m_file;
    std::optional<RecordingWriter> m_writer;
    std::size_t m_processes = 0;
    Status m_status;
};

Result<int> recordCommand(Recorder& recorder, const std::vector<std::string>& command, const HeldSignals& signals) {
    TENURE_TRY(job, Job::start(command, signals));
    const auto recorded = recorder.record(job.program().takeFeeds(), [&] { return job.attend(); });
    if (!recorded) std::cerr << "tenure: " << printable(recorded.error().message) << '\n';
    recorder.removeIfUnused();
    const int status = job.finish();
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
        return exportSource({words.front()}, {output, "recording"}).map([] { return 0; });

    const HeldSignals signals;
    TENURE_TRY(recorder, Recorder::open(output));
    auto status =
        isCommand ? recordCommand(*recorder, words, signals) : feedsOf(words.front()).and_then([&](Feeds feeds) {
            if (isatty(STDERR_FILENO) != 0) std::cerr << "tenure: recording until the program ends, or Ctrl+C\n";
            return recorder->record(std::move(feeds), [&] { return !signals.take(); }).map([] { return 0; });
        });
    recorder->removeIfUnused();
    return status;
}

} // namespace tenure::cli
