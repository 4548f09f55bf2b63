#include <tenure/sources/programs.h>

#include <tenure/feed/clock.h>
#include <tenure/feed/mapping.h>
#include <tenure/trace/texts.h>

#include <algorithm>
#include <charconv>
#include <csignal>
#include <format>

namespace tenure {

std::optional<std::uint64_t> Program::age() const {
    if (process.startedUnixNanoseconds <= 0) return std::nullopt;
    return std::max<std::int64_t>(feed::nanosecondsOf(CLOCK_REALTIME) - process.startedUnixNanoseconds, 0);
}

std::string Program::state() const {
    if (!problem.empty()) return problem;
    return running ? "running" : "died";
}

std::vector<Program> listPrograms() {
    feed::reapDeadFeeds();
    std::vector<Program> programs;
    const auto add = [&](const std::filesystem::path& path, const std::filesystem::path& source) {
        const auto file = feed::FeedFile::open(path);
        if (!file) return;
        Program program{.running = file->writerLives(), .feed = source};
        if (const auto mapping = feed::Mapping::open(path)) {
            program.process = (*mapping)->process();
            program.process.name = validUtf8(program.process.name);
        } else {
            const auto name = source.filename().string();
            std::from_chars(name.data(), name.data() + name.size(), program.process.pid);
            program.problem = validUtf8(mapping.error().message);
        }
        programs.push_back(std::move(program));
    };
    for (const auto& path : feed::feedFiles()) add(path, path);
    for (const auto pid : feed::likelyWriters()) {
        if (std::ranges::any_of(programs,
                                [&](const Program& known) { return known.running && known.process.pid == pid; }))
            continue;
        if (const auto open = feed::feedsOpenIn(pid); !open.empty()) add(open.front(), std::to_string(pid));
    }
    std::ranges::sort(programs, std::greater(), [](const Program& program) {
        return std::tuple(program.running, program.process.startedUnixNanoseconds, program.process.pid);
    });
    return programs;
}

Result<std::vector<std::filesystem::path>> findFeeds(std::int64_t pid) {
    // Asking the process itself also works when the folder is unusable, or its feed has been deleted from there.
    if (auto open = feed::feedsOpenIn(pid); !open.empty()) return open;
    for (const auto& program : listPrograms()) {
        if (program.process.pid == pid) return std::vector{program.feed};
    }
    const bool plausible = pid > 0 && pid <= std::numeric_limits<pid_t>::max();
    if (plausible && kill(static_cast<pid_t>(pid), 0) == 0) {
        return fail(ErrorCode::Input,
                    std::format("process {} has no feed: it does not use Tenure, has not used it yet, "
                                "or runs with TENURE_FEED=off",
                                pid));
    }
    if (plausible && errno == EPERM)
        return fail(ErrorCode::Input, std::format("process {} belongs to another user", pid));
    return fail(ErrorCode::Input,
                std::format("there is no process {}; `tenure list` shows the programs that can be opened", pid));
}

} // namespace tenure
