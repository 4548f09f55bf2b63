#include "widgets/controls.h"

#include "theme/text.h"
#include "widgets/painting.h"

#include <QAction>
#include <QMenu>
#include <QStyle>

namespace tenure::ui {

QLabel* makeLabel(const QString& text, Type type, bool muted) {
    auto* label = new QLabel;
    label->setTextFormat(Qt::PlainText);
    label->setText(text);
    label->setFont(fontOf(type));
    label->setProperty("muted", muted);
    return label;
}

QPushButton* makeButton(const QString& text, const char* look) {
    auto* button = new QPushButton(text);
    if (look != nullptr) button->setProperty(look, true);
    button->setFocusPolicy(Qt::TabFocus);
    button->setCursor(Qt::PointingHandCursor);
    return button;
}

QPushButton* makeButton(QAction* action, const QString& text, const char* look) {
    auto* button = makeButton(text, look);
    button->setObjectName(action->objectName() + "Button");
    button->setToolTip(action->shortcut().toString(QKeySequence::NativeText));
    const auto follow = [=] {
        button->setEnabled(action->isEnabled());
        button->setCheckable(action->isCheckable());
        button->setChecked(action->isChecked());
    };
    follow();
    QObject::connect(action, &QAction::changed, button, follow);
    QObject::connect(button, &QPushButton::clicked, action, [=] {
        action->trigger();
        follow();
    });
    return button;
}

Caption::Caption(Qt::Alignment alignment, Type type) : m_alignment(alignment), m_muted(type == Type::Caption) {
    setFont(fontOf(type));
    setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Preferred);
    setMinimumHeight(fontMetrics().height());
}

void Caption::setText(const QString& text) {
    if (text == m_text) return;
    m_text = text;
    setAccessibleName(text);
    update();
}

void Caption::paintEvent(QPaintEvent* /*event*/) {
    QPainter painter(this);
    drawLabel(painter, rect(), m_text, m_muted ? tokens().muted : tokens().text, m_alignment);
}

MenuButton::MenuButton(const QString& name) : QPushButton(name), m_menu(new QMenu(this)) {
    setProperty("menu", true);
    setAccessibleName(name);
    setFocusPolicy(Qt::TabFocus);
    // Not `setMenu`, with which the style sheet's padding is ignored.
    connect(this, &QPushButton::clicked, this, [this] { m_menu->popup(mapToGlobal(QPoint(0, height() + 2))); });
}

void MenuButton::setPlainText(const QString& text) {
    setText(asButtonText(fontMetrics().elidedText(text, Qt::ElideMiddle, 200)));
}

void MenuButton::paintEvent(QPaintEvent* event) {
    QPushButton::paintEvent(event);
    QPainter painter(this);
    drawArrow(painter, {width() - 15.0, height() / 2.0}, isEnabled() ? tokens().text : tokens().muted);
}

Panel::Panel(const QString& title) : m_title(makeLabel(title, Type::Title)) {
    setObjectName("panel");
    m_title->setMaximumWidth(400);
    m_header->setContentsMargins(kPadding, 0, kPadding, 0);
    m_header->setSpacing(8);
    m_header->addWidget(m_title);
    m_header->addWidget(m_note, 1);
    m_layout->setContentsMargins(0, kGap, 0, 8);
    m_layout->setSpacing(6);
    m_layout->addLayout(m_header);
}

void Panel::setContent(QWidget* content, int ownLeft, int ownRight) {
    auto* row = new QHBoxLayout;
    row->setContentsMargins(kPadding - ownLeft, 0, kPadding - ownRight, 0);
    row->addWidget(content);
    m_layout->addLayout(row, 1);
}

Banner::Banner() {
    setObjectName("banner");
    m_title->setObjectName("bannerTitle");
    m_text->setWordWrap(true);
    m_text->setTextInteractionFlags(Qt::TextSelectableByMouse);
    m_text->setMinimumWidth(100);
    auto* layout = new QHBoxLayout(this);
    layout->setContentsMargins(kPadding, 8, kGap, 8);
    layout->setSpacing(kGap);
    layout->addWidget(m_title);
    layout->addWidget(m_text, 1);
    layout->addWidget(m_action);
    connect(m_action, &QPushButton::clicked, this, &Banner::acted);
    hide();
}

void Banner::say(Tone tone, const QString& title, const QString& text, const QString& action) {
    constexpr qsizetype kLongest = 400;
    const QString name = std::array{"information", "warning", "error"}.at(variantOf(tone));
    for (auto* widget : std::initializer_list<QWidget*>{this, m_title}) {
        if (widget->property("tone") == name) continue;
        widget->setProperty("tone", name);
        style()->unpolish(widget);
        style()->polish(widget);
    }
    m_title->setText(title);
    m_text->setText(text.size() > kLongest ? text.first(kLongest / 2) + "…" + text.last(kLongest / 2) : text);
    m_action->setText(action);
    m_action->setVisible(!action.isEmpty());
    show();
}

} // namespace tenure::ui
