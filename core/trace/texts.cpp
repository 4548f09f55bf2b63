#include <tenure/trace/texts.h>

#include <utf8.h>

namespace tenure {

std::string validUtf8(std::string_view bytes) {
    std::string text;
    utf8::unchecked::replace_invalid(bytes.begin(), bytes.end(), std::back_inserter(text));
    return text;
}

Texts::Texts() {
    add("");
    add("(name not recorded)");
    static_assert(kUnrecordedText == 1);
}

Ref Texts::add(std::string_view bytes) {
    m_bytes += validUtf8(bytes);
    m_ends.push_back(m_bytes.size());
    return static_cast<Ref>(size() - 1);
}

} // namespace tenure
