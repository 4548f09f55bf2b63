#include <tenure/sources/input_file.h>

#include <zlib.h>

#include <format>

namespace tenure {

Result<InputFile> InputFile::open(const std::filesystem::path& path, Progress& progress) {
    auto* opened = gzopen(path.c_str(), "rbe");
    if (opened == nullptr) return failSystem("cannot open " + path.string());
    gzbuffer(opened, 1 << 17);
    InputFile file;
    file.m_path = path;
    file.m_file.reset(opened, gzclose);
    file.m_progress = &progress;
    std::error_code error;
    if (const auto size = file_size(path, error); !error) file.m_sizeBytes = size;
    return file;
}

std::string_view InputFile::start() {
    if (m_position == 0 && m_start.empty()) {
        std::string bytes(4096, '\0');
        bytes.resize(read(bytes));
        m_start = std::move(bytes);
        m_position = 0;
    }
    return m_start;
}

std::size_t InputFile::read(std::span<char> buffer) {
    constexpr std::uint64_t kHarmlessBytes = 16 << 20;
    if (m_sizeBytes && gzdirect(m_file.get()) != 0)
        buffer = buffer.first(std::min(buffer.size(), *m_sizeBytes - m_position));
    auto count = m_position < m_start.size() ? m_start.copy(buffer.data(), buffer.size(), m_position) : 0;
    count += gzfread(buffer.data() + count, 1, buffer.size() - count, m_file.get());
    m_position += count;

    int error = Z_OK;
    gzerror(m_file.get(), &error);
    if (error == Z_ERRNO) throw Unreadable{failSystem("cannot read " + m_path.string()).error()};
    // A gzip file that is cut short reads like any other that is.
    if (error != Z_OK && error != Z_BUF_ERROR) throw Unreadable{refuse("is a damaged gzip file").error()};
    const auto taken = static_cast<std::uint64_t>(gzoffset(m_file.get()));
    if (m_position > kHarmlessBytes && m_position / kMostExpansion > taken)
        throw Unreadable{
            refuse(std::format("expands to over {} times its size, which no real snapshot does", kMostExpansion))
                .error()};
    m_progress->report(taken, sizeBytes());
    return count;
}

} // namespace tenure
