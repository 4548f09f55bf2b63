#pragma once

#include <memory>
#include <string>

namespace tenure {

/// Keeps bytes out of memory, in a nameless file under TMPDIR or /var/tmp. The disk gets each stretch of it back once
/// no piece there is left.
class Spill {
    struct File;
    struct Stretch;

public:
    /// Never changes, so any thread may read it.
    class Piece {
    public:
        /// Throws if the disk fails.
        [[nodiscard]] std::string read() const;
        explicit operator bool() const { return m_size != 0; }
        /// Its bytes; or where the disk had no room and they stay in memory, many times as much.
        [[nodiscard]] std::uint64_t cost() const { return m_stretch ? m_size : 16 * m_size; }

    private:
        friend class Spill;

        std::shared_ptr<Stretch> m_stretch;
        std::shared_ptr<const std::string> m_kept;
        std::uint64_t m_offset = 0;
        std::uint64_t m_size = 0;
    };

    [[nodiscard]] Piece store(std::string bytes);

private:
    std::shared_ptr<Stretch> m_stretch;
};

} // namespace tenure
