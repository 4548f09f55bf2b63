#pragma once

#include <tenure/base/progress.h>
#include <tenure/base/result.h>

#include <filesystem>
#include <memory>
#include <optional>
#include <span>

struct gzFile_s; // NOLINT(readability-identifier-naming): zlib's name

namespace tenure {

/// A file or pipe, read once from its start, and expanded if it is gzipped. A file ends where it did when it was
/// opened, since a recorder may add to it faster than it can be read.
class InputFile {
public:
    /// Real snapshots shrink to between a 10th and a 100th.
    static constexpr std::uint64_t kMostExpansion = 400;

    /// Thrown by `read`, with a whole sentence.
    struct Unreadable {
        Error error;
    };

    [[nodiscard]] static Result<InputFile> open(const std::filesystem::path& path, Progress& progress);

    /// Fills `buffer` unless the file ends first, and reports progress.
    std::size_t read(std::span<char> buffer);
    /// Up to 4 KiB from the start, which `read` will give again.
    [[nodiscard]] std::string_view start();

    [[nodiscard]] const std::filesystem::path& path() const { return m_path; }
    /// On disk. Zero for a pipe.
    [[nodiscard]] std::uint64_t sizeBytes() const { return m_sizeBytes.value_or(0); }
    /// The bytes that `read` has given.
    [[nodiscard]] std::uint64_t position() const { return m_position; }
    [[nodiscard]] Progress& progress() const { return *m_progress; }
    /// "PATH `why`".
    [[nodiscard]] Failure refuse(std::string_view why) const {
        return fail(ErrorCode::Input, m_path.string() + " " + std::string(why));
    }

private:
    std::filesystem::path m_path;
    std::shared_ptr<gzFile_s> m_file;
    Progress* m_progress = nullptr;
    std::optional<std::uint64_t> m_sizeBytes;
    std::uint64_t m_position = 0;
    std::string m_start;
};

} // namespace tenure
