#include <tenure/feed/region.h>

#include <tenure/events/rank.h>
#include <tenure/feed/clock.h>
#include <tenure/feed/folder.h>
#include <tenure/feed/handover.h>

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>

namespace tenure::feed {
namespace {

constexpr std::uint64_t kPageBytes = 4096;

std::uint64_t softLimit(int resource) {
    rlimit limit{};
    return getrlimit(resource, &limit) == 0 ? limit.rlim_cur : RLIM_INFINITY;
}

std::uint64_t chooseCapBytes() {
    auto cap = std::min(kMaxFeedBytes, softLimit(RLIMIT_AS) / 16);
    if (const char* chosen = secure_getenv("TENURE_FEED_MAX_MIB")) {
        const auto mebibytes = std::strtoull(chosen, nullptr, 10);
        if (mebibytes > 0 && mebibytes <= cap >> 20) cap = mebibytes << 20;
    }
    return cap;
}

/// A small /dev/shm, as in a container, is the job's own: data loaders die when it fills.
bool folderHasAmpleRoom() {
    struct statvfs space{};
    return statvfs(folder().c_str(), &space) == 0 && space.f_bavail * space.f_frsize >= 1ULL << 30;
}

/// Keeps clear of 0 to 2: a program started with those closed would otherwise print into its feed.
Descriptor aboveStandardStreams(int number) {
    Descriptor file(number);
    return file && number <= STDERR_FILENO ? Descriptor(fcntl(number, F_DUPFD_CLOEXEC, 3)) : std::move(file);
}

} // namespace

std::unique_ptr<Region> Region::create(bool usesTsc, std::string_view probedName) {
    auto random = static_cast<std::uint32_t>(nanosecondsOf(CLOCK_REALTIME));
    [[maybe_unused]] const auto drawn = getrandom(&random, sizeof random, GRND_NONBLOCK);
    const auto stem = (folder() / (std::to_string(getpid()) + "-" + std::to_string(random))).string();
    const bool listed = prepareFolder();
    if (listed) reapDeadFeeds();

    auto region = std::make_unique<Region>();
    region->m_path = stem + ".feed";
    if (listed && folderHasAmpleRoom()) {
        // Readers must never meet a feed without its header and lock, so it gets its name last.
        const auto draft = stem + ".new";
        auto file = aboveStandardStreams(open(draft.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR));
        const bool adopted = region->adopt(std::move(file), usesTsc, probedName);
        if (!adopted || rename(draft.c_str(), region->m_path.c_str()) != 0) unlink(draft.c_str());
        if (adopted) return region;
    }
    auto file = aboveStandardStreams(memfd_create(kMemfdName, MFD_CLOEXEC | MFD_ALLOW_SEALING));
    fchmod(file.get(), S_IRUSR | S_IWUSR);
    fcntl(file.get(), F_ADD_SEALS, F_SEAL_SHRINK);
    if (!region->adopt(std::move(file), usesTsc, probedName)) return nullptr;
    const auto target = "/proc/" + std::to_string(getpid()) + "/fd/" + std::to_string(region->m_file.get());
    if (!listed || symlink(target.c_str(), region->m_path.c_str()) != 0) region->m_path.clear();
    return region;
}

bool Region::adopt(Descriptor file, bool usesTsc, std::string_view probedName) {
    struct stat status{};
    flock whole{.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = 0, .l_len = 1, .l_pid = 0};
    if (!file || fstat(file.get(), &status) != 0 || fcntl(file.get(), F_SETLK, &whole) != 0) return false;
    m_file = std::move(file);
    m_identity = {status.st_dev, status.st_ino};
    m_capBytes = chooseCapBytes();
    m_usedBytes = 0;
    [[maybe_unused]] const auto headerOffset = extend(sizeof(Header));
    if (m_usedBytes == 0) return false;
    void* base = mmap(nullptr, m_capBytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_NORESERVE, m_file.get(), 0);
    if (base == MAP_FAILED) return false;
    m_base = static_cast<std::byte*>(base);

    auto& identity = header().identity;
    identity.magic = kMagic;
    identity.version = kVersion;
    identity.usesTsc = usesTsc ? 1 : 0;
    identity.startTicks = readTicks(usesTsc);
    identity.startUnixNanoseconds = nanosecondsOf(CLOCK_REALTIME);
    identity.pid = getpid();
    if (const auto rank = rankFromEnvironment()) identity.rankPlusOne = *rank + 1;
    identity.origin = variantOf(probedName.empty() ? Origin::Library : Origin::Probe);
    (probedName.empty() ? program_invocation_short_name : probedName)
        .copy(identity.name.data(), identity.name.size() - 1);
    gethostname(identity.host.data(), identity.host.size() - 1);
    handOver(m_file.get());
    return true;
}

/// A program may close descriptors that it did not open, and get the number back for a file of its own.
bool Region::stillOurFile() const noexcept {
    struct stat status{};
    return fstat(m_file.get(), &status) == 0 && std::pair(status.st_dev, status.st_ino) == m_identity;
}

std::uint64_t Region::extend(std::uint64_t bytes) noexcept {
    bytes = (bytes + kPageBytes - 1) / kPageBytes * kPageBytes;
    const std::scoped_lock lock(m_mutex);
    // Growing past RLIMIT_FSIZE would kill the program with SIGXFSZ.
    if (m_usedBytes + bytes > std::min(m_capBytes, softLimit(RLIMIT_FSIZE)) || !stillOurFile()) return 0;
    const int savedErrno = errno;
    int outcome = 0;
    do {
        outcome = fallocate(m_file.get(), 0, static_cast<off_t>(m_usedBytes), static_cast<off_t>(bytes));
    } while (outcome != 0 && errno == EINTR);
    errno = savedErrno;
    return outcome == 0 ? std::exchange(m_usedBytes, m_usedBytes + bytes) : 0;
}

std::uint64_t Region::extendForRing(std::uint64_t bytes) noexcept {
    const auto offset = m_ringBytes.load() + bytes > m_capBytes / 3 ? 0 : extend(bytes);
    if (offset != 0) m_ringBytes += bytes;
    return offset;
}

void Region::markExited() noexcept {
    header().exited.store(1, std::memory_order_release);
    if (!m_path.empty()) unlink(m_path.c_str());
}

void Region::disown() noexcept {
    [[maybe_unused]] const void* replaced = mmap(m_base, m_capBytes, PROT_READ | PROT_WRITE,
                                                 MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    m_path.clear();
    if (stillOurFile()) close(m_file.get());
    m_file.release();
}

} // namespace tenure::feed
