#pragma once

// The numbers and texts inside packed events.

#include <cstdint>
#include <string>
#include <string_view>

namespace tenure {

/// Thrown for bytes that no writer would have written.
struct Undecodable {
    const char* what;
};

/// Seven bits to a byte, lowest first. Takes up to ten bytes.
inline char* putNumber(char* out, std::uint64_t number) {
    for (; number >= 0x80; number >>= 7) *out++ = static_cast<char>(number | 0x80);
    *out++ = static_cast<char>(number);
    return out;
}

inline void putNumber(std::string& out, std::uint64_t number) {
    for (; number >= 0x80; number >>= 7) out += static_cast<char>(number | 0x80);
    out += static_cast<char>(number);
}

inline void putText(std::string& out, std::string_view text) {
    putNumber(out, text.size());
    out += text;
}

class ByteReader {
public:
    explicit ByteReader(std::string_view bytes) : m_rest(bytes) {}

    std::uint64_t number() {
        std::uint64_t value = 0;
        for (unsigned shift = 0; shift < 64 && !m_rest.empty(); shift += 7) {
            const auto byte = static_cast<std::uint8_t>(m_rest.front());
            m_rest.remove_prefix(1);
            value |= std::uint64_t{byte & 0x7FU} << shift;
            if (byte < 0x80) return value;
        }
        throw Undecodable{"a number is cut short"};
    }
    std::string_view take(std::uint64_t count) {
        if (count > m_rest.size()) throw Undecodable{"a text is cut short"};
        const auto taken = m_rest.substr(0, count);
        m_rest.remove_prefix(count);
        return taken;
    }
    [[nodiscard]] bool isDone() const { return m_rest.empty(); }
    std::string_view text() { return take(number()); }

private:
    std::string_view m_rest;
};

} // namespace tenure
