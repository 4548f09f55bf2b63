#include "support/show_everything.h"
#include "support/watching.h"

#include <tenure/analysis/diagnosis/diagnose.h>
#include <tenure/analysis/occupancy.h>
#include <tenure/exports/json.h>
#include <tenure/exports/report.h>
#include <tenure/sources/programs.h>

#include <QFile>

#include <csignal>
#include <cstring>
#include <random>
#include <thread>

namespace tenure::test {
namespace {

/// See `slide` in programs/writer.cpp.
bool isOneRun(const Trace& trace, std::size_t window) {
    const auto& blocks = trace.state.rows(Kind::Block);
    if (blocks.size() != window && blocks.size() != window + 1) return false;
    const auto [least, most] =
        std::ranges::minmax_element(blocks, {}, [](const auto& block) { return block.second.key; });
    return most->second.key - least->second.key + 1 == blocks.size() &&
           std::ranges::all_of(blocks, [](const auto& block) { return block.second.key == block.second.amount; });
}

std::string deadFeed() {
    Child child("test-c-program", {});
    child.nextLine();
    child.signal(SIGKILL);
    child.finish();
    return readFile(need(findFeeds(child.id())).front());
}

} // namespace

class TestFeed : public QObject {
    Q_OBJECT

private slots:
    void cleanup() { std::filesystem::remove_all(feed::folder()); }

    void theCApiReportsAllocatorsReferencesAndCaches() {
        Child child("test-c-program", {"table"});
        child.nextLine();
        Watcher watcher(child.id());
        QCOMPARE(watcher.misuseCount(), 2U);
        const Scene scene(watcher.trace());
        const auto& state = scene.state;
        QCOMPARE(state.usage(scene.device).bytesByCategory[variantOf(Category::Weights)], 1000U);
        QCOMPARE(state.usage(scene.device).live.count, 1U);
        QCOMPARE(state.metric(scene.device, Metric::PeakLiveBytes), 6000U);
        QVERIFY(!scene.reservedBytes(scene.device));
        QCOMPARE(state.rows(Kind::Kernel).size(), 1U);
        QCOMPARE(state.references(rowNamed(scene.trace, Kind::Kernel, "table").id), 2U);
        const auto cache = scene.mainCache();
        QVERIFY(scene.hits(cache) == 1U && state.metric(cache, Metric::Misses) == 3U);
        QVERIFY(state.metric(cache, Metric::Entries) == 2U && state.metric(cache, Metric::Evictions) == 1U);

        child.closeWriteChannel();
        QCOMPARE(child.finish(), 0);
        QCOMPARE(watcher.catchUp().liveness, Liveness::Exited);
        QCOMPARE(state.usage(scene.device).live.count, 0U);
        QVERIFY(scene.hits(cache) == 1U);
        QVERIFY(feed::feedFiles().empty());
    }

    void aNewFeedIsSmallAndPrivate() {
        Child child("tenure-demo", {"--device", "host"});
        child.nextLine();
        child.signal(SIGSTOP);
        const auto path = feed::feedFiles().at(0);
        QVERIFY(file_size(path) < (1 << 20));
        using std::filesystem::perms;
        for (const auto& each : {path, feed::folder()})
            QVERIFY((status(each).permissions() & (perms::group_all | perms::others_all)) == perms::none);
    }

    void theFeedCanBeSwitchedOff() {
        Child child("test-c-program", {}, {"TENURE_FEED=off"});
        child.nextLine();
        QVERIFY(contains(openSource(std::to_string(child.id())).error().message, "has no feed"));
        child.closeWriteChannel();
        QCOMPARE(child.finish(), 0);
    }

    void attachingAndKillingAtAnyMomentGiveTheExactState() {
        std::mt19937_64 random(1);
        for (int round = 0; round < 12; ++round) {
            const auto window = round % 2 == 0 ? 50 : 20'000;
            Child child("test-writer", {"slide", QString::number(window)});
            child.nextLine();
            std::this_thread::sleep_for(std::chrono::microseconds(random() % 40'000));
            Watcher attached(child.id());
            QVERIFY(isOneRun(attached.catchUp(), window));
            child.signal(SIGKILL);
            child.finish();
            const Watcher postMortem(child.id());
            QCOMPARE(postMortem.trace().liveness, Liveness::Died);
            QVERIFY(isOneRun(postMortem.trace(), window));
            QCOMPARE(attached.catchUp().liveness, Liveness::Died);
            QVERIFY(std::ranges::all_of(attached.trace().state.rows(Kind::Block), [&](const auto& block) {
                return postMortem.trace().state.find(Kind::Block, block.first) != nullptr;
            }));
            QVERIFY(!listPrograms().at(0).running);
            cleanup();
        }
    }

    void aForkedChildNeverWritesToItsParentsFeed() {
        Child child("test-writer", {"fork", "20"});
        while (child.nextLine() != "done") {
        }
        const Watcher watcher(child.id());
        QCOMPARE(watcher.trace().liveness, Liveness::Running);
        QVERIFY(watcher.trace().journal.steps.empty());
        for (Ref ref = 0; ref < watcher.trace().texts.size(); ++ref)
            QVERIFY(!contains(watcher.trace().texts[ref], "child"));
        QVERIFY(watcher.trace().state.metric(Scene(watcher.trace()).device, Metric::PeakLiveBytes) < 1ULL << 60);
    }

    void pastItsCapTheTotalsStayExact_data() {
        QTest::addColumn<QString>("mode");
        QTest::addColumn<QString>("variable");
        QTest::newRow("the feed's cap") << "fill" << "TENURE_FEED_MAX_MIB=1";
        QTest::newRow("a limit on file size") << "small-files" << "TENURE_FEED=on";
    }
    void pastItsCapTheTotalsStayExact() {
        QFETCH(const QString, mode);
        QFETCH(const QString, variable);
        Child child("test-writer", {mode}, {variable});
        child.nextLine();
        Watcher watcher(child.id());
        const Scene scene(watcher.trace());
        QVERIFY(scene.trace.untrackedRows > 0);
        QCOMPARE(scene.trace.untrackedRows + scene.state.rows(Kind::Block).size(), 50'000U);
        QVERIFY((scene.state.usage(scene.device).live == Tally{50'000, 50'000ULL * 50'001 / 2}));
        child.closeWriteChannel();
        QCOMPARE(child.finish(), 0);
        QCOMPARE(watcher.catchUp().untrackedRows, 0U);
        QVERIFY(scene.state.usage(scene.device).live == Tally());
    }

    void pastTheBudgetForNamesBlocksAreStillListed() {
        Child child("test-writer", {"names"});
        child.nextLine();
        const Watcher watcher(child.id());
        QCOMPARE(watcher.trace().state.rows(Kind::Block).size(), 50'000U);
        QCOMPARE(rowNamed(watcher.trace(), Kind::Block, std::string(400, 'x') + "30000").amount, 30'000U);
        QCOMPARE(rowNamed(watcher.trace(), Kind::Block, "(name not recorded)").amount, 50'000U);
    }

    void aFileThatTookTheFeedsDescriptorIsLeftAlone() {
        const auto path = scratchPath("the program's own");
        Child child("test-writer", {"close-all", QString::fromStdString(path)});
        child.closeWriteChannel();
        QCOMPARE(child.finish(), 0);
        QCOMPARE(std::filesystem::file_size(path), 0U);
    }

    void aProgramIsFoundByItsIdWithoutTheFolder() {
        Child unlisted("test-c-program", {}, {"TENURE_FEED_DIR=/proc/nowhere"});
        Child deleted("test-c-program", {});
        unlisted.nextLine();
        deleted.nextLine();
        cleanup();
        for (const auto* child : {&unlisted, &deleted})
            QCOMPARE(Watcher(child->id()).trace().state.rows(Kind::Block).size(), 1U);
    }

    void aLinkLeftByAnEarlierProcessOfTheSameIdTouchesNothing() {
        QFile own(QString::fromStdString(scratchPath("own file")));
        QVERIFY(own.open(QIODevice::WriteOnly) && feed::prepareFolder());
        std::filesystem::create_symlink("/proc/" + std::to_string(getpid()) + "/fd/" + std::to_string(own.handle()),
                                        feed::folder() / "1-1.feed");
        QVERIFY(listPrograms().empty() && is_empty(feed::folder()));
        QVERIFY(QFile::permissions(own.fileName()).testFlag(QFile::WriteOwner));
    }

    void deadFeedsAreReapedPastTheirTotalSize() {
        deadFeed();
        const auto huge = feed::folder() / "2-2.feed";
        saveFile(huge, "");
        resize_file(huge, std::uintmax_t{600} << 20);
        feed::reapDeadFeeds();
        QVERIFY(!exists(huge));
        QCOMPARE(listPrograms().size(), 1U);
    }

    void aFeedOfAnotherVersionOrCutShortIsRefused() {
        auto bytes = deadFeed();
        const auto path = scratchPath("copy.feed");
        for (const std::size_t size : {0UL, 100UL, sizeof(feed::Header) - 1, sizeof(feed::Header) + 4096}) {
            saveFile(path, bytes.substr(0, size));
            QVERIFY(contains(openTrace(path).error().message, "corrupt"));
        }
        bytes[offsetof(feed::Identity, version)] = 99;
        saveFile(path, bytes);
        QVERIFY(contains(openTrace(path).error().message, "version 99"));
    }

    void aFeedTruncatedWhileItIsReadIsAnError() {
        const auto path = scratchPath("copy.feed");
        saveFile(path, deadFeed());
        auto reader = need(feed::Reader::open(path));
        std::filesystem::resize_file(path, 0);
        Batch batch;
        QVERIFY(contains(reader.poll(batch).error().message, "cut short"));
    }

    void aDamagedFeedIsRefusedOrReadButNeverCrashes() {
        const auto intact = deadFeed();
        std::vector<std::size_t> used;
        for (std::size_t offset = 16; offset < intact.size(); offset += 8) {
            if (intact.find_first_not_of('\0', offset) < offset + 8) used.push_back(offset);
        }
        std::mt19937_64 random(2);
        const auto path = scratchPath("copy.feed");
        int refused = 0;
        for (int round = 0; round < 400; ++round) {
            auto bytes = intact;
            for (int hit = 0; hit < 3; ++hit) {
                const auto word = random() >> random() % 64;
                std::memcpy(&bytes[used[random() % used.size()]], &word, sizeof word);
            }
            saveFile(path, bytes);
            auto trace = openTrace(path);
            refused += trace ? 0 : 1;
            if (trace) showEverything(*trace);
        }
        QVERIFY(refused > 20 && refused < 380);
    }
};

TENURE_TEST(TestFeed)

} // namespace tenure::test

#include "test_feed.moc"
