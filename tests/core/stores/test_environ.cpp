#include "support/devices.h"

#include <thread>

namespace tenure::test {

class TestEnviron : public QObject {
    Q_OBJECT

private slots:
    void settingAKeyTwiceFreesTheFirstValue() {
        Bench bench;
        EnvironStore store;
        const auto scope = need(store.create({}, "gradients"));
        need(store.set(scope.handle(), -5, bench.tensor({}, 1)));
        need(store.set(scope.handle(), -5, bench.tensor({}, 2)));
        QCOMPARE(bench.liveBlocks(), 1U);
        QCOMPARE(need(store.get({}, scope.handle(), -5)).view().bytes, 8U);
        QVERIFY(failsWith(store.get({}, scope.handle(), 5), ErrorCode::NotFound));
    }

    void destroyingAnEnvironFreesItsValuesAndStalesItsHandle() {
        Bench bench;
        EnvironStore store;
        auto scope = need(store.create({}, "gradients"));
        const auto handle = scope.handle();
        need(store.set(handle, 1, bench.tensor({})));
        scope = need(store.create({}, "gradients"));
        QCOMPARE(bench.liveBlocks(), 0U);
        QVERIFY(scope.handle() != handle);
        QVERIFY(failsWith(store.set(handle, 1, bench.tensor({})), ErrorCode::Misuse));
        QVERIFY(failsWith(store.clear(handle), ErrorCode::Misuse));
    }

    void clearFreesEachValueOnItsOwnDevice() {
        Bench first(0);
        Bench second(1);
        EnvironStore store;
        const auto scope = need(store.create({}, "gradients"));
        need(store.set(scope.handle(), 1, first.tensor({})));
        need(store.set(scope.handle(), 2, second.tensor({})));
        QCOMPARE(need(store.get({}, scope.handle(), 2)).view().device.index, 1U);
        need(store.clear(scope.handle()));
        QCOMPARE(first.liveBlocks(), 0U);
        QCOMPARE(second.liveBlocks(), 0U);
    }

    /// The original failed halfway at a null value, and freed the first half again at the next try.
    void clearCannotFailHalfwayOrFreeTwice() {
        Bench bench;
        const auto bystander = bench.tensor({});
        EnvironStore store;
        const auto scope = need(store.create({}, "gradients"));
        for (int key = 0; key < 200; ++key) need(store.set(scope.handle(), key, bench.tensor({})));
        QVERIFY(failsWith(store.set(scope.handle(), 100, {}), ErrorCode::Misuse));
        QCOMPARE(need(store.valueCount(scope.handle())), 200U);
        std::vector<std::jthread> threads(3);
        for (auto& thread : threads) thread = std::jthread([&] { need(store.clear(scope.handle())); });
        threads.clear();
        QCOMPARE(bench.liveBlocks(), 1U);
    }
};

TENURE_TEST(TestEnviron)

} // namespace tenure::test

#include "test_environ.moc"
