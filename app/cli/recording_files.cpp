#include "recording_files.h"

#include <tenure/analysis/format.h>
#include <tenure/events/rank.h>

#include <boost/algorithm/string/replace.hpp>

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <format>

namespace tenure::cli {
namespace {

bool isRegularFile(const Descriptor& file) {
    struct stat kind{};
    return fstat(file.get(), &kind) == 0 && S_ISREG(kind.st_mode);
}

} // namespace

/// Another recorder's lock gives ErrorCode::Misuse.
Status RecordingFiles::claim(File& file, const std::string& path) {
    file.path = path;
    const bool isNew = path != "-" && access(path.c_str(), F_OK) != 0;
    Descriptor opened(path == "-" ? fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3)
                                  : ::open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0666));
    if (!opened) return failSystem("cannot write " + path);
    if (path != "-" && isRegularFile(opened) && flock(opened.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
        return fail(ErrorCode::Misuse,
                    "another recorder is writing " + path + "; with %r in the name, each rank gets a file of its own");
    file.descriptor = std::move(opened);
    file.isNew = isNew;
    return {};
}

Result<std::unique_ptr<RecordingFiles>> RecordingFiles::open(const std::string& pattern) {
    auto files = std::make_unique<RecordingFiles>();
    files->m_pattern = pattern;
    if (!pattern.contains("%r")) {
        TENURE_CHECK(claim(files->m_files[pattern], pattern));
    } else if (const auto folder = std::filesystem::absolute(pattern).parent_path().string();
               !folder.contains("%r") && access(folder.c_str(), W_OK) != 0) {
        return failSystem("cannot write in " + folder);
    }
    return files;
}

RecordingFiles::File& RecordingFiles::fileFor(const ProcessInfo& process) {
    const std::filesystem::path path = boost::replace_all_copy(
        m_pattern, "%r", std::to_string(process.rank.value_or(rankFromEnvironment().value_or(0))));
    const auto [place, isNew] = m_files.try_emplace(path);
    if (!isNew) return place->second;
    auto claimed = claim(place->second, path);
    // Nested launchers may each have a process with this rank.
    if (!claimed && claimed.error().code == ErrorCode::Misuse)
        claimed =
            claim(place->second, (path.parent_path() / std::format("{}.{}-{}{}", path.stem().string(),
                                                                   boost::replace_all_copy(process.host, "/", "_"),
                                                                   getpid(), path.extension().string())));
    if (m_status) m_status = claimed;
    return place->second;
}

RecordingWriter* RecordingFiles::writerOf(File& file) {
    if (!file.writer) {
        if (file.path != "-" && isRegularFile(file.descriptor) && ftruncate(file.descriptor.get(), 0) != 0 && m_status)
            m_status = failSystem("cannot write " + file.path);
        file.writer.emplace([this, &file](std::string_view bytes) { pour(file, bytes); });
    }
    return &*file.writer;
}

void RecordingFiles::add(Batch& batch) {
    if (batch.introduction) {
        auto& file = fileFor(*batch.introduction);
        m_places[batch.process] = {&file, file.processes++};
    }
    const auto [file, number] = m_places.at(batch.process);
    batch.process = number;
    if (file->descriptor) writerOf(*file)->add(batch);
}

void RecordingFiles::pour(File& file, std::string_view bytes) {
    while (file.descriptor && !bytes.empty()) {
        const auto written = write(file.descriptor.get(), bytes.data(), bytes.size());
        bytes.remove_prefix(static_cast<std::size_t>(std::max<ssize_t>(written, 0)));
        if (written >= 0 || errno == EINTR) continue;
        if (m_status) m_status = failSystem("the recording stops short, because " + file.path + " cannot be written");
        file.descriptor = {};
    }
}

void RecordingFiles::flush() {
    for (auto& [path, file] : m_files) {
        if (file.writer) file.writer->flush();
    }
}

bool RecordingFiles::hasAllFailed() const {
    return !m_status &&
           std::ranges::none_of(m_files, [](const auto& entry) { return static_cast<bool>(entry.second.descriptor); });
}

std::string RecordingFiles::finish() {
    std::uint64_t events = 0;
    std::uint64_t bytes = 0;
    for (auto& [path, file] : m_files) {
        if (!file.writer && file.isNew) unlink(file.path.c_str());
        if (!file.writer) continue;
        file.writer->finish();
        events += file.writer->events();
        bytes += file.writer->sizeBytes();
    }
    if (m_places.empty()) return {};
    return std::format("recorded {}{} in {} ({})", formatCount(events, "event"),
                       m_places.size() > 1 ? std::format(" of {} processes", m_places.size()) : "",
                       m_files.size() > 1 ? formatCount(m_files.size(), "file")
                                          : printable(m_files.begin()->second.path),
                       formatBytes(bytes));
}

} // namespace tenure::cli
