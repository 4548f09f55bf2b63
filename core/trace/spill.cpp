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
    std::atomic<std::uint64_t> size = 0;
};

Spill::Piece Spill::store(std::string bytes) {
    constexpr std::uint64_t kFileBytes = 64 << 20;
    if (!m_file || m_file->size >= kFileBytes) m_file = std::make_shared<File>();
    Piece piece;
    piece.m_size = bytes.size();
    piece.m_offset = m_file->size.fetch_add(bytes.size());
    if (m_file->hasRoom() && pwrite(m_file->descriptor.get(), bytes.data(), bytes.size(),
                                    static_cast<off_t>(piece.m_offset)) == std::ssize(bytes)) {
        piece.m_file = m_file;
    } else {
        bytes.shrink_to_fit();
        piece.m_kept = std::make_shared<const std::string>(std::move(bytes));
    }
    return piece;
}

std::string Spill::Piece::read() const {
    if (!m_file) return *m_kept;
    std::string bytes(m_size, '\0');
    if (pread(m_file->descriptor.get(), bytes.data(), bytes.size(), static_cast<off_t>(m_offset)) != std::ssize(bytes))
        throw std::system_error(errno, std::generic_category(), "cannot read the history back from disk");
    return bytes;
}

} // namespace tenure
