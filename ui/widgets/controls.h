#pragma once

// Small pieces that the pages are built from. Their looks are in resources/tenure.qss.

#include "theme/theme.h"

#include <QBoxLayout>
#include <QFrame>
#include <QLabel>
#include <QPushButton>

namespace tenure::ui {

/// A label that never reads its text as markup.
[[nodiscard]] QLabel* makeLabel(const QString& text, Type type = Type::Body, bool muted = false);
/// `look` is a property that the style sheet knows: "primary", "link", "small" or "rail".
[[nodiscard]] QPushButton* makeButton(const QString& text, const char* look = nullptr);
/// A button that follows an action's state, under a shorter name.
[[nodiscard]] QPushButton* makeButton(QAction* action, const QString& text, const char* look = nullptr);

/// One line that is shortened to fit, and asks for no room when it changes.
class Caption : public QWidget {
public:
    explicit Caption(Qt::Alignment alignment, Type type = Type::Caption);

    void setText(const QString& text);
    [[nodiscard]] const QString& text() const { return m_text; }

protected:
    void paintEvent(QPaintEvent* event) override;

private:
    QString m_text;
    Qt::Alignment m_alignment;
    bool m_muted;
};

class MenuButton : public QPushButton {
public:
    explicit MenuButton(const QString& name);

    [[nodiscard]] QMenu* choices() const { return m_menu; }
    /// Shortens a long text, and keeps it as text.
    void setPlainText(const QString& text);

protected:
    void paintEvent(QPaintEvent* event) override;

private:
    QMenu* m_menu;
};

/// A card with a title, a note at the right, and content.
class Panel : public QFrame {
public:
    explicit Panel(const QString& title);

    void setTitle(const QString& title) { m_title->setText(title); }
    void setNote(const QString& note) { m_note->setText(note); }
    void addControl(QWidget* control) { m_header->addWidget(control); }
    /// The margins are those that the content brings itself, as a table does for its selection and scroll bar.
    void setContent(QWidget* content, int ownLeft = 0, int ownRight = 0);

private:
    QLabel* m_title;
    Caption* m_note = new Caption(Qt::AlignRight);
    QHBoxLayout* m_header = new QHBoxLayout;
    QVBoxLayout* m_layout = new QVBoxLayout(this);
};

/// A message across the page, with at most one action. Hidden until it has something to say.
class Banner : public QFrame {
    Q_OBJECT

public:
    enum class Tone : std::uint8_t { Information, Warning, Error };

    Banner();

    void say(Tone tone, const QString& title, const QString& text, const QString& action = {});
    /// Empty while hidden.
    [[nodiscard]] QString message() const { return isHidden() ? QString() : m_title->text() + ": " + m_text->text(); }

signals:
    void acted();

private:
    QLabel* m_title = makeLabel({}, Type::Title);
    QLabel* m_text = makeLabel({});
    QPushButton* m_action = makeButton(QString(), "link");
};

} // namespace tenure::ui
