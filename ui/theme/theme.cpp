#include "theme/theme.h"

#include <QApplication>
#include <QFile>
#include <QPalette>
#include <QSettings>
#include <QStyleFactory>

/// Outside any namespace, as Q_INIT_RESOURCE needs.
static void loadResources() {
    Q_INIT_RESOURCE(tenure);
}

namespace tenure::ui {
namespace {

constexpr Tokens kLight{{0xF4, 0xF5, 0xF7}, {0xFF, 0xFF, 0xFF}, {0xF4, 0xF5, 0xF7}, {0xD9, 0xDD, 0xE3},
                        {0xE8, 0xEB, 0xEF}, {0x1A, 0x1F, 0x27}, {0x59, 0x62, 0x6F}, {0x0B, 0x62, 0xC4},
                        {0xDF, 0xEC, 0xFB}, {0x8A, 0x5A, 0x00}, {0xFF, 0xF3, 0xDA}, {0xB3, 0x26, 0x1E},
                        {0xFD, 0xE7, 0xE4}, {0x4B, 0x55, 0x63}};
constexpr Tokens kDark{{0x12, 0x15, 0x1A}, {0x1B, 0x1F, 0x26}, {0x12, 0x15, 0x1A}, {0x2E, 0x34, 0x3E},
                       {0x27, 0x2C, 0x35}, {0xE6, 0xE9, 0xEE}, {0x9A, 0xA4, 0xB2}, {0x6C, 0xB0, 0xFF},
                       {0x22, 0x35, 0x4E}, {0xF0, 0xB8, 0x49}, {0x2F, 0x28, 0x16}, {0xFF, 0x8A, 0x80},
                       {0x38, 0x1E, 0x1E}, {0xD5, 0xD9, 0xE0}};

// Okabe and Ito's colours, which stay apart for colour-blind readers.
constexpr QColor kBlue{0x00, 0x72, 0xB2};
constexpr QColor kPink{0xCC, 0x79, 0xA7};
constexpr QColor kGreen{0x00, 0x9E, 0x73};
constexpr QColor kSky{0x56, 0xB4, 0xE9};
constexpr QColor kOrange{0xE6, 0x9F, 0x00};
constexpr QColor kYellow{0xF0, 0xE4, 0x42};
constexpr QColor kVermilion{0xD5, 0x5E, 0x00};

const Tokens* current = &kLight;

QString styleSheet(const Tokens& t) {
    loadResources();
    QFile file(":/tenure.qss");
    auto sheet = file.open(QIODevice::ReadOnly) ? QString::fromUtf8(file.readAll()) : QString();
    const std::initializer_list<std::pair<const char*, QColor>> names{
        {"@window", t.window},       {"@panel", t.panel},
        {"@control", t.control},     {"@border", t.border},
        {"@freeSpace", t.freeSpace}, {"@text", t.text},
        {"@muted", t.muted},         {"@accent", t.accent},
        {"@selection", t.selection}, {"@warningFill", t.warningFill},
        {"@warning", t.warning},     {"@errorFill", t.errorFill},
        {"@error", t.error}};
    for (const auto& [name, color] : names) sheet.replace(name, color.name());
    return sheet;
}

} // namespace

void applyTheme(bool dark) {
    current = dark ? &kDark : &kLight;
    const auto& t = tokens();
    if (qApp->styleSheet().isEmpty()) QApplication::setStyle(QStyleFactory::create("Fusion"));
    QPalette palette(t.control, t.window);
    for (const auto role : {QPalette::WindowText, QPalette::Text, QPalette::ButtonText, QPalette::ToolTipText,
                            QPalette::HighlightedText}) {
        palette.setColor(role, t.text);
        palette.setColor(QPalette::Disabled, role, t.muted);
    }
    palette.setColor(QPalette::Base, t.panel);
    palette.setColor(QPalette::AlternateBase, t.window);
    palette.setColor(QPalette::ToolTipBase, t.panel);
    palette.setColor(QPalette::Highlight, t.selection);
    palette.setColor(QPalette::PlaceholderText, t.muted);
    palette.setColor(QPalette::Link, t.accent);
    QApplication::setPalette(palette);
    QApplication::setFont(fontOf(Type::Body));
    for (const char* kind : {"QMenuBar", "QMenu"}) QApplication::setFont(fontOf(Type::Body), kind);
    qApp->setStyleSheet(styleSheet(t));
}

bool isDarkTheme() {
    return current == &kDark;
}

void rememberTheme() {
    QSettings().setValue("dark", isDarkTheme());
}

bool prefersDarkTheme() {
    return QSettings().value("dark", QApplication::palette().window().color().lightness() < 128).toBool();
}

const Tokens& tokens() {
    return *current;
}

QColor categoryColor(std::size_t category) {
    const std::array colors{tokens().other, kBlue, kPink, kGreen, kSky, kOrange, kYellow, kVermilion};
    static_assert(colors.size() == kCategories);
    return colors.at(category);
}

QColor colorOf(Ink ink) {
    switch (ink) {
    case Ink::Reserved: return tokens().muted;
    case Ink::Accent: return tokens().accent;
    case Ink::Hit: return kGreen;
    case Ink::Miss: return kVermilion;
    case Ink::Eviction: return kPink;
    }
    return categoryColor(variantOf(ink));
}

QFont fontOf(Type type) {
    static const QStringList kFamilies{"Inter", QApplication::font().family()};
    QFont font(kFamilies);
    font.setPixelSize(std::array{13, 11, 13, 16, 24}.at(variantOf(type)));
    font.setWeight(type >= Type::Title ? QFont::DemiBold : QFont::Normal);
    font.setHintingPreference(QFont::PreferVerticalHinting);
    font.setStyleStrategy(QFont::PreferNoShaping); // Or Inter turns the x of 0x7f into a multiplication sign.
    return font;
}

} // namespace tenure::ui
