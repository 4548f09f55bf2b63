#include <tenure/feed/text_reader.h>

#include <cstring>

namespace tenure::feed {

std::string TextReader::spell(std::string_view refs) {
    constexpr std::uint64_t kMostStackBytes = 256 << 20;
    if (m_stackBytes > kMostStackBytes) return "(stack not recorded)\t";
    std::string stack;
    for (; refs.size() >= sizeof(Ref); refs.remove_prefix(sizeof(Ref))) {
        Ref ref = 0;
        std::memcpy(&ref, refs.data(), sizeof ref);
        if (ref >= m_frames.size()) throw Corrupt{"a stack has a frame that was never written"};
        if (!stack.empty() && !m_frames[ref].empty()) stack += '\n';
        stack += m_frames[ref];
    }
    m_stackBytes += stack.size();
    return stack;
}

void TextReader::read(std::vector<std::string>& texts) {
    const auto& header = m_mapping->header();
    const auto end = header.textBytes.load(std::memory_order_acquire);
    if (end > kMaxFeedBytes) throw Corrupt{"it claims too many names"};
    while (m_position < end) {
        const auto bytes = m_mapping->from<char>(header.texts, m_position);
        std::uint32_t heading = 0;
        if (bytes.size() >= sizeof heading) std::memcpy(&heading, bytes.data(), sizeof heading);
        if (heading == 0) {
            m_position += bytes.size();
            continue;
        }
        const auto length = heading % (1U << kTextFormShift);
        const auto form = static_cast<TextForm>(heading >> kTextFormShift);
        if (length > kMaxTextBytes || length > bytes.size() - sizeof heading) throw Corrupt{"a name is too long"};
        std::string content(bytes.data() + sizeof heading, length);
        m_position += sizeof heading + length;

        if (form == TextForm::Plain) {
            texts.push_back(content);
            m_frames.push_back(std::move(content));
        } else if (form == TextForm::Stack) {
            texts.push_back(spell(content));
            m_frames.emplace_back();
        } else if (form == TextForm::NativeFrame && length >= sizeof(NativeFrame)) {
            NativeFrame frame{};
            std::memcpy(&frame, content.data(), sizeof frame);
            texts.emplace_back();
            m_frames.push_back(m_namer ? m_namer(content.substr(sizeof frame), frame) : std::string());
        } else {
            throw Corrupt{"a name is of no known form"};
        }
    }
}

} // namespace tenure::feed
