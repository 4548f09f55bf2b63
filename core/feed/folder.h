#pragma once

// The per-user folder in which feeds are found, and the files in it.

#include <tenure/base/descriptor.h>
#include <tenure/base/result.h>

#include <filesystem>
#include <memory>
#include <vector>

namespace tenure::feed {

inline constexpr const char* kMemfdName = "tenure-feed";

/// `TENURE_FEED_DIR`, or `/dev/shm/tenure-UID`.
[[nodiscard]] std::filesystem::path folder();

/// Creates the folder. False unless it is then a real folder that no other user can write to.
[[nodiscard]] bool prepareFolder();

/// The feeds in the folder, live or dead, in no order. Links to memfds that have gone are removed.
[[nodiscard]] std::vector<std::filesystem::path> feedFiles();

/// The feeds that a process writes, found without the folder.
[[nodiscard]] std::vector<std::filesystem::path> feedsOpenIn(std::int64_t pid);

/// Processes that would use the folder and hold a lock like a writer's. Their feeds may be missing from it: it may have
/// been deleted, as at a logout, or be another user's.
[[nodiscard]] std::vector<std::int64_t> likelyWriters();

/// Removes dead feeds that are a day old, or that do not fit, newest first, in 512 MiB.
void reapDeadFeeds();

/// A feed opened for reading.
class FeedFile {
public:
    [[nodiscard]] static Result<FeedFile> open(const std::filesystem::path& path);

    [[nodiscard]] int descriptor() const { return m_descriptor->get(); }
    /// The writer holds a POSIX lock for as long as it lives.
    [[nodiscard]] bool writerLives() const;

private:
    std::shared_ptr<Descriptor> m_descriptor;
};

} // namespace tenure::feed
