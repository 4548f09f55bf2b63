#include "ui/window_driver.h"

#include <QDialog>

#include <QWheelEvent>

#include <csignal>
#include <deque>
#include <random>
#include <set>

namespace tenure::test {
namespace {

/// Works the window at random, and never waits for it to settle.
class Monkey {
public:
    Monkey(WindowDriver& app, std::uint64_t seed) : m_app(app), m_random(seed) {}

    void act() {
        const auto choice = below(100);
        if (choice < 4) return changeSource();
        if (choice < 8) return m_app.window.resize(900 + below(900), 500 + below(600));
        if (choice < 20) return QTest::qWait(below(30));
        if (choice < 55) return press();
        point();
    }

    /// Menus are used at random too. Dialogs are cancelled, so that no file is written.
    void dismissDialogs() {
        for (auto* dialog : m_app.window.findChildren<QDialog*>()) dialog->reject();
    }

private:
    int below(std::size_t end) { return static_cast<int>(m_random() % end); }
    template <typename List> const auto& oneOf(const List& list) {
        return list[below(static_cast<std::size_t>(list.size()))];
    }

    void changeSource() {
        constexpr std::array kFiles{"/recording-v1.tenure", "/snapshot-v1.json", "/snapshot-v2.json",
                                    "/tiny-protocol-4.pickle", "/missing"};
        constexpr std::array kScenarios{"leak", "stuck-kernel", "thrash", "out-of-memory"};
        auto& monitor = m_app.window.adapter().monitor();
        const auto choice = below(6);
        if (choice == 0) return monitor.open(TENURE_FIXTURES + std::string(oneOf(kFiles)));
        if (choice == 1) return m_app.window.runDemo({"--device", "host", "--steps", "3"});
        if (choice == 2 && !m_programs.empty())
            return m_programs.back().signal(oneOf(std::array{SIGKILL, SIGTERM, SIGSTOP}));
        if (choice == 3 || m_programs.empty()) {
            if (m_programs.size() == 2) m_programs.pop_front();
            m_programs.emplace_back("tenure-demo", QStringList{"--device", "host", "--scenario", oneOf(kScenarios)})
                .nextLine();
        }
        monitor.open(std::to_string(m_programs.back().id()));
    }

    void press() {
        // Not Ctrl+Q, which would end the test.
        static const auto kKeys =
            QString("Ctrl+0 Ctrl+1 Ctrl+2 Ctrl+3 Ctrl+4 Ctrl+5 Ctrl+6 Ctrl+7 Ctrl+8 Ctrl+9 Ctrl+D Ctrl+R Ctrl+B "
                    "Ctrl+T Ctrl+I Ctrl+C Ctrl+F Ctrl+E Ctrl+S Ctrl+O Ctrl+W Ctrl+= Ctrl+- Ctrl+Home Ctrl+End "
                    "Ctrl+Shift+D Space Esc Tab Return "
                    "F2 Up Down Left Right PgDown Home End Backspace P O E [ ] . , - =")
                .split(' ');
        QWidget* target = QApplication::activePopupWidget();
        if (target == nullptr) target = m_app.window.focusWidget();
        const auto key = QKeySequence(oneOf(kKeys))[0];
        m_app.window.activateWindow();
        QTest::keyClick(target != nullptr ? target : &m_app.window, key.key(), key.keyboardModifiers());
    }

    /// Through the window, as a real pointer goes, so that only what is on top is hit.
    void point() {
        QWidget* top = QApplication::activePopupWidget();
        if (top == nullptr) top = &m_app.window;
        auto* window = top->windowHandle();
        // The menu bar has Quit, and About, which waits.
        const auto anywhere = [&] {
            return QPoint(below(static_cast<std::size_t>(top->width())),
                          30 + below(static_cast<std::size_t>(std::max(top->height() - 30, 1))));
        };
        auto place = anywhere();
        if (auto* button = oneOf(m_app.window.findChildren<QAbstractButton*>());
            below(3) == 0 && button->isVisible() && button->window() == top)
            place = button->mapTo(top, button->rect().center());
        switch (below(8)) {
        case 0: return QTest::mouseDClick(window, Qt::LeftButton, {}, place);
        case 1:
            QTest::mousePress(window, Qt::LeftButton, {}, place);
            QTest::mouseMove(window, place = anywhere());
            return QTest::mouseRelease(window, Qt::LeftButton, {}, place);
        case 2:
        case 3: {
            QWheelEvent wheel(place, window->mapToGlobal(place), {}, {0, 120 * (below(21) - 8)}, {}, {},
                              Qt::NoScrollPhase, false);
            QApplication::sendEvent(window, &wheel);
            return;
        }
        case 4: return QTest::mouseMove(window, place);
        default: return QTest::mouseClick(window, Qt::LeftButton, {}, place);
        }
    }

    WindowDriver& m_app;
    std::mt19937_64 m_random;
    std::deque<Child> m_programs;
};

} // namespace

class TestRandomInput : public QObject {
    Q_OBJECT

private slots:
    void theWindowOutlastsItWhileSourcesComeAndGo() {
        const int actions = qEnvironmentVariable("TENURE_SOAK") == "full" ? 10'000 : 1000;
        // Letters typed into the start page name a host, which must not be asked for its programs.
        saveFile(scratchPath("ssh"), "#!/bin/sh\nexit 255\n");
        std::filesystem::permissions(scratchPath("ssh"), std::filesystem::perms::owner_all);
        qputenv("PATH", scratchPath(":").c_str() + qgetenv("PATH"));

        WindowDriver app;
        QStringList failures;
        connect(&app.window.adapter(), &ui::MonitorAdapter::noticed, this, [&](const Notice& notice) {
            if (notice.text.starts_with("the monitor failed")) failures << notice.text.c_str();
        });
        Monkey monkey(app, qEnvironmentVariable("TENURE_SEED", "1").toULongLong());
        std::set<Page> pages;
        std::set<Situation::Mode> modes;
        for (int action = 0; action < actions || pages.size() < kPageNames.size() || modes.size() < 6; ++action) {
            monkey.act();
            QCoreApplication::processEvents();
            monkey.dismissDialogs();
            pages.insert(app.frame().view.page);
            modes.insert(app.mode());
            QVERIFY2(action < 20 * actions, "some page or mode is never reached");
        }
        app.settle();
        QCOMPARE(failures, QStringList());
    }
};

TENURE_TEST(TestRandomInput)

} // namespace tenure::test

#include "test_random_input.moc"
