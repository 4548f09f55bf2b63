#pragma once

// Qt guesses at markup and shortcuts in text. These keep users' text as text.

#include <tenure/analysis/format.h>

#include <QString>

namespace tenure::ui {

[[nodiscard]] inline QString qstr(std::string_view text) {
    return QString::fromUtf8(text.data(), static_cast<qsizetype>(text.size()));
}

/// For text that the core has not already made printable.
[[nodiscard]] inline QString shown(std::string_view text) {
    return qstr(printable(text));
}

[[nodiscard]] inline QString asToolTip(const QString& text) {
    if (text.isEmpty()) return {};
    return QString(text.size() > 90 ? "<p style='white-space: pre-wrap'>" : "<p style='white-space: pre'>") +
           text.toHtmlEscaped() + "</p>";
}

/// For buttons and menus, where a lone ampersand marks a shortcut.
[[nodiscard]] inline QString asButtonText(QString text) {
    return text.replace('&', "&&");
}

} // namespace tenure::ui
