#include "support/samples.h"
#include "support/trace_builder.h"
#include "ui/window_driver.h"
#include "widgets/flame_view.h"

#include <tenure/exports/output_file.h>
#include <tenure/sources/recording.h>

#include <QDropEvent>
#include <QMimeData>

#include <csignal>

namespace tenure::test {

class TestTravel : public QObject {
    Q_OBJECT

private slots:
    void initTestCase() { ui::applyTheme(true); }

    void everyPageShowsTheMomentThatWasChosen() {
        WindowDriver driver;
        driver.open(TENURE_FIXTURES "/recording-v1.tenure");
        QCOMPARE(driver.mode(), Situation::Mode::File);
        const auto trace = need(openTrace(TENURE_FIXTURES "/recording-v1.tenure"));
        const auto peak = need(travel(Scene(trace), {Jump::To::Peak}));
        const auto live = peak.state.usage(Scene(trace).device).live;
        driver.press(Qt::Key_P, Qt::NoModifier);
        QCOMPARE(driver.frame().tiles.front().value, formatBytes(live.bytes));
        driver.goTo(Page::Memory);
        QVERIFY(driver.table("tensors").table().page().matched == live);
        driver.goTo(Page::Kernels);
        QCOMPARE(driver.table("kernels").table().page().totalRows, peak.state.rows(Kind::Kernel).size());

        driver.goTo(Page::Stacks);
        auto& flame = driver.find<ui::FlameView>();
        QVERIFY(flame.flame().boxes.front().tally == live);
        const auto widest = std::ranges::max_element(flame.flame().boxes.begin() + 1, flame.flame().boxes.end(), {},
                                                     [](const auto& box) { return box.tally.bytes; });
        QTest::mouseClick(
            flame.viewport(), Qt::LeftButton, {},
            flame.placeOf(static_cast<std::size_t>(widest - flame.flame().boxes.begin())).center().toPoint());
        driver.settle();
        QCOMPARE(flame.flame().focus, 1U);

        driver.goTo(Page::Lifetimes);
        driver.press(Qt::Key_Comma, Qt::NoModifier);
        QVERIFY(driver.table("events").table().page().rows.front().id < peak.events);
        auto& chart = driver.find<ui::ChartView>();
        QTest::mouseClick(&chart, Qt::LeftButton, {}, {chart.width() / 2, chart.height() - 33});
        driver.settle();
        QVERIFY(driver.frame().details && driver.frame().details->kind == "Tensor" &&
                driver.frame().details->warning.empty());
        driver.press(Qt::Key_End);
        EVENTUALLY(driver.frame().situation.moment.empty());
    }

    void aClickPausesALiveRunWhichSavesAsARecording() {
        WindowDriver driver;
        driver.click("steady");
        EVENTUALLY(driver.frame().view.page != Page::Start && driver.frame().watched.span() > kSecond);
        driver.goTo(Page::Overview);
        auto& chart = driver.find<ui::ChartView>();
        QTest::mouseClick(&chart, Qt::LeftButton, {}, {72, 70});
        driver.settle();
        QVERIFY(driver.mode() == Situation::Mode::Paused && driver.frame().chart.shown < driver.frame().watched.to);
        driver.press(Qt::Key_S);
        driver.answerDialog(scratchPath("saved.tenure"));
        EVENTUALLY(QFile::exists(scratchPath("saved.tenure").c_str()));
        const auto saved = need(openTrace(scratchPath("saved.tenure")));
        QVERIFY(saved.process == driver.frame().process && saved.now >= driver.frame().watched.to &&
                saved.warnings.empty());
        driver.press(Qt::Key_Space, Qt::NoModifier);
        EVENTUALLY(driver.mode() == Situation::Mode::Live && !driver.frame().chart.shown);
    }

    void aDroppedPyTorchSnapshotOpensAndPagesSayWhatItLacks() {
        NEED_SAMPLES();
        WindowDriver driver;
        QMimeData data;
        data.setUrls({QUrl::fromLocalFile(samplePath("torch/trace_tail_cut.pickle"))});
        QDragEnterEvent enter({300, 300}, Qt::CopyAction, &data, Qt::LeftButton, {});
        QDropEvent drop({300, 300}, Qt::CopyAction, &data, Qt::LeftButton, {});
        QApplication::sendEvent(&driver.window, &enter);
        QApplication::sendEvent(&driver.window, &drop);
        EVENTUALLY(driver.banners().contains("do not agree") && driver.frame().view.page != Page::Start);
        driver.goTo(Page::Kernels);
        QVERIFY(driver.find<QLabel>("absence").text().contains("no kernel handles"));
    }

    void aPyTorchSnapshotOpensByDialog() {
        WindowDriver driver;
        driver.press(Qt::Key_O);
        driver.answerDialog(TENURE_FIXTURES "/tiny-protocol-4.pickle");
        EVENTUALLY(driver.frame().view.page != Page::Start);
        QCOMPARE(driver.frame().process, need(openTrace(TENURE_FIXTURES "/tiny-protocol-4.pickle")).process);
    }

    void aFindingLeadsToItsMomentWhichComparesWithABaseline() {
        WindowDriver driver;
        driver.open(TENURE_FIXTURES "/recording-v1.tenure");
        driver.press(Qt::Key_B);
        driver.goTo(Page::Findings);
        QVERIFY(driver.find<QLabel>("evidence").text().contains("Largest holders then"));
        const auto peak = driver.frame().diagnosis->peaks.at(0);
        QCOMPARE(driver.table("peak").table().page().totalRows, peak.parts.size());
        driver.click("showFinding");
        QVERIFY(driver.frame().view.page == Page::Memory &&
                driver.frame().chart.shown == driver.frame().chart.pins.at(0).time);
        const auto live = driver.table("tensors").table().page().matched.bytes;
        driver.press(Qt::Key_D);
        QVERIFY(
            driver.find<ui::Caption>("comparison").text().startsWith(QString::fromStdString("+" + formatBytes(live))));
        QVERIFY(driver.table("changes").model()->index(0, 0).data().toString().startsWith("tagger"));
        driver.goTo(Page::Caches);
        QVERIFY(driver.find<QWidget>("curve").accessibleName().contains("capacity"));
    }

    void ranksAreListedByHeadroomAndOneClickComparesTwo() {
        const QDir folder(scratchPath("job").c_str());
        folder.mkpath(".");
        for (const std::uint32_t rank : {0, 1, 2}) {
            TraceBuilder builder(rank == 2 ? 1000 : 9000);
            builder.trace.process.rank = rank;
            builder.advance(kSecond);
            builder.block(0, rank == 1 ? 800 : 100, builder.owner("model"));
            need(writeFile(folder.filePath(QString("%1.tenure").arg(rank)).toStdString(), [&](const Sink& sink) {
                writeRecording({std::make_shared<Trace>(builder.trace)}, sink, Progress::ignored());
            }));
        }
        WindowDriver driver;
        driver.open(folder.path().toStdString());
        driver.press(Qt::Key_R);
        const auto& table = *driver.table("processes").model();
        QCOMPARE(table.index(0, 1).data().toString() + table.index(1, 1).data().toString() +
                     table.index(2, 1).data().toString(),
                 "210");
        QCOMPARE(table.index(0, 8).data(), "0");
        QCOMPARE(driver.frame().chart.plots.at(0).layers.size(), 3U);
        driver.click("compareProcesses");
        EVENTUALLY(driver.frame().difference.liveBytes.amount() == -700);
    }

    /// A script stands in for ssh here. The tests in services/ use the real one.
    void aHostsProgramsAreListedAndADroppedLinkShowsABanner() {
        const auto down = scratchPath("down");
        saveFile(scratchPath("ssh"), "#!/bin/sh\n[ -e " + down + " ] && exit 255\nfor last; do :; done\necho $$ >" +
                                         scratchPath("client") + "\neval \"exec $last\"\n");
        QFile(scratchPath("ssh").c_str()).setPermissions(QFile::ReadOwner | QFile::ExeOwner);
        qputenv("PATH", (scratchPath("") + ":").c_str() + qgetenv("PATH"));
        qputenv("TENURE_REMOTE", programPath("tenure").toUtf8());
        Child program("test-c-program", {"table"});
        program.nextLine();
        WindowDriver driver;
        QTest::keyClicks(&driver.find<QLineEdit>("host"), "box");
        QTest::keyClick(&driver.find<QLineEdit>("host"), Qt::Key_Return);
        EVENTUALLY(driver.frame().programsHost == "box");
        driver.clickRow(driver.table("programs"), "test-c-program");
        driver.click("attach");
        EVENTUALLY(driver.mode() == Situation::Mode::Live && driver.frame().view.page != Page::Start);
        saveFile(down, "");
        kill(std::stoi(readFile(scratchPath("client"))), SIGKILL);
        EVENTUALLY(driver.banners().contains("Link down"));
        QFile::remove(down.c_str());
        EVENTUALLY(!driver.banners().contains("Link down") && driver.mode() == Situation::Mode::Live);
    }

    void anOpeningThatTakesLongCanBeCancelled() {
        WindowDriver driver;
        driver.window.adapter().monitor().launch({"sleep", "600"});
        EVENTUALLY(driver.banners().contains("Opening: sleep"));
        for (auto* button : driver.window.findChildren<QPushButton*>()) {
            if (button->text() == "Cancel") QTest::mouseClick(button, Qt::LeftButton);
        }
        EVENTUALLY(driver.banners().isEmpty() && driver.mode() == Situation::Mode::Empty);
    }
};

TENURE_TEST(TestTravel)

} // namespace tenure::test

#include "test_travel.moc"
