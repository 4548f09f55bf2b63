#include "support/devices.h"
#include "support/watching.h"

#include <thread>

namespace tenure::test {
namespace {

OperatorKey matmulKey(std::int64_t length) {
    return {"matmul", {{DataType::F32, {length, 64}}}, {}};
}

struct CountingBackend final : Backend {
    [[nodiscard]] std::string name() const override { return "counting"; }
    void clearResources() noexcept override { ++cleared; }
    int cleared = 0;
};

} // namespace

class TestResourceManager : public QObject {
    Q_OBJECT

private slots:
    void theCacheHoldsFiveHundredNotOneMore() {
        ResourceManager manager;
        for (int length = 0; length < 600; ++length) need(manager.operators().insert(matmulKey(length), {}));
        QCOMPARE(manager.operators().size(), 500U);
        QCOMPARE(manager.operators().statistics().evictions, 100U);
    }

    void overwritingEvictsNothing() {
        OperatorCache cache({.entries = 3});
        for (const int length : {1, 2, 3}) need(cache.insert(matmulKey(length), {}));
        need(cache.insert(matmulKey(2), {.items = 9}));
        QVERIFY(cache.find(matmulKey(1)) && cache.find(matmulKey(3)));
        QCOMPARE(cache.find(matmulKey(2))->items, 9U);
        QCOMPARE(cache.statistics().evictions, 0U);
    }

    void theEvictedEntryIsTheOldestNotAnArbitraryOne() {
        for (const auto policy : {Policy::Lru, Policy::Adaptive}) {
            OperatorCache cache({.entries = 3}, policy);
            for (const int length : {1, 2, 3}) need(cache.insert(matmulKey(length), {}));
            QVERIFY(cache.find(matmulKey(1)));
            need(cache.insert(matmulKey(4), {}));
            QVERIFY(!cache.find(matmulKey(2)) && cache.find(matmulKey(1)) && cache.find(matmulKey(3)));
        }
    }

    void theByteBudgetBindsToo() {
        OperatorCache cache({.entries = 100, .bytes = 20'000});
        for (int length = 0; length < 10; ++length)
            need(cache.insert(matmulKey(length), {.parameters = std::vector<std::int64_t>(1000)}));
        QCOMPARE(cache.size(), 2U);
        const auto huge = need(cache.insert(matmulKey(9), {.parameters = std::vector<std::int64_t>(5000)}));
        QCOMPARE(huge->parameters.size(), 5000U);
        QVERIFY(!cache.find(matmulKey(9)));
    }

    void keysCompareByValueAndEntriesPinNoTensor() {
        Bench bench;
        OperatorCache cache;
        const auto keyOfNewTensor = [&] { return OperatorKey{"relu", {bench.tensor({}).spec()}, {}}; };
        need(cache.insert(keyOfNewTensor(), {.outputs = {bench.tensor({}).spec()}}));
        QCOMPARE(bench.liveBlocks(), 0U);
        QVERIFY(cache.find(keyOfNewTensor()));
        QVERIFY(!cache.find({"relu", {{DataType::F16, {256}}}, {}}));
        QVERIFY(!cache.find({"relu", {{DataType::F32, {256}}}, {1}}));
    }

    void aMissIsNotMisuseAndAFailedBuildIsNotCached() {
        Watcher watcher;
        const auto before = watcher.misuseCount();
        OperatorCache cache;
        QVERIFY(
            failsWith(cache.findOrBuild(matmulKey(1), [] { return fail(ErrorCode::Input, "no"); }), ErrorCode::Input));
        QCOMPARE(cache.size(), 0U);
        QCOMPARE(watcher.misuseCount(), before);
    }

    void aStaleHandleNeverNamesANewObject() {
        Watcher watcher;
        const auto before = watcher.misuseCount();
        ResourceManager manager;
        auto& handles = manager.handles();
        const auto object = std::make_shared<int>(7);
        const auto stale = need(handles.store({}, "first", object));
        need(handles.release(stale));
        const auto fresh = need(handles.store({}, "second", object)); // The very same address.
        QVERIFY(failsWith(handles.get<int>(stale), ErrorCode::Misuse));
        QVERIFY(failsWith(handles.release(stale), ErrorCode::Misuse));
        QVERIFY(failsWith(handles.get<float>(fresh), ErrorCode::Misuse));
        QVERIFY(failsWith(ResourceManager().handles().get<int>(fresh), ErrorCode::Misuse));
        QVERIFY(failsWith(handles.store({}, "null", std::shared_ptr<int>()), ErrorCode::Misuse));
        QCOMPARE(*need(handles.get<int>(fresh)), 7);
        QCOMPARE(watcher.misuseCount(), before + 5);
    }

    void objectsAreFreedOutsideTheLock() {
        HandleTable handles;
        std::size_t seen = 99;
        const auto handle = need(handles.store(
            {}, "nosy", std::shared_ptr<std::size_t>(&seen, [&](auto* size) { *size = handles.size(); })));
        need(handles.release(handle));
        QCOMPARE(seen, 0U);
    }

    void eachDeviceHasOneBackendClearedOnce() {
        const auto replaced = std::make_shared<CountingBackend>();
        const auto shared = std::make_shared<CountingBackend>();
        {
            ResourceManager manager;
            QVERIFY(!manager.backend({}));
            QVERIFY(failsWith(manager.cacheBackend({}, nullptr), ErrorCode::Misuse));
            need(manager.cacheBackend({DeviceKind::Cuda, 0}, replaced));
            need(manager.cacheBackend({DeviceKind::Cuda, 1}, shared));
            QVERIFY(manager.backend({DeviceKind::Cuda, 0}) == replaced);
            need(manager.cacheBackend({DeviceKind::Cuda, 0}, shared));
            QCOMPARE(replaced->cleared, 1);
            QCOMPARE(shared->cleared, 0);
        }
        QCOMPARE(shared->cleared, 1);
    }

    void resultsAndSettingsAreKept() {
        ResourceManager manager;
        need(manager.setResult("loss", 0.25));
        QCOMPARE(need(manager.result<double>("loss")), 0.25);
        QVERIFY(failsWith(manager.result<double>("accuracy"), ErrorCode::NotFound));
        QVERIFY(failsWith(manager.result<int>("loss"), ErrorCode::Misuse));
        QVERIFY(failsWith(manager.setResult("", 1), ErrorCode::Misuse));
        QVERIFY(manager.autoInfer() && manager.settings().mode == ExecutionMode::Graph);
        manager.setSettings({.mode = ExecutionMode::Eager});
        manager.setAutoInfer(false);
        QVERIFY(!manager.autoInfer() && manager.settings().mode == ExecutionMode::Eager);
    }

    void threadsMayShareIt() {
        ResourceManager manager({.entries = 16});
        std::atomic<int> wrong = 0;
        std::vector<std::jthread> threads(4);
        for (auto& thread : threads) {
            thread = std::jthread([&] {
                for (int turn = 0; turn < 500; ++turn) {
                    const auto handle = need(manager.handles().store({}, "turn", std::make_shared<int>(turn)));
                    const auto items = static_cast<std::uint64_t>(turn % 40);
                    const auto plan = need(manager.operators().findOrBuild(
                        matmulKey(turn % 40), [&] { return OperatorPlan{.items = items}; }));
                    wrong += *need(manager.handles().get<int>(handle)) != turn || plan->items != items ? 1 : 0;
                    need(manager.setResult("turn", turn));
                    manager.setAutoInfer(!manager.autoInfer());
                    need(manager.handles().release(handle));
                }
            });
        }
        threads.clear();
        QCOMPARE(wrong.load(), 0);
        QCOMPARE(manager.operators().statistics().hits + manager.operators().statistics().misses, 2000U);
    }
};

TENURE_TEST(TestResourceManager)

} // namespace tenure::test

#include "test_resource_manager.moc"
