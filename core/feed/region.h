#pragma once

#include <tenure/base/descriptor.h>
#include <tenure/feed/layout.h>

#include <sys/types.h>

#include <memory>
#include <mutex>
#include <string>

namespace tenure::feed {

/// The writer's side of the shared file: mapped once, grown by `fallocate` so that no store can raise SIGBUS.
class Region {
public:
    /// Null when the system allows no feed; the program then runs unwatched. Only the probe names the process.
    [[nodiscard]] static std::unique_ptr<Region> create(bool usesTsc, std::string_view probedName);

    [[nodiscard]] Header& header() const { return *at<Header>(0); }
    template <typename T> [[nodiscard]] T* at(std::uint64_t offset) const {
        return reinterpret_cast<T*>(m_base + offset);
    }

    /// The offset of `bytes` new zero bytes, or zero if there is no room. Safe from any thread.
    [[nodiscard]] std::uint64_t extend(std::uint64_t bytes) noexcept;
    /// The same for a ring. All rings together may take a third of the feed, so they never crowd out the tables.
    [[nodiscard]] std::uint64_t extendForRing(std::uint64_t bytes) noexcept;

    /// Tells readers that the exit was clean, and removes the name. Writing may go on.
    void markExited() noexcept;
    /// In a forked child: turns the mapping into private memory, so stale pointers cannot reach the parent's feed.
    void disown() noexcept;

private:
    bool adopt(Descriptor file, bool usesTsc, std::string_view probedName);
    [[nodiscard]] bool stillOurFile() const noexcept;

    Descriptor m_file;
    std::pair<dev_t, ino_t> m_identity;
    std::string m_path;
    std::byte* m_base = nullptr;
    std::uint64_t m_capBytes = 0;
    std::mutex m_mutex;
    std::uint64_t m_usedBytes = 0;
    std::atomic<std::uint64_t> m_ringBytes = 0;
};

} // namespace tenure::feed
