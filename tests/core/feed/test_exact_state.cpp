#include "support/random_use.h"
#include "support/watching.h"

#include <tenure/monitor/monitor.h>

#include <thread>

namespace tenure::test {

class TestExactState : public QObject {
    Q_OBJECT

private slots:
    /// Each monitor attaches or catches up while the threads are writing, and is compared once they have stopped.
    void everyMonitorShowsTheStoresOwnState() {
        for (std::uint64_t seed = 0; seed < 3; ++seed) {
            Watcher prompt;
            Watcher lagging;
            RandomUse use;
            Monitor inside;
            inside.open(std::to_string(getpid()));
            inside.setView({.page = Page::Overview, .map = OccupancyQuery()});
            std::vector<RandomUse::User> users;
            users.reserve(3);
            for (std::uint64_t thread = 0; thread < 3; ++thread) users.emplace_back((seed * 10) + thread);
            std::atomic<int> turns = 0;
            std::vector<std::jthread> threads;
            threads.reserve(users.size());
            for (auto& user : users) {
                threads.emplace_back([&](const std::stop_token& stop) {
                    for (; !stop.stop_requested(); ++turns) use.act(user);
                });
            }
            const auto keepUpFor = [&](int more) {
                for (const int until = turns + more; turns < until;) prompt.catchUp();
            };
            keepUpFor(2000);
            use.flood();
            Watcher late;
            lagging.catchUp();
            keepUpFor(2000);
            threads.clear();

            QVERIFY(lagging.trace().journal.lostEvents >= 280'000);
            QVERIFY(late.trace().watchedFrom > 0);
            for (auto* watcher : {&prompt, &lagging, &late}) QCOMPARE(use.difference(watcher->catchUp(), users), "");
            const auto path = scratchPath("inside.json");
            const auto differenceInside = [&] {
                inside.exportSnapshot(0, path);
                const auto saved = QTest::qWaitFor(
                    [&] { return std::ranges::count(inside.takeNotices(), Notice::Kind::Done, &Notice::kind) > 0; },
                    60'000);
                return saved ? use.difference(need(openTrace(path)), users) : "not saved";
            };
            QTRY_COMPARE_WITH_TIMEOUT(differenceInside(), "", 60'000);
        }
    }

    void thePeakIsExactEvenIfNoReaderSawIt() {
        Bench bench(30);
        Pool second(bench.device);
        {
            const auto one = need(bench.pool.allocate({}, 3000, {}));
            const auto two = need(second.allocate({}, 4000, {}));
        }
        need(second.allocate({}, 6000, {}));
        Watcher watcher;
        const auto device = need(findDevice(watcher.catchUp(), "host:30"));
        QCOMPARE(watcher.trace().state.metric(device, Metric::PeakLiveBytes), 7000U);
        QCOMPARE(watcher.trace().state.metric(device, Metric::Allocations), 3U);
    }

    void aClosedOwnerIsShownForAsLongAsItHoldsSomething() {
        Watcher watcher;
        Bench bench;
        auto tensor = bench.tensor(Owner("short-lived"));
        const auto owner = rowNamed(watcher.catchUp(), Kind::Owner, "short-lived");
        QVERIFY(owner.has(flag::kClosed));
        tensor = {};
        QVERIFY(watcher.catchUp().state.find(Kind::Owner, owner.id) == nullptr);
    }

    void moreStoresThanRingsAreStillShown() {
        Watcher watcher;
        const auto device = makeHostDevice({.index = 31, .capacityBytes = 64 * kMiB});
        std::deque<Pool> pools;
        std::vector<Block> blocks(feed::kMaxDomains + 20);
        for (auto& block : blocks) block = need(pools.emplace_back(device).allocate(Owner("each"), 10, {}));
        const auto& trace = watcher.catchUp();
        QCOMPARE(trace.state.usage(need(findDevice(trace, "host:31"))).live.count, blocks.size());
    }

    /// Closing any descriptor of the feed would drop the lock by which others know that the program lives.
    void watchingItselfDoesNotMakeAProgramLookDead() {
        Watcher().catchUp();
        QVERIFY(listPrograms().at(0).running);
        Child list("tenure", {"list"});
        QCOMPARE(list.finish(), 0);
        QVERIFY(contains(list.output(), "running"));
    }
};

TENURE_TEST(TestExactState)

} // namespace tenure::test

#include "test_exact_state.moc"
