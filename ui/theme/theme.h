#pragma once

#include <tenure/analysis/charts.h>

#include <QColor>
#include <QFont>
#include <QString>

namespace tenure::ui {

/// The one table of colours, for the palette, the style sheet and our own painting.
struct Tokens {
    QColor window;
    QColor panel;
    QColor control;
    QColor border;
    QColor freeSpace;
    QColor text;
    QColor muted;
    QColor accent;
    QColor selection;
    QColor warning;
    QColor warningFill;
    QColor error;
    QColor errorFill;
    QColor other;
};

void applyTheme(bool dark);
[[nodiscard]] bool isDarkTheme();
void rememberTheme();
/// The theme last chosen, or else the desktop's.
[[nodiscard]] bool prefersDarkTheme();
[[nodiscard]] const Tokens& tokens();

[[nodiscard]] QColor colorOf(Ink ink);
[[nodiscard]] QColor categoryColor(std::size_t category);

enum class Type : std::uint8_t { Body, Caption, Title, Heading, Figure };
[[nodiscard]] QFont fontOf(Type type);

inline constexpr int kGap = 12;
inline constexpr int kPadding = 16;
inline constexpr int kCorner = 6;

} // namespace tenure::ui
