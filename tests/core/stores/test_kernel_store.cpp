#include "demo/model.h"
#include "support/devices.h"

#include <future>
#include <latch>

#include <thread>

#include <random>

namespace tenure::test {

class TestKernelStore : public QObject {
    Q_OBJECT

private slots:
    void aKernelIsLoadedAtItsFirstReferenceAndUnloadedAtItsLast() {
        const auto device = makeHostDevice();
        KernelStore store;
        const Owner one("one");
        const Owner two("two");
        QVERIFY(failsWith(store.refer(one, device->key(), "add"), ErrorCode::NotFound));
        auto first = need(store.acquire(one, device, "add", binaryOf("add")));
        auto more = need(store.refer(two, device->key(), "add", 3));
        const auto info = need(store.find(device->key(), "add"));
        QCOMPARE(info.references, 4U);
        QCOMPARE(std::ranges::find(info.holders, "two", &KernelInfo::Holder::name)->references, 3U);
        QCOMPARE(info.binary->image, need(demo::readKernel("add")).image);
        QVERIFY(!store.find({DeviceKind::Host, 1}, "add"));
        first = {};
        QCOMPARE(timesLoaded("add"), 1U);
        more = {};
        QCOMPARE(timesLoaded("add") + store.size(), 0U);
    }

    void acquiringCannotRaceWithARelease() {
        const auto device = makeHostDevice();
        KernelStore store;
        std::vector<std::jthread> threads(4);
        for (auto& thread : threads) {
            thread = std::jthread([&] {
                const Owner owner("racer");
                const auto stream = need(device->createStream());
                for (int turn = 0; turn < 150; ++turn) {
                    need(need(store.acquire(owner, device, "add", binaryOf("add")))
                             .launch(stream, 0, demo::KernelArguments{}));
                }
            });
        }
        threads.clear();
        QCOMPARE(timesLoaded("add") + store.size(), 0U);
    }

    void ofManyThreadsThatMissOnlyOneLoads() {
        const auto device = makeHostDevice();
        KernelStore store;
        std::atomic<int> loads = 0;
        std::latch start(4);
        std::vector<std::future<KernelLease>> leases(4);
        for (auto& lease : leases) {
            lease = std::async(std::launch::async, [&] {
                start.arrive_and_wait();
                return need(store.acquire({}, device, "add", [&] { return ++loads, demo::readKernel("add"); }));
            });
        }
        for (const auto& lease : leases) lease.wait();
        QCOMPARE(loads.load(), 1);
        QCOMPARE(need(store.find(device->key(), "add")).references, 4U);
    }

    void aDuplicateStoreUnloadsItsOwnModule() {
        const auto device = makeHostDevice();
        KernelStore store;
        const auto binary = need(demo::readKernel("add"));
        const auto first = need(store.store({}, device, "add", need(device->load(binary)), binary));
        const auto second = need(store.store({}, device, "add", need(device->load(binary)), binary));
        QCOMPARE(timesLoaded("add"), 1U);
        QCOMPARE(&first.module(), &second.module());
    }

    void anOverReleaseIsRefusedWhole() {
        const auto device = makeHostDevice();
        KernelStore store;
        const Owner careless("careless");
        const Owner other("other");
        need(store.acquire(careless, device, "add", binaryOf("add"))).detach();
        need(store.acquire(careless, device, "softmax", binaryOf("softmax"))).detach();
        const auto leased = need(store.refer(careless, device->key(), "softmax"));
        need(store.refer(other, device->key(), "softmax", 5)).detach();
        for (const KernelStore::Counts& counts :
             {KernelStore::Counts{{"add", 1}, {"softmax", 2}}, {{"add", 1}, {"missing", 1}}}) {
            QVERIFY(failsWith(store.release(careless, device->key(), counts), ErrorCode::Misuse));
            QCOMPARE(timesLoaded("add"), 1U);
            QCOMPARE(need(store.find(device->key(), "softmax")).references, 7U);
        }
        need(store.release(careless, device->key(), {{"add", 1}, {"softmax", 1}}));
        QCOMPARE(timesLoaded("add"), 0U);
        QCOMPARE(need(store.find(device->key(), "softmax")).references, 6U);
        need(store.refer(other, device->key(), "softmax", 2)).detach();
        need(store.release(other, device->key(), {{"softmax", 6}})); // Taken in two places.
        QCOMPARE(need(store.find(device->key(), "softmax")).references, 2U);
    }

    void manyOwnersAreCountedApartAndALeaseOutlivesItsStore() {
        const auto device = makeHostDevice();
        std::mt19937_64 random(1);
        std::vector<Owner> owners;
        owners.reserve(7);
        while (owners.size() < 7) owners.emplace_back("owner");
        std::vector<std::pair<Id, KernelLease>> leases(12);
        auto store = std::make_unique<KernelStore>();
        for (int turn = 0; turn < 500; ++turn) {
            const auto& owner = owners[random() % owners.size()];
            leases[random() % leases.size()] = {owner.ref().id(),
                                                need(store->acquire(owner, device, "add", binaryOf("add")))};
            std::map<Id, std::uint32_t> expected;
            std::map<Id, std::uint32_t> found;
            for (const auto& [id, lease] : leases) {
                if (lease) ++expected[id];
            }
            for (const auto& holder : need(store->find(device->key(), "add")).holders)
                QVERIFY(found.emplace(holder.owner, holder.references).second);
            QCOMPARE(found, expected);
        }
        store.reset();
        QCOMPARE(timesLoaded("add"), 1U);
        leases.clear();
        QCOMPARE(timesLoaded("add"), 0U);
    }

    void overflowIsRefused() {
        const auto device = makeHostDevice();
        KernelStore store;
        const auto first = need(store.acquire({}, device, "add", binaryOf("add")));
        const auto rest = need(store.refer({}, device->key(), "add", 0xFFFF'FFFE));
        QVERIFY(failsWith(first.share({}), ErrorCode::Misuse));
        QCOMPARE(need(store.find(device->key(), "add")).references, 0xFFFF'FFFFU);
    }

    void aFailedModelLoadLeavesNoReference() {
        const auto engine = need(demo::Engine::create(makeHostDevice(), 1, 10));
        const demo::Blueprint broken{
            "broken",
            {{"w", {16}}},
            {{"good", {}, {{"a", "add"}}}, {"bad", {}, {{"a", "softmax"}, {"b", "no_such_kernel"}}}}};
        QVERIFY(!demo::Model::load(*engine, broken, 1));
        QCOMPARE(engine->kernels.size() + timesLoaded("add") + timesLoaded("softmax"), 0U);
        QCOMPARE(engine->pool.statistics().liveBlocks, 0U);
    }

    void aLoadThatFailsOrThrowsCanBeTriedAgain() {
        const auto device = makeHostDevice();
        KernelStore store;
        QVERIFY(!store.acquire({}, device, "add", binaryOf("no_such_kernel")));
        QVERIFY_THROWS_EXCEPTION(std::logic_error,
                                 std::ignore = store.acquire({}, device, "add", []() -> Result<KernelBinary> {
                                     throw std::logic_error("no");
                                 }));
        QVERIFY(store.acquire({}, device, "add", binaryOf("add")));
        QVERIFY(failsWith(store.acquire({}, device, "", binaryOf("add")), ErrorCode::Misuse));
    }

    void theLastReleaseWaitsForPendingLaunches() {
        const auto device = makeHostDevice();
        KernelStore store;
        const auto stream = need(device->createStream());
        Gate gate(*device, stream);
        auto lease = need(store.acquire({}, device, "add", binaryOf("add")));
        need(lease.launch(stream, 0, demo::KernelArguments{}));
        const auto released = std::async(std::launch::async, [&] { lease = {}; });
        QTRY_COMPARE(store.size(), 0U);
        QCOMPARE(timesLoaded("add"), 1U);
        gate.open();
        released.wait();
        QCOMPARE(timesLoaded("add"), 0U);
    }
};

TENURE_TEST(TestKernelStore)

} // namespace tenure::test

#include "test_kernel_store.moc"
