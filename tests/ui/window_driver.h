#pragma once

#include "support/watching.h"
#include "window/main_window.h"

#include <QFileDialog>

#include <source_location>

/// Unlike QTRY_VERIFY, it does not ask again once the condition has held: what it waits for may pass.
#define EVENTUALLY(condition)                                                                                          \
    QVERIFY2(QTest::qWaitFor([&] { return static_cast<bool>(condition); }, 60'000), #condition)

namespace tenure::test {

/// The real window, worked by clicks and keys.
class WindowDriver {
public:
    WindowDriver() : window({programPath("tenure-demo").toStdString(), {{"steady", ""}, {"stuck-kernel", ""}}}) {
        window.show();
        window.activateWindow();
        await([&] { return window.isActiveWindow(); });
    }

    template <typename Condition>
    static void await(Condition condition, std::source_location site = std::source_location::current()) {
        if (!QTest::qWaitFor(condition, 60'000))
            throw std::runtime_error("timed out at line " + std::to_string(site.line()) + " of " + site.file_name());
    }
    void settle() {
        await([&] { return window.isSettled(); });
    }
    [[nodiscard]] const Frame& frame() { return *window.adapter().frame(); }
    [[nodiscard]] Situation::Mode mode() { return frame().situation.mode; }

    /// The one on screen.
    template <typename Widget> Widget& find(const QString& name = {}) {
        for (auto* widget : window.findChildren<QWidget*>()) {
            const bool named = name.isEmpty() || widget->objectName() == name || widget->accessibleName() == name;
            if (auto* found = dynamic_cast<Widget*>(widget); found != nullptr && named && found->isVisible())
                return *found;
        }
        throw std::runtime_error("nothing on screen is called " + name.toStdString());
    }
    [[nodiscard]] ui::TableView& table(const QString& name) { return find<ui::TableView>(name); }
    /// What the banners on screen say.
    [[nodiscard]] QString banners() {
        QString text;
        for (const auto* banner : window.findChildren<ui::Banner*>())
            text += banner->isVisible() ? banner->message() : QString();
        return text;
    }

    void click(const QString& button) {
        QTest::mouseClick(&find<QPushButton>(button), Qt::LeftButton);
        settle();
    }
    void press(int key, Qt::KeyboardModifiers modifiers = Qt::ControlModifier) {
        QTest::keyClick(window.focusWidget() != nullptr ? window.focusWidget() : &window, static_cast<Qt::Key>(key),
                        modifiers);
        settle();
    }
    void goTo(Page page) { press(Qt::Key_0 + variantOf(page)); }
    void open(const std::string& source) {
        window.adapter().monitor().open(source);
        await([&] { return mode() != Situation::Mode::Empty && frame().view.page != Page::Start; });
        settle();
    }

    [[nodiscard]] static int rowOf(const ui::TableView& view, const QString& text) {
        for (int row = 0; row < view.model()->rowCount(); ++row) {
            if (view.model()->index(row, 0).data().toString() == text) return row;
        }
        return -1;
    }
    void clickRow(ui::TableView& view, const QString& text) {
        await([&] { return rowOf(view, text) >= 0; });
        QTest::mouseClick(view.viewport(), Qt::LeftButton, {},
                          view.visualRect(view.model()->index(rowOf(view, text), 0)).center());
        settle();
    }

    /// Types a path into the file dialog that is open.
    void answerDialog(const std::string& path) {
        auto& name = *find<QFileDialog>().findChild<QLineEdit*>("fileNameEdit");
        name.setText(QString::fromStdString(path));
        QTest::keyClick(&name, Qt::Key_Return);
        window.activateWindow();
        await([&] { return window.isActiveWindow(); });
    }

    ui::MainWindow window;
};

} // namespace tenure::test
