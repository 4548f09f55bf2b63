#include <tenure/sources/source.h>

#include <tenure/sources/feeds.h>
#include <tenure/sources/programs.h>
#include <tenure/sources/recording.h>
#include <tenure/sources/remote.h>
#include <tenure/sources/snapshot_reader.h>
#include <tenure/sources/torch_snapshot.h>
#include <tenure/trace/snapshot_schema.h>

#include <charconv>
#include <format>

namespace tenure {
namespace {

/// For a file that is none of ours.
std::string_view whatItSeems(std::string_view start) {
    if (start.empty()) return "is empty";
    if (start.starts_with("\xFF\xFE") || start.starts_with("\xFE\xFF")) return "is UTF-16 text; save it as UTF-8";
    if (start.starts_with("PK\x03\x04")) {
        return start.contains("data.pkl") ? "seems to be a model checkpoint from torch.save, not a memory snapshot"
                                          : "is a zip archive; unpack it first";
    }
    if (start.size() > 10 && start.substr(4, 6) == std::string_view("\0\0\0\0{\"", 6))
        return "seems to be a model in safetensors form, not a memory snapshot";
    if (start.contains("<html")) return "is a web page; open the pickle that it was made from";
    if (start.contains('"' + std::string(snapshot::kFormat) + '"'))
        return "has text before its JSON, such as a comment or a code fence; remove that";
    if (start.starts_with("version https://git-lfs"))
        return "is only a Git LFS pointer; `git lfs pull` fetches the file";
    if (start.starts_with("(dp") || start.starts_with("}q"))
        return "is a pickle of protocol 0 or 1, and Tenure reads 2 to 5";
    if (kRecordingMagic.starts_with(start)) return "is a recording that is cut short, with no whole record before that";
    return "is not a Tenure recording, a Tenure snapshot or a PyTorch memory snapshot";
}

Result<Source> openRecording(InputFile& file) {
    constexpr std::size_t kMostProcesses = 4096;
    constexpr std::size_t kMostRows = 1 << 24;
    constexpr std::uint64_t kMostTextBytes = std::uint64_t{2} << 30;
    Source source;
    std::uint64_t textBytes = 0;
    TENURE_TRY(fault, readRecording(file, [&](const Batch& batch) {
                   for (const auto& text : batch.texts) textBytes += text.size() + sizeof(std::size_t);
                   if (textBytes > kMostTextBytes || (batch.introduction && source.traces.size() == kMostProcesses))
                       throw Undecodable{"it passes the limit on names or processes"};
                   source.apply(batch);
                   std::size_t rows = 0;
                   for (const auto& table : source.traces.at(batch.process)->state.tables()) rows += table.size();
                   if (rows > kMostRows) throw Undecodable{"it passes the limit on live objects"};
               }));
    for (auto& [number, trace] : source.traces) {
        if (!fault.empty()) trace->warn(fault);
    }
    return source;
}

Result<Source> openFile(InputFile& file) {
    auto start = file.start();
    if (start.starts_with(kRecordingMagic)) return openRecording(file);
    const auto alone = [](Trace trace) {
        Source source;
        source.traces[0] = std::make_shared<Trace>(std::move(trace));
        return source;
    };
    if (start.starts_with('\x80') && start.size() > 1 && start[1] >= 2 && start[1] < 16)
        return readTorchSnapshot(file).transform(alone);
    if (start.starts_with("\xEF\xBB\xBF")) start.remove_prefix(3);
    if (start.substr(std::min(start.find_first_not_of(" \t\r\n"), start.size())).starts_with('{'))
        return readSnapshot(file).transform(alone);
    return file.refuse(whatItSeems(start));
}

/// The number after "rank", or else the last one.
std::optional<std::uint32_t> rankInName(const std::string& name) {
    constexpr auto kDigits = "0123456789";
    auto start = name.find_first_of(kDigits, name.find("rank"));
    if (const auto last = name.find_last_of(kDigits); start == std::string::npos && last != std::string::npos)
        start = name.find_last_not_of(kDigits, last) + 1;
    std::uint32_t rank = 0;
    if (start == std::string::npos ||
        std::from_chars(name.data() + start, name.data() + name.size(), rank).ec != std::errc())
        return std::nullopt;
    return rank;
}

/// A file that does not open is a warning, since a rank that was killed may have left a stump.
Result<Source> openFolder(const std::string& folder, Progress& progress) {
    std::vector<std::filesystem::path> paths;
    std::error_code error;
    for (const auto& entry : std::filesystem::directory_iterator(folder, error)) {
        auto name = entry.path().filename();
        if (name.extension() == ".gz") name = name.stem();
        if ((name.extension() == ".tenure" || name.extension() == ".pickle" || name.extension() == ".pkl") &&
            !entry.is_directory(error))
            paths.push_back(entry.path());
    }
    if (paths.empty())
        return error ? failSystem("cannot read " + folder, error.value())
                     : fail(ErrorCode::Input, folder + " is a folder with no .tenure, .pickle or .pkl file in it");
    std::ranges::sort(paths);
    Source job;
    job.file = folder;
    std::vector<std::string> faults;
    for (std::size_t index = 0; index < paths.size(); ++index) {
        progress.part(index, paths.size());
        auto source = openSource(paths[index], progress);
        if (!source) faults.push_back(source.error().message);
        if (!source) continue;
        for (const auto& [number, trace] : source->traces) {
            if (trace->process.isTorchSnapshot() && !trace->process.rank)
                trace->process.rank = rankInName(paths[index].filename());
            if (trace->snapshotName.empty()) job.traces.emplace(job.traces.size(), trace);
        }
    }
    if (job.traces.empty())
        return fail(ErrorCode::Input, faults.empty() ? folder + " has only snapshots of one moment" : faults.front());
    if (!faults.empty())
        job.traces.at(job.busiest())
            ->warn(std::format("{} of the folder's files did not open: {}.", faults.size(), faults.front()));
    return job;
}

} // namespace

std::uint64_t highestPeakOf(const Trace& trace) {
    std::uint64_t peak = 0;
    for (const auto& [id, device] : trace.state.rows(Kind::Device))
        peak = std::max(
            {peak, trace.state.metric(id, Metric::PeakLiveBytes).value_or(0), trace.observedOn(id).peakLiveBytes});
    return peak;
}

void Source::apply(const Batch& batch) {
    if (batch.introduction.has_value() == traces.contains(batch.process))
        throw Undecodable{"a process is unknown or repeated"};
    if (batch.introduction) traces[batch.process] = std::make_shared<Trace>();
    auto& trace = *traces[batch.process];
    if (!batch.events.empty() && (batch.events.front().time < trace.now || batch.events.back().time > batch.now))
        throw Undecodable{"its times run backwards"};
    if (batch.now < trace.now) throw Undecodable{"its times run backwards"};
    if (follower) trace.history.setCapBytes(historyBytes / std::min<std::size_t>(traces.size(), 64));
    trace.apply(batch);
    if (follower && batch.liveness != Liveness::Running) forgetEnded();
}

void Source::forgetEnded() {
    std::vector<std::pair<std::uint64_t, std::size_t>> ended;
    for (const auto& [number, trace] : traces) {
        if (trace->liveness != Liveness::Running) ended.emplace_back(highestPeakOf(*trace), number);
    }
    if (ended.size() > kMostEnded) traces.erase(std::ranges::min(ended).second);
}

void Source::fold(std::chrono::milliseconds patience) {
    if (!follower) return;
    bool goesOn = false;
    try {
        goesOn = follower->take([this](const Batch& batch) { apply(batch); }, patience);
        status = follower->status();
    } catch (const Undecodable& undecodable) {
        status = fail(ErrorCode::Input, std::string("the source is damaged: ") + undecodable.what);
    }
    interruption = goesOn ? follower->interruption() : "";
    if (!goesOn) follower.reset();
}

std::size_t Source::busiest() const {
    return std::ranges::max_element(traces, {}, [](const auto& entry) { return highestPeakOf(*entry.second); })->first;
}

Result<std::size_t> Source::findProcess(std::string_view text) const {
    if (text.empty()) return busiest();
    std::optional<std::size_t> best;
    std::string known;
    for (const auto& [number, trace] : traces) {
        const bool matches = trace->process.isCalled(text);
        if (matches && (!best || highestPeakOf(*trace) > highestPeakOf(*traces.at(*best)))) best = number;
        if (known.size() < 200)
            known += std::format("{}{} ({})", known.empty() ? "" : ", ", trace->process.pid, trace->process.name);
    }
    if (!best) return fail(ErrorCode::Input, std::format("there is no process {}; the source has {}", text, known));
    return *best;
}

bool isProgram(std::string_view name) {
    if (name.starts_with(kSshScheme))
        return SshAddress::parse(name)
            .transform([](const SshAddress& address) { return isProgram(address.target); })
            .value_or(false);
    return name.ends_with(".feed") || (!name.empty() && name.find_first_not_of("0123456789") == std::string_view::npos);
}

Result<std::unique_ptr<Supply>> supplyOf(const std::string& program) {
    if (program.starts_with(kSshScheme)) return SshAddress::parse(program).and_then(connectTo);
    auto feeds = std::make_unique<Feeds>();
    if (program.ends_with(".feed")) {
        TENURE_CHECK(feeds->add(program));
        return feeds;
    }
    std::int64_t pid = 0;
    if (std::from_chars(program.data(), program.data() + program.size(), pid).ec != std::errc())
        return fail(ErrorCode::Input, "there is no process " + program);
    TENURE_TRY(paths, findFeeds(pid));
    for (const auto& path : paths) TENURE_CHECK(feeds->add(path));
    return feeds;
}

Result<Source> follow(std::unique_ptr<Supply> supply, Progress& progress) {
    Source source;
    source.follower = std::make_unique<Follower>(std::move(supply));
    while (source.traces.empty() && source.follower) {
        progress.report(0, 0);
        source.fold(std::chrono::milliseconds(50));
    }
    if (!source.traces.empty()) return source;
    TENURE_CHECK(source.status);
    return fail(ErrorCode::NotFound,
                std::string("the command ended before it reported anything: ") + kWhyNothingIsReported);
}

Result<Source> openSource(const std::string& name, Progress& progress) {
    if (isProgram(name) || name.starts_with(kSshScheme)) {
        TENURE_TRY(supply, supplyOf(name));
        TENURE_TRY(source, follow(std::move(supply), progress));
        if (isProgram(name)) return std::move(source);
        for (source.file = name; source.follower; source.fold(std::chrono::milliseconds(50))) progress.report(0, 0);
        TENURE_CHECK(source.status);
        return std::move(source);
    }
    if (std::error_code ignored; std::filesystem::is_directory(name, ignored)) return openFolder(name, progress);
    TENURE_TRY(file, InputFile::open(name, progress));
    try {
        TENURE_TRY(source, openFile(file));
        source.file = name;
        return std::move(source);
    } catch (const InputFile::Unreadable& unreadable) {
        return Failure(unreadable.error);
    } catch (const std::bad_alloc&) {
        return file.refuse("needs more memory than is free");
    }
}

} // namespace tenure
