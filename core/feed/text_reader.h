#pragma once

#include <tenure/feed/mapping.h>

#include <functional>
#include <vector>

namespace tenure::feed {

/// Gives the lines of a stack for one native frame, or none to leave the frame out.
using FrameNamer = std::function<std::string(const std::string& binary, const NativeFrame& frame)>;

/// Follows a feed's texts, and spells out its stacks.
class TextReader {
public:
    TextReader(Mapping& mapping, FrameNamer namer) : m_mapping(&mapping), m_namer(std::move(namer)) {}

    /// Appends those written since the last call.
    void read(std::vector<std::string>& texts);

private:
    std::string spell(std::string_view refs);

    Mapping* m_mapping;
    FrameNamer m_namer;
    std::uint64_t m_position = 0;
    std::vector<std::string> m_frames{2}; ///< By Ref. Empty for a stack.
    std::uint64_t m_stackBytes = 0;
};

} // namespace tenure::feed
