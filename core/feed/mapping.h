#pragma once

#include <tenure/feed/folder.h>
#include <tenure/feed/layout.h>

#include <span>

namespace tenure::feed {

/// Thrown inside the reader for bytes that no writer would have written. `Reader::poll` turns it into an error.
struct Corrupt {
    const char* what;
};

/// A reader's view of a feed. Every offset is checked against the file's size.
class Mapping {
public:
    /// Refuses a file that is not a feed of this version.
    [[nodiscard]] static Result<std::unique_ptr<Mapping>> open(const std::filesystem::path& path);
    Mapping(FeedFile file, const Identity& identity, const void* base);
    Mapping(const Mapping&) = delete;
    Mapping& operator=(const Mapping&) = delete;
    ~Mapping();

    [[nodiscard]] const FeedFile& file() const { return m_file; }
    [[nodiscard]] const Identity& identity() const { return m_identity; }
    [[nodiscard]] ProcessInfo process() const;

    /// Looks at the file's size again. A feed only grows.
    void measure();
    [[nodiscard]] std::uint64_t sizeBytes() const { return m_sizeBytes; }

    [[nodiscard]] const Header& header() { return span<Header>(0, 1).front(); }

    template <typename T> [[nodiscard]] std::span<const T> span(std::uint64_t offset, std::uint64_t count) {
        const auto fits = [&] { return offset <= m_sizeBytes && count <= (m_sizeBytes - offset) / sizeof(T); };
        if (!fits()) measure();
        if (!fits() || offset % alignof(T) != 0) throw Corrupt{"it points outside itself"};
        return {reinterpret_cast<const T*>(m_base + offset), count};
    }

    /// The elements from `index` to the end of its chunk.
    template <typename T, typename List> [[nodiscard]] std::span<const T> from(const List& list, std::uint64_t index) {
        const auto chunk = List::chunkOf(index);
        const auto offset = chunk < List::kChunks ? list.chunks[chunk].load(std::memory_order_acquire) : 0;
        if (offset == 0) throw Corrupt{"one of its tables is missing"};
        return span<T>(offset, List::sizeOf(chunk)).subspan(index - List::startOf(chunk));
    }

private:
    FeedFile m_file;
    Identity m_identity;
    const std::byte* m_base;
    std::uint64_t m_sizeBytes = 0;
};

} // namespace tenure::feed
