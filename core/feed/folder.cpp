#include <tenure/feed/folder.h>

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <cstdlib>
#include <ctime>
#include <fstream>
#include <map>
#include <mutex>
#include <optional>
#include <sstream>

namespace tenure::feed {
namespace fs = std::filesystem;
namespace {

/// Unlike F_GETLK, the open-file-description query also sees a lock held by the calling process.
std::optional<pid_t> lockHolder(int descriptor) {
    flock query{.l_type = F_RDLCK, .l_whence = SEEK_SET, .l_start = 0, .l_len = 1, .l_pid = 0};
    if (fcntl(descriptor, F_OFD_GETLK, &query) != 0 || query.l_type == F_UNLCK) return std::nullopt;
    return query.l_pid;
}

std::vector<fs::path> entriesOf(const fs::path& directory) {
    std::vector<fs::path> paths;
    std::error_code error;
    for (fs::directory_iterator entry(directory, error); !error && entry != fs::directory_iterator();
         entry.increment(error)) {
        paths.push_back(entry->path());
    }
    return paths;
}

fs::path folderFor(const char* chosen) {
    if (chosen != nullptr && *chosen != '\0') return chosen;
    return "/dev/shm/tenure-" + std::to_string(geteuid());
}

bool sharesFolder(std::int64_t pid) {
    constexpr std::string_view kPrefix = "TENURE_FEED_DIR=";
    const auto path = "/proc/" + std::to_string(pid) + "/environ";
    struct stat status{};
    if (stat(path.c_str(), &status) != 0 || status.st_uid != geteuid()) return false;
    std::ifstream environment(path);
    for (std::string variable; std::getline(environment, variable, '\0');) {
        if (variable.starts_with(kPrefix)) return folderFor(variable.c_str() + kPrefix.size()) == folder();
    }
    return folderFor(nullptr) == folder();
}

bool folderIsOurs() {
    struct stat status{};
    return lstat(folder().c_str(), &status) == 0 && S_ISDIR(status.st_mode) && status.st_uid == geteuid() &&
           (status.st_mode & (S_IWGRP | S_IWOTH)) == 0;
}

/// A memfd goes with its process. Its link then dangles or, once the process id is reused, leads to some other file.
bool isStaleLink(const fs::path& path) {
    std::error_code error;
    const auto descriptor = fs::read_symlink(path, error);
    return !error && !fs::read_symlink(descriptor, error).string().contains(kMemfdName);
}

} // namespace

fs::path folder() {
    return folderFor(secure_getenv("TENURE_FEED_DIR"));
}

bool prepareFolder() {
    mkdir(folder().c_str(), S_IRWXU);
    return folderIsOurs();
}

std::vector<fs::path> feedFiles() {
    if (!folderIsOurs()) return {};
    auto paths = entriesOf(folder());
    std::erase_if(paths, [](const fs::path& path) {
        if (path.extension() != ".feed") return true;
        const bool stale = isStaleLink(path);
        if (stale) unlink(path.c_str());
        return stale;
    });
    return paths;
}

std::vector<fs::path> feedsOpenIn(std::int64_t pid) {
    std::vector<fs::path> feeds;
    for (const auto& link : entriesOf("/proc/" + std::to_string(pid) + "/fd")) {
        std::error_code error;
        const auto target = fs::read_symlink(link, error).string();
        const bool named = target.ends_with(".feed") || target.ends_with(".feed (deleted)");
        if (!named && !target.contains(kMemfdName)) continue;
        // A monitor holds feeds open too, but only the writer has the lock.
        const auto file = FeedFile::open(link);
        const bool known =
            std::ranges::any_of(feeds, [&](const fs::path& other) { return equivalent(link, other, error); });
        if (file && !known && lockHolder(file->descriptor()) == pid) feeds.push_back(link);
    }
    return feeds;
}

std::vector<std::int64_t> likelyWriters() {
    std::vector<std::int64_t> writers;
    std::ifstream locks("/proc/locks");
    // "1: POSIX  ADVISORY  WRITE 4242 00:19:77 0 0" is a lock on the first byte.
    for (std::string line; std::getline(locks, line);) {
        const auto access = line.find(" WRITE ");
        std::int64_t pid = 0;
        if (access != std::string::npos && line.ends_with(" 0 0") &&
            std::istringstream(line.substr(access + 7)) >> pid && std::ranges::count(writers, pid) == 0 &&
            sharesFolder(pid))
            writers.push_back(pid);
    }
    return writers;
}

void reapDeadFeeds() {
    constexpr std::time_t kKeptSeconds = std::time_t{24} * 60 * 60;
    constexpr off_t kKeptBytes = off_t{512} << 20;
    std::multimap<std::time_t, std::pair<fs::path, off_t>, std::greater<>> dead;
    for (const auto& path : feedFiles()) {
        struct stat status{};
        if (lstat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) continue;
        if (const auto file = FeedFile::open(path); file && !file->writerLives()) {
            // Writing through a mapping leaves the file's time alone, so age counts from when the death was first seen.
            if ((status.st_mode & S_IWUSR) != 0) {
                chmod(path.c_str(), S_IRUSR);
                status.st_ctime = std::time(nullptr);
            }
            dead.emplace(status.st_ctime, std::pair(path, status.st_size));
        }
    }
    off_t total = 0;
    for (const auto& [seen, feed] : dead) {
        if (total + feed.second > kKeptBytes || std::time(nullptr) - seen > kKeptSeconds) {
            unlink(feed.first.c_str());
        } else {
            total += feed.second;
        }
    }
}

Result<FeedFile> FeedFile::open(const fs::path& path) {
    // Closing any descriptor of a file drops the process's POSIX locks on it, so our own feed is never closed.
    static std::mutex mutex;
    static auto& ownFeeds = *new std::map<std::pair<dev_t, ino_t>, FeedFile>;

    struct stat status{};
    if (stat(path.c_str(), &status) != 0) return failSystem("cannot open " + path.string());
    if (!S_ISREG(status.st_mode)) return fail(ErrorCode::Input, path.string() + " is not a Tenure feed");
    const std::pair identity(status.st_dev, status.st_ino);
    const std::scoped_lock lock(mutex);
    if (const auto own = ownFeeds.find(identity); own != ownFeeds.end()) return own->second;

    FeedFile file;
    file.m_descriptor = std::make_shared<Descriptor>(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
    if (!*file.m_descriptor) return failSystem("cannot open " + path.string());
    if (lockHolder(file.descriptor()) == getpid()) ownFeeds.emplace(identity, file);
    return file;
}

bool FeedFile::writerLives() const {
    return lockHolder(descriptor()).has_value();
}

} // namespace tenure::feed
