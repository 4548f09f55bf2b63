#pragma once

#include "allocator.h"
#include "python_stacks.h"

#include <deque>
#include <set>

namespace tenure::probe {

/// All that the probe knows of this process. It comes to be at the first allocation, so a process that has none never
/// gets a feed. A forked child starts afresh.
class Watched {
public:
    /// Runs `use` under the one lock, which is never held while PyTorch, Python or the driver is waited for. If the
    /// probe itself runs out of memory, that event is dropped.
    template <typename Use> static void with(Use use) noexcept {
        const int savedErrno = errno;
        try {
            const std::scoped_lock lock(mutex());
            use(instance());
        } catch (const std::exception&) { // NOLINT(bugprone-empty-catch): the program must go on
        }
        errno = savedErrno;
    }
    [[nodiscard]] static bool exists() noexcept;
    /// For a forked child.
    static void forget() noexcept;

    [[nodiscard]] Allocator& heap() { return m_heap; }
    /// Shared memory and mapped files.
    [[nodiscard]] Allocator& mappings();
    [[nodiscard]] Allocator& card(std::uint32_t index);
    [[nodiscard]] std::map<std::uint32_t, Allocator>& cards() { return m_cards; }

    /// For a block that the calling thread is allocating.
    [[nodiscard]] BlockLabel labelHere(DeviceKind device);
    /// Counts the blocks allocated while a module is made, moved or loaded.
    [[nodiscard]] std::uint64_t weightsAllocated() const { return m_weightsAllocated; }

    [[nodiscard]] std::uint64_t addName(std::string_view name, std::string_view type, std::string_view owner,
                                        Category category);
    /// Weights that are loaded from a mapped file have storages of their own within one block.
    [[nodiscard]] std::uint64_t blockOf(std::uint64_t storage) const {
        return m_mappings ? m_mappings->blockAround(storage).value_or(storage) : storage;
    }
    void applyName(std::uint64_t address, std::uint64_t name);

    [[nodiscard]] std::uint64_t openSpan(std::string_view name, std::uint64_t thread);
    void closeSpan(std::uint64_t span) { m_spans.erase(span); }
    /// Each is said once.
    void note(Topic topic, std::string_view text, std::string_view value = {});
    /// Notes one lookup of the cache with this name. A miss may have a key, and the time that it cost.
    void lookedUp(std::string_view cache, bool tellsOfHits, bool hit, std::string_view key,
                  std::chrono::nanoseconds cost);
    void step();
    /// In a loop of steps, samples are taken only between steps, so that they can be compared.
    void sampleResident(bool isStep);

private:
    struct Name {
        Id owner = 0;
        BlockLabel label;
    };

    Watched();
    static ShortLock& mutex();
    static Watched& instance();

    Allocator m_heap;
    std::optional<Allocator> m_mappings;
    std::map<std::uint32_t, Allocator> m_cards;
    PythonStacks m_stacks;
    std::uint64_t m_weightsAllocated = 0;
    std::vector<Name> m_names;
    std::map<std::string, feed::Published, std::less<>> m_owners;
    std::map<Id, feed::Published> m_spans;
    std::map<std::string, feed::Published, std::less<>> m_notes;
    std::map<std::string, feed::CacheLedger, std::less<>> m_caches;
    std::uint64_t m_steps = 0;
    Time m_sampledAt = 0;
    Time m_steppedAt = 0;
    Time m_firstSteppedAt = 0;
};

} // namespace tenure::probe
