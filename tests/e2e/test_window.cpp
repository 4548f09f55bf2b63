#include "ui/window_driver.h"
#include "widgets/graph_view.h"
#include "widgets/tile_row.h"

#include <QAbstractItemModelTester>
#include <QSettings>

#include <csignal>

namespace tenure::test {

class TestWindow : public QObject {
    Q_OBJECT

private slots:
    void cleanup() {
        QSettings().clear();
        std::filesystem::remove_all(feed::folder());
    }

    void aWholeVisitToARealDemo() {
        using enum Situation::Mode;
        Child demo("tenure-demo", {"--device", "host", "--scenario", "stuck-kernel"});
        WindowDriver app;
        for (auto* view : app.window.findChildren<ui::TableView*>()) new QAbstractItemModelTester(view->model(), view);

        app.clickRow(app.table("programs"), "tenure-demo");
        app.click("attach");
        EVENTUALLY(app.mode() == Live && app.frame().view.page == Page::Overview);
        QCOMPARE(app.frame().process.pid, demo.id());

        EVENTUALLY(WindowDriver::rowOf(app.table("holders"), "tagger · Weights") >= 0);
        EVENTUALLY(app.find<ui::ChartView>().chart().plots.front().layers.size() >= 5);
        QVERIFY(app.find<ui::OccupancyView>().map().pieces.size() > 10);
        QVERIFY(app.find<ui::TileButton>().tile().value.ends_with("MiB"));
        EVENTUALLY(app.banners().contains("to the kernel mean_pool_f32"));

        app.goTo(Page::Memory);
        QVERIFY(app.find<QWidget>("capacity").accessibleName().endsWith("free = 64 MiB"));
        app.clickRow(app.table("tensors"), "tagger");
        app.clickRow(app.table("tensors"), "embed.table");
        QVERIFY(app.find<ui::Inspector>().copyText().contains("Tensor store"));

        app.click("showKernelsButton");
        QVERIFY(app.find<ui::ChartView>().chart().plots.front().layers.size() >= 3);
        app.clickRow(app.table("kernels"), "mean_pool_f32");
        QVERIFY(app.find<ui::Inspector>().copyText().contains("so this kernel stays loaded"));
        QVERIFY(app.find<ui::Inspector>().copyText().contains("Taken at\n  Server::loadAndUnloadModels: server.cpp:"));

        app.goTo(Page::Caches);
        QVERIFY(ui::highestOf(app.find<ui::ChartView>().chart().plots.front()) > 0);
        QVERIFY(app.table("caches").model()->rowCount() == 4 && app.table("missed-keys").model()->rowCount() > 10);

        app.goTo(Page::Graphs);
        app.clickRow(app.table("graphs"), "tagger/train");
        auto& drawing = app.find<ui::GraphView>();
        QCOMPARE(drawing.drawing().nodes.size(), 25U);
        QTest::mouseClick(drawing.viewport(), Qt::LeftButton, {}, drawing.placeOf(2, 1).center().toPoint());
        app.settle();
        QCOMPARE(need(app.find<ui::Inspector>().details()).title, "embedding_f32");
        QVERIFY(WindowDriver::rowOf(app.table("services"), "runner") >= 0 &&
                WindowDriver::rowOf(app.table("environs"), "gradients") >= 0);
        EVENTUALLY(app.table("handles").model()->rowCount() > 0);

        // While paused, every page shows one moment, though the demo goes on.
        app.click("pauseButton");
        EVENTUALLY(app.mode() == Paused);
        const auto pausedAt = app.frame().watched.to;
        Watcher witness(demo.id());
        EVENTUALLY(witness.catchUp().now > pausedAt + kSecond);
        app.goTo(Page::Memory);
        QCOMPARE(app.frame().watched.to, pausedAt);
        const auto pausedTensors = app.table("tensors").table().page().matched;

        app.press(Qt::Key_T);
        app.goTo(Page::Snapshots);
        app.click("Rename");
        QTest::keyClicks(app.window.focusWidget(), "<i>first</i>");
        app.press(Qt::Key_Return, {});
        EVENTUALLY(WindowDriver::rowOf(app.table("snapshots"), "<i>first</i>") == 0);
        const auto json = scratchPath("first.json");
        app.click("Export…");
        app.answerDialog(json);
        EVENTUALLY(std::filesystem::exists(json));

        app.goTo(Page::Memory);
        app.press(Qt::Key_E);
        app.answerDialog(scratchPath("tensors.csv"));
        EVENTUALLY(static_cast<std::uint64_t>(std::ranges::count(readFile(scratchPath("tensors.csv")), '\n')) ==
                   pausedTensors.count + 1);
        app.press(Qt::Key_E, Qt::ControlModifier | Qt::ShiftModifier);
        app.answerDialog(scratchPath("page.png"));
        EVENTUALLY(QImage(scratchPath("page.png").c_str()).width() >= 1000);

        app.press(Qt::Key_Space, {});
        EVENTUALLY(app.mode() == Live && app.frame().watched.to > pausedAt + kSecond);
        QCOMPARE(app.frame().lostEvents, 0U);

        app.press(Qt::Key_O);
        app.answerDialog(json);
        EVENTUALLY(app.mode() == Snapshot && app.banners().contains("“<i>first</i>” shows tenure-demo"));
        QCOMPARE(app.frame().watched.to, pausedAt);
        QVERIFY(app.table("tensors").table().page().matched == pausedTensors);
        app.press(Qt::Key_End);
        EVENTUALLY(app.mode() == Live);

        demo.signal(SIGKILL);
        EVENTUALLY(app.mode() == Ended && app.banners().contains("Died: tenure-demo was killed"));
        QVERIFY(app.table("tensors").table().page().matched.count > 30);
        app.goTo(Page::Kernels);
        QVERIFY(WindowDriver::rowOf(app.table("kernels"), "matmul_f32") >= 0);
    }

    void theStartPageRunsTheDemoAndClosingEndsIt() {
        std::int64_t pid = 0;
        {
            WindowDriver app;
            app.click("steady");
            EVENTUALLY(app.mode() == Situation::Mode::Live && !app.frame().map.pieces.empty());
            pid = app.frame().process.pid;
        }
        QCOMPARE(kill(static_cast<pid_t>(pid), 0), -1);
        QVERIFY(listPrograms().empty());
    }

    void aProgramThatExitsAtOnceIsStillShown() {
        WindowDriver app;
        app.window.runDemo({"--steps", "1", "--flat-out"});
        EVENTUALLY(app.banners().contains("Exited: tenure-demo exited") && !app.frame().chart.plots.empty());
        QVERIFY(ui::highestOf(app.frame().chart.plots.front()) > 1e6);
    }

    void stoppingOrKillingTheMonitorDoesNotDisturbTheDemo() {
        Child demo("tenure-demo", {"--device", "host", "--flat-out"});
        demo.nextLine();
        Watcher witness(demo.id());
        const auto step = [&] {
            return witness.catchUp().journal.steps.empty() ? 0 : witness.trace().journal.steps.back().amount;
        };
        for (const int number : {SIGSTOP, SIGKILL}) {
            const Child monitor("tenure-gui", {QString::number(demo.id())}, {"QT_QPA_PLATFORM=offscreen"});
            EVENTUALLY(contains(readFile("/proc/" + std::to_string(monitor.id()) + "/maps"), ".feed"));
            monitor.signal(number);
            const auto before = step();
            EVENTUALLY(step() > before + 10);
        }
        demo.signal(SIGTERM);
        QCOMPARE(demo.finish(), 0);
        QVERIFY(contains(demo.output(), "Left over: 0 blocks, 0 kernels."));
    }

    void badInputGivesABannerAndKeepsWhatIsShown() {
        Child program("test-c-program", {});
        program.nextLine();
        WindowDriver app;
        app.window.adapter().monitor().open("<b>missing</b>.json");
        EVENTUALLY(app.banners().contains("Not opened: cannot open <b>missing</b>.json"));
        app.open(std::to_string(program.id()));
        QVERIFY(!app.banners().contains("Not opened"));
        app.window.adapter().monitor().exportSnapshot(0, "/proc/out.json");
        EVENTUALLY(app.banners().contains("cannot write /proc/out.json"));

        program.signal(SIGSTOP);
        std::filesystem::resize_file(feed::feedFiles().at(0), sizeof(feed::Header) + 4096);
        EVENTUALLY(app.banners().contains("is corrupt"));
        QCOMPARE(app.table("holders").model()->rowCount(), 1);
    }

    void theAppSavesAPictureWithoutADisplay() {
        const QString image = scratchPath("kernels.png").c_str();
        const QStringList options{"--page", "kernels",  "--theme",        "dark",
                                  "--size", "1100x700", "--export-image", image};
        Child app("tenure-gui", options + QStringList{TENURE_FIXTURES "/snapshot-v1.json"}, {"QT_SCALE_FACTOR=2"});
        QCOMPARE(app.finish(), 0);
        QCOMPARE(QImage(image).size(), QSize(2200, 1400));
        QVERIFY(QImage(image).pixelColor(100, 900).lightness() < 40);

        Child failing("tenure-gui", options + QStringList{"missing.json"});
        QCOMPARE(failing.finish(), 2);
        QVERIFY(contains(failing.errors(), "cannot open missing.json"));
    }
};

TENURE_TEST(TestWindow)

} // namespace tenure::test

#include "test_window.moc"
