#pragma once

#include <tenure/events/row.h>

#include <string>
#include <vector>

namespace tenure {

/// Any bytes as UTF-8, with U+FFFD for each invalid sequence.
[[nodiscard]] std::string validUtf8(std::string_view bytes);

/// A process's interned texts. All are valid UTF-8, so nothing downstream has to check.
class Texts {
public:
    Texts();

    Ref add(std::string_view bytes);
    /// Empty for a Ref that was never added. Valid until the next `add`.
    [[nodiscard]] std::string_view operator[](Ref ref) const {
        if (ref >= size()) return {};
        return std::string_view(m_bytes).substr(m_ends[ref], m_ends[ref + 1] - m_ends[ref]);
    }
    [[nodiscard]] std::size_t size() const { return m_ends.size() - 1; }

private:
    std::string m_bytes;
    std::vector<std::size_t> m_ends{0};
};

} // namespace tenure
