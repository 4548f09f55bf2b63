#include <tenure/trace/spill.h>

#include <tenure/base/descriptor.h>

#include <fcntl.h>
#include <sys/statvfs.h>

#include <atomic>
#include <system_error>

namespace tenure {

struct Spill::File {
    File() {
        const char* folder = secure_getenv("TMPDIR");
        auto name = std::string(folder != nullptr && *folder != '\0' ? folder : "/var/tmp") + "/tenure-history-XXXXXX";
        descriptor = Descriptor(mkostemp(name.data(), O_CLOEXEC));
        if (descriptor) unlink(name.c_str());
    }

    /// The watched program may need the rest of the disk.
    [[nodiscard]] bool hasRoom() const {
        struct statvfs space{};
        return fstatvfs(descriptor.get(), &space) == 0 && space.f_bavail * space.f_frsize >= std::uint64_t{1} << 30;
    }

    Descriptor descriptor;
    std::atomic<bool> takesMore = true;
};

struct Spill::Stretch {
    Stretch(std::shared_ptr<File> within, std::uint64_t offset) : file(std::move(within)), start(offset), end(offset) {}
    Stretch(const Stretch&) = delete;
    Stretch& operator=(const Stretch&) = delete;
    /// Where the file system has no holes, only closing the file frees it.
    ~Stretch() {
        if (file.use_count() > 1 && fallocate(file->descriptor.get(), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
                                              static_cast<off_t>(start), static_cast<off_t>(end - start)) != 0)
            file->takesMore = false;
    }

    std::shared_ptr<File> file;
    std::uint64_t start;
    std::uint64_t end;
};

Spill::Piece Spill::store(std::string bytes) {
    constexpr std::uint64_t kStretchBytes = 16 << 20;
    constexpr std::uint64_t kBlockBytes = 64 << 10; // Only whole blocks are freed.
    if (!m_stretch || !m_stretch->file->takesMore) {
        m_stretch = std::make_shared<Stretch>(std::make_shared<File>(), 0);
    } else if (m_stretch->end - m_stretch->start >= kStretchBytes) {
        m_stretch->end += -m_stretch->end % kBlockBytes;
        m_stretch = std::make_shared<Stretch>(m_stretch->file, m_stretch->end);
    }
    auto& file = *m_stretch->file;
    Piece piece;
    piece.m_size = bytes.size();
    piece.m_offset = m_stretch->end;
    const bool hasRoom = file.hasRoom();
    if (hasRoom && pwrite(file.descriptor.get(), bytes.data(), bytes.size(), static_cast<off_t>(piece.m_offset)) ==
                       std::ssize(bytes)) {
        m_stretch->end += bytes.size();
        piece.m_stretch = m_stretch;
    } else {
        if (hasRoom) file.takesMore = false; // It has reached the largest size that a file may have.
        bytes.shrink_to_fit();
        piece.m_kept = std::make_shared<const std::string>(std::move(bytes));
    }
    return piece;
}

std::string Spill::Piece::read() const {
    if (!m_stretch) return *m_kept;
    std::string bytes(m_size, '\0');
    if (pread(m_stretch->file->descriptor.get(), bytes.data(), bytes.size(), static_cast<off_t>(m_offset)) !=
        std::ssize(bytes))
        throw std::system_error(errno, std::generic_category(), "cannot read the history back from disk");
    return bytes;
}

} // namespace tenure
