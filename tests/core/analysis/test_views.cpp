#include "support/testing.h"
#include "support/trace_builder.h"

#include <tenure/analysis/charts.h>
#include <tenure/analysis/comparison.h>
#include <tenure/analysis/details.h>
#include <tenure/analysis/diagnosis/diagnose.h>
#include <tenure/analysis/lifetimes.h>
#include <tenure/analysis/occupancy.h>
#include <tenure/analysis/tensor_list.h>

#include <random>

namespace tenure::test {

class TestViews : public QObject {
    Q_OBJECT

private slots:
    void figuresReadWell() {
        QCOMPARE(formatBytes(0), "0 B");
        QCOMPARE(formatBytes(1023), "1023 B");
        QCOMPARE(formatBytes(1536), "1.5 KiB");
        QCOMPARE(formatBytes((1 << 20) - 1), "1 MiB");
        QCOMPARE(formatBytes(100 << 20), "100 MiB");
        QCOMPARE(formatBytes(~0ULL), "16 EiB");
        QCOMPARE(formatCount(1'234'567), "1,234,567");
        QCOMPARE(formatFraction(0.99999), "99.9%");
        QCOMPARE(formatDuration(252 * kSecond), "4 min 12 s");
        QCOMPARE(formatMoment(3725'250 * kMillisecond, 2), "1:02:05.25");
        QCOMPARE(format({}, Unit::Bytes), kUnknownText);
        QCOMPARE(printable("a\x1b[2J\n\xff"), "a\\u001b[2J\\n\uFFFD");
    }

    void theMapAccountsForEveryBlockAndFindsTheLargestHole() {
        for (unsigned seed = 0; seed < 20; ++seed) {
            std::mt19937_64 random(seed);
            TraceBuilder builder;
            Tally expected;
            std::uint64_t largestHole = 0;
            std::uint64_t address = 1 << 20;
            for (int segment = 0; segment < 4; ++segment) {
                const auto start = address;
                std::uint64_t hole = 0;
                for (auto count = random() % 600; count > 0; --count) {
                    const auto bytes = 1 + (random() % (std::uint64_t{16} << random() % 14));
                    const bool used = random() % 3 != 0;
                    if (used) builder.block(address, bytes, 0, static_cast<Category>(random() % kCategories));
                    if (used) expected = {expected.count + 1, expected.bytes + bytes};
                    hole = used ? 0 : hole + bytes;
                    largestHole = std::max(largestHole, hole);
                    address += bytes;
                }
                builder.segment(start, address - start);
                address += random() % 2 * 4096;
            }
            builder.trace.state.refreshLayouts();
            const auto map = mapOccupancy(Scene(builder.trace), {.rows = 5, .pixelsPerRow = 300});
            Tally drawn;
            double position = 0;
            for (const auto& piece : map.pieces) {
                QVERIFY(piece.span.from >= position - 1e-9 && piece.span.to <= 5);
                position = piece.span.to;
                drawn = {drawn.count + piece.count, drawn.bytes + piece.bytes};
            }
            QVERIFY(drawn == expected);
            QVERIFY(map.pieces.size() <= 1500);
            QCOMPARE(map.largestFreeBytes, largestHole);
            const auto close = mapOccupancy(Scene(builder.trace), {5, 300, 1000, 0.5});
            QVERIFY(close.rowBytes < map.rowBytes / 100 && close.firstByte > map.totalBytes / 3);
        }
    }

    void anyWindowOfATableIsThatPartOfTheWhole() {
        std::mt19937_64 random(1);
        TraceBuilder builder;
        const std::array owners{builder.owner("Ranker"), builder.owner("tagger"), builder.owner("tagger")};
        for (std::uint64_t block = 0; block < 300; ++block) {
            builder.block(block * 100, random() % 20, owners.at(random() % 3), static_cast<Category>(random() % 3),
                          builder.text(std::to_string(random() % 30)));
        }
        const Scene scene(builder.trace);
        for (int round = 0; round < 200; ++round) {
            TableQuery query{.filter = round % 3 == 0 ? "WEIGHTS  rank" : "",
                             .sortColumn = random() % 6,
                             .reversed = random() % 2 == 0,
                             .grouping = static_cast<Grouping>(random() % 3),
                             .expanded = {"tagger", "Weights"}};
            const auto whole = runQuery(scene, query);
            QCOMPARE(whole.rows.size(), whole.totalRows);
            if (query.filter.empty()) QVERIFY(whole.matched == scene.state.usage(scene.device).live);
            if (!query.filter.empty())
                QVERIFY(whole.matched.count > 0 && whole.rows.back().cells[2] == Value("Ranker"));
            if (query.grouping == Grouping::None) {
                const auto cell = [&](const TableRow& row) { return row.cells[*query.sortColumn]; };
                QVERIFY(sortsDescending(query) ? std::ranges::is_sorted(whole.rows, std::greater(), cell)
                                               : std::ranges::is_sorted(whole.rows, {}, cell));
            }
            query.first = random() % (whole.totalRows + 1);
            query.count = std::min(random() % 40, whole.totalRows - query.first);
            QVERIFY(std::ranges::equal(runQuery(scene, query).rows,
                                       std::span(whole.rows).subspan(query.first, query.count)));
        }
        QCOMPARE(runQuery(scene, {.grouping = Grouping::Owner}).totalRows, 2U);
    }

    void viewsThatFollowTheChangesEqualThoseMadeAnew() {
        for (std::uint64_t seed = 0; seed < 6; ++seed) {
            std::mt19937_64 random(seed);
            TraceBuilder builder;
            auto& trace = builder.trace;
            std::vector owners{builder.owner("a"), builder.owner("a"), builder.owner("b"), Id{0}};
            const std::array names{Ref{0}, builder.text("x"), builder.text("y"), builder.text("z")};
            std::vector<Id> live(2500);
            TableQuery query{.expanded = {"a", "a (gone)", "no owner", "Weights"}, .count = 30};
            TensorList tensors;
            NamedMemory memory;
            for (int frame = 0; frame < 60; ++frame) {
                for (auto turns = frame == 0 ? 8000 : random() % 400; turns > 0; --turns) {
                    builder.advance(static_cast<Time>(random() % 3));
                    auto& id = live[random() % live.size()];
                    builder.drop(Kind::Block, std::exchange(id, 0));
                    if (random() % 5 != 0)
                        id = builder.block(0, random() % 50, owners[random() % 4], static_cast<Category>(random() % 2),
                                           names.at(random() % 4));
                }
                if (frame % 25 == 24) builder.close(std::exchange(owners[random() % 3], builder.owner("a")));
                if (frame % 9 == 0) query.sortColumn = random() % 6;
                if (frame % 13 == 0) query.grouping = static_cast<Grouping>(random() % 3);
                if (frame % 17 == 0) query.filter = std::array{"", "", "weights", "gone"}.at(random() % 4);
                if (frame % 7 == 0) query.first = random() % 1500 * (random() % 2);
                const Scene scene(trace);
                QVERIFY(runQuery(scene, query, {}, &tensors) == runQuery(scene, query));
                QVERIFY(memory.of(scene) == NamedMemory().of(scene));
                trace.listChanges(random() % 20 != 0);
            }
        }
    }

    void rollingLifetimesEqualThoseReplayed() {
        std::mt19937_64 random(1);
        TraceBuilder builder;
        std::vector<Id> live(100);
        RollingLifetimes rolling;
        for (int frame = 0; frame < 40; ++frame) {
            for (int turn = 0; turn < 50; ++turn) {
                builder.advance(2 + static_cast<Time>(2 * (random() % 10)));
                auto& id = live[random() % live.size()];
                builder.drop(Kind::Block, std::exchange(id, builder.block(0, 1 + (random() % 50))));
            }
            const TimeRange range{std::max<Time>(builder.trace.now - (frame < 30 ? 3001 : 6001), 1), builder.trace.now};
            const auto shape = [](const Bar& bar) { return std::tuple(bar.block, bar.time, bar.bottom, bar.facts); };
            QVERIFY(std::ranges::equal(rolling.plot(builder.trace, builder.device, range, 10'000).bars,
                                       plotLifetimes(builder.trace, builder.device, range, 10'000).bars, {}, shape,
                                       shape));
            builder.trace.listChanges(true);
        }
    }

    /// In columns of a close-up, the second over which a hit rate is taken would be a billion of them.
    void aHitRateIsNeverDrawnFinerThanItIsSampled() {
        TraceBuilder builder;
        const auto cache = builder.put({.kind = Kind::Cache});
        builder.block(0, 100);
        for (const auto metric : {Metric::Lookups, Metric::Misses}) builder.count(cache, metric, 1);
        builder.advance(kSecond);
        const Scene scene(builder.trace);
        const TimeRange range{kMillisecond, 2 * kMillisecond};
        const auto detail = need(closeUp(builder.trace, range, 1000, 1000));
        QCOMPARE(Plotter(scene, range, 1000, &detail).cacheTile(*scene.state.find(Kind::Cache, cache)).sparkline.size(),
                 1U);
    }

    void aChartShowsABriefSpikeAndLeavesAGapEmpty() {
        TraceBuilder builder;
        builder.block(0, 100, 0, Category::Weights);
        builder.advance(10 * kSecond);
        builder.drop(Kind::Block, builder.block(100, 900, 0, Category::Activations));
        builder.advance(40 * kSecond);
        builder.mark({.since = 30 * kSecond, .amount = 5, .kind = Kind::Gap});
        builder.advance(10 * kSecond);
        const Scene scene(builder.trace);
        const auto plot = Plotter(scene, {0, 60 * kSecond}, 100).memory();
        const auto at = [&](std::size_t layer, Time seconds) {
            return plot.layers.at(layer).values.at(static_cast<std::size_t>(seconds * kSecond / plot.columns.width));
        };
        QCOMPARE(at(1, 10), 900.0);
        QCOMPARE(at(1, 20), 0.0);
        QVERIFY(std::isnan(at(0, 40)));
        QCOMPARE(at(0, 55), 100.0);
    }

    void theHitRateIsOfRecentLookupsAndUnknownWithoutAny() {
        TraceBuilder builder;
        const auto cache = builder.put({.label = builder.text("plans"), .kind = Kind::Cache});
        const auto after = [&](Time seconds, std::uint64_t lookups, std::uint64_t misses) {
            builder.advance(seconds * kSecond);
            builder.count(cache, Metric::Lookups, lookups);
            builder.count(cache, Metric::Misses, misses);
            const Scene scene(builder.trace);
            return Plotter(scene, {0, scene.now}, 100).cacheTile(*scene.state.find(Kind::Cache, cache)).value;
        };
        QCOMPARE(after(1, 5000, 5000), kUnknownText); // These were counted before the first look.
        QCOMPARE(after(1, 5100, 5100), "0%");
        QCOMPARE(after(20, 5200, 5125), "75.0%");
        QCOMPARE(after(20, 5200, 5125), kUnknownText);
    }

    void whatAClosedOwnerStillHoldsIsALeak() {
        TraceBuilder builder;
        const auto gone = builder.owner("summariser");
        const auto kernel = builder.put({.label = builder.text("pool_f32"), .kind = Kind::Kernel});
        builder.hold(Role::KernelReference, gone, kernel, 3);
        const auto handedOn = builder.block(0, 4096, gone);
        const auto lease = builder.hold(Role::Lease, builder.owner("client"), handedOn);
        builder.advance(5 * kSecond);
        builder.close(gone);
        QVERIFY(diagnose(Scene(builder.trace)).findings.empty());
        builder.advance(kSecond);
        QCOMPARE(diagnose(Scene(builder.trace)).findings.at(0).summary,
                 "“summariser” was closed at 0:05 and still holds 3 references to the kernel pool_f32.");
        QVERIFY(contains(need(describe(Scene(builder.trace), {Kind::Kernel, kernel})).warning, "stays loaded"));
        builder.drop(Kind::Hold, lease);
        QVERIFY(contains(diagnose(Scene(builder.trace)).findings.at(0).summary, " and 1 tensor (4 KiB)."));
    }

    void outOfMemoryGetsItsVerdict() {
        const auto verdict = [](std::uint64_t request, std::uint64_t poolFree, std::uint64_t deviceFree,
                                std::uint64_t liveBytes) {
            TraceBuilder builder(1000);
            builder.block(0, liveBytes);
            builder.mark({.parent = builder.device,
                          .target = poolFree,
                          .key = deviceFree,
                          .amount = request,
                          .kind = Kind::OutOfMemory});
            return diagnose(Scene(builder.trace)).findings.at(0).verdict;
        };
        QCOMPARE(verdict(100, 80, 30, 890), "fragmented");
        QCOMPARE(verdict(200, 80, 30, 890), "full");
        QCOMPARE(verdict(200, 80, 30, 500), "outside_pool");
        QCOMPARE(verdict(2000, 80, 30, 500), "full");
        QCOMPARE(verdict(10, 20, 10, 970), "full");
        QCOMPARE(verdict(10, 20, kUnknown, 900), "");
    }
};

TENURE_TEST(TestViews)

} // namespace tenure::test

#include "test_views.moc"
