#include "ui/window_driver.h"

#include <QClipboard>
#include <QHeaderView>
#include <QSettings>
#include <QTextDocument>

namespace tenure::test {
namespace {

constexpr const char* kFixture = TENURE_FIXTURES "/snapshot-v1.json";

} // namespace

class TestInteraction : public QObject {
    Q_OBJECT

private slots:
    void cleanup() { QSettings().clear(); }

    void tablesFilterSortAndCopy() {
        WindowDriver app;
        app.open(kFixture);
        app.goTo(Page::Kernels);
        auto& table = app.table("kernels");
        const auto first = [&] { return table.model()->index(0, 0).data().toString(); };
        QCOMPARE(first(), "matmul_f32");
        for (const auto* expected : {"adam_step_f32", "transpose_f32"}) {
            QTest::mouseClick(table.horizontalHeader()->viewport(), Qt::LeftButton, {}, {30, 10});
            app.settle();
            QCOMPARE(first(), expected);
        }
        app.press(Qt::Key_F);
        QTest::keyClicks(app.window.focusWidget(), "GONE pool");
        app.settle();
        QCOMPARE(table.model()->rowCount(), 1);
        app.clickRow(table, "mean_pool_f32");
        app.press(Qt::Key_C);
        QVERIFY(QApplication::clipboard()->text().startsWith("mean_pool_f32\t1\tsummariser (gone)\t"));
        app.press(Qt::Key_Escape, {});
        QVERIFY(table.model()->rowCount() > 10);
        QVERIFY(table.markedRow()->cells.front() == Value("mean_pool_f32"));
    }

    void chartsZoomPanAndShowACrosshair() {
        WindowDriver app;
        app.open(kFixture);
        auto& chart = app.find<ui::ChartView>();
        const auto whole = chart.chart().range;
        chart.setFocus();
        app.press(Qt::Key_Plus, {});
        QVERIFY(chart.chart().range.to == whole.to && chart.chart().range.span() == whole.span() / 2);
        app.press(Qt::Key_Left, {});
        QVERIFY(chart.chart().range.to < whole.to);
        app.press(Qt::Key_Home, {});
        QVERIFY(chart.chart().range == whole);

        QTest::mouseMove(app.window.windowHandle(), chart.mapTo(&app.window, chart.rect().center()));
        const auto cursor = need(chart.cursorTime());
        QVERIFY(std::abs(cursor - (whole.from + (whole.span() / 2))) < whole.span() / 10);
        const auto& plot = chart.chart().plots.front();
        QVERIFY(ui::legendValue(plot, plot.layers.front(), cursor).ends_with("MiB"));
    }

    void theMapZoomsAndSelects() {
        WindowDriver app;
        app.open(kFixture);
        auto& map = app.find<ui::OccupancyView>();
        const auto rowBytes = map.map().rowBytes;
        const auto block = *std::ranges::max_element(map.map().pieces, {}, &Occupancy::Piece::bytes);
        const auto middle = (block.span.from + block.span.to) / 2;
        const QPointF point((middle - std::floor(middle)) * map.width(),
                            (std::floor(middle) + 0.4) * map.height() / static_cast<double>(map.map().query.rows));
        QTest::mouseClick(&map, Qt::LeftButton, {}, point.toPoint());
        app.settle();
        QCOMPARE(need(app.find<ui::Inspector>().details()).of.id, block.id);
        app.press(Qt::Key_Plus, {});
        QCOMPARE(map.map().rowBytes, rowBytes / 2);
    }

    void anAwkwardNameStaysTextAndAFreedSelectionStays() {
        Child program("test-c-program", {"=<b>x</b> &y"});
        program.nextLine();
        WindowDriver app;
        app.open(std::to_string(program.id()));
        app.goTo(Page::Memory);
        app.click("Ungrouped");
        auto& table = app.table("tensors");
        app.clickRow(table, "=<b>x</b> &y");
        for (const auto& tip : {table.model()->index(0, 0).data(Qt::ToolTipRole).toString(),
                                app.find<ui::OccupancyView>().toolTipAt({5, 5})}) {
            QTextDocument rendered;
            rendered.setHtml(tip);
            QVERIFY(rendered.toPlainText().startsWith("=<b>x</b> &y"));
        }
        QVERIFY(table.copyText().startsWith("'=<b>x</b> &y\t"));
        for (const auto* label : app.window.findChildren<QLabel*>()) QCOMPARE(label->textFormat(), Qt::PlainText);

        program.closeWriteChannel();
        EVENTUALLY(app.find<ui::Inspector>().copyText().startsWith("Tensor: =<b>x</b> &y\nFreed"));
    }

    void theWindowIsRemembered() {
        {
            WindowDriver app;
            app.open(kFixture);
            app.goTo(Page::Caches);
            app.press(Qt::Key_D, Qt::ControlModifier | Qt::ShiftModifier);
            app.window.resize(1000, 660);
            app.window.close();
        }
        ui::applyTheme(false);
        QVERIFY(ui::prefersDarkTheme());
        WindowDriver app;
        QCOMPARE(app.window.height(), 660);
        app.open(kFixture);
        QCOMPARE(app.frame().view.page, Page::Caches);
    }

    void rowsHoldTheirOrderWhileAimedAt() {
        ui::TableModel model(tableSpec(TableId::Holders).columns);
        const auto show = [&](std::initializer_list<Id> ids, bool hold) {
            TablePage page{.totalRows = ids.size()};
            for (const auto id : ids) page.rows.push_back({.id = id, .cells = std::vector<Value>(3)});
            model.setPage(page, hold);
            return model.rowAt(0)->id;
        };
        QCOMPARE(show({1, 2}, false), 1U);
        QCOMPARE(show({3, 2, 1}, true), 1U);
        QCOMPARE(show({3, 2, 1}, false), 3U);
    }

    void axesAreRoundAndCoverTheData() {
        for (int power = 0; power < 60; ++power) {
            const auto highest = std::pow(1.7, power);
            for (const auto unit : {Unit::Bytes, Unit::Count}) {
                const auto axis = ui::valueAxis(highest, unit, 5);
                QVERIFY(axis.top >= highest && axis.top / axis.step <= 5 && axis.top < highest + axis.step);
            }
            const auto ticks =
                ui::timeTicks({kSecond, kSecond + (100 * kMillisecond) + static_cast<Time>(highest)}, 8).times.size();
            QVERIFY(ticks >= 2 && ticks <= 9);
        }
    }
};

TENURE_TEST(TestInteraction)

} // namespace tenure::test

#include "test_interaction.moc"
