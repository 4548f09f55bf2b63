#include <tenure/feed/mapping.h>

#include <sys/mman.h>
#include <sys/stat.h>

#include <algorithm>
#include <cstring>

namespace tenure::feed {

Result<std::unique_ptr<Mapping>> Mapping::open(const std::filesystem::path& path) {
    TENURE_TRY(file, FeedFile::open(path));
    Identity identity{};
    if (pread(file.descriptor(), &identity, sizeof identity, 0) != sizeof identity || identity.magic != kMagic) {
        return fail(ErrorCode::Input, "the feed " + path.string() + " is corrupt: it has no header");
    }
    if (identity.version != kVersion) {
        return fail(ErrorCode::Input, "the feed " + path.string() + " has version " + std::to_string(identity.version) +
                                          " and this monitor reads version " + std::to_string(kVersion) +
                                          "; use the Tenure that the program was built with");
    }
    const void* base = mmap(nullptr, kMaxFeedBytes, PROT_READ, MAP_SHARED | MAP_NORESERVE, file.descriptor(), 0);
    if (base == MAP_FAILED) return failSystem("cannot map " + path.string());
    return std::make_unique<Mapping>(std::move(file), identity, base);
}

Mapping::Mapping(FeedFile file, const Identity& identity, const void* base)
    : m_file(std::move(file)), m_identity(identity), m_base(static_cast<const std::byte*>(base)) {}

Mapping::~Mapping() {
    munmap(const_cast<std::byte*>(m_base), kMaxFeedBytes);
}

ProcessInfo Mapping::process() const {
    const auto text = [](const auto& field) { return std::string(field.data(), strnlen(field.data(), field.size())); };
    return {text(m_identity.name),
            text(m_identity.host),
            m_identity.pid,
            m_identity.startUnixNanoseconds,
            m_identity.origin == variantOf(Origin::Probe) ? Origin::Probe : Origin::Library,
            m_identity.rankPlusOne != 0 ? std::optional(m_identity.rankPlusOne - 1) : std::nullopt};
}

void Mapping::measure() {
    struct stat status{};
    const auto size = fstat(m_file.descriptor(), &status) == 0 ? static_cast<std::uint64_t>(status.st_size) : 0;
    if (size < std::max<std::uint64_t>(m_sizeBytes, sizeof(Header))) throw Corrupt{"it was cut short"};
    m_sizeBytes = std::min(size, kMaxFeedBytes);
}

} // namespace tenure::feed
