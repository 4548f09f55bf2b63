#include "support/devices.h"
#include "support/watching.h"

#include <future>
#include <random>

namespace tenure::test {

class TestPool : public QObject {
    Q_OBJECT

private slots:
    void blocksNeverOverlapAndAreAlwaysMapped() {
        for (unsigned seed = 0; seed < 6; ++seed) {
            std::mt19937_64 random(seed);
            Bench bench(0, 8 * kMiB);
            const std::array streams{std::shared_ptr<Stream>(), need(bench.device->createStream()),
                                     need(bench.device->createStream())};
            std::map<Address, Block> live;
            std::uint64_t liveBytes = 0;
            for (int turn = 0; turn < 3000; ++turn) {
                if (random() % 200 == 0) need(bench.pool.trim());
                if (!live.empty() && random() % 5 < 2) {
                    const auto victim = std::next(live.begin(), static_cast<std::ptrdiff_t>(random() % live.size()));
                    liveBytes -= victim->second.bytes();
                    live.erase(victim);
                    continue;
                }
                const auto bytes = 1 + (random() % (std::uint64_t{64} << random() % 15));
                auto block = bench.pool.allocate({}, bytes, {}, streams.at(random() % 3));
                if (failsWith(block, ErrorCode::OutOfMemory)) continue;
                const auto address = block->address();
                QCOMPARE(address % Pool::kAlignment, 0U);
                const auto above = live.lower_bound(address);
                QVERIFY(above == live.end() || address + bytes <= above->first);
                QVERIFY(above == live.begin() || std::prev(above)->first + std::prev(above)->second.bytes() <= address);
                std::bit_cast<volatile char*>(address)[0] = 1;
                std::bit_cast<volatile char*>(address)[bytes - 1] = 1;
                live.emplace(address, std::move(*block));
                liveBytes += bytes;
                QCOMPARE(bench.pool.statistics().liveBytes, liveBytes);
            }
            live.clear();
            need(bench.pool.trim());
            QCOMPARE(bench.pool.statistics().reservedBytes, 0U);
            QCOMPARE(need(bench.device->memory()).freeBytes, 8 * kMiB);
        }
    }

    void aFreedBlockGoesToItsOwnStreamAtOnceAndToOthersAfterAFence() {
        Bench bench;
        const auto own = need(bench.device->createStream());
        const auto other = need(bench.device->createStream());
        Gate gate(*bench.device, own);
        const auto address = need(bench.pool.allocate({}, kMiB, {}, own)).address();
        QCOMPARE(need(bench.pool.allocate({}, kMiB, {}, own)).address(), address);
        const auto elsewhere = need(bench.pool.allocate({}, kMiB, {}, other));
        QVERIFY(elsewhere.address() != address);
        gate.open();
        need(own->synchronize());
        QCOMPARE(need(bench.pool.allocate({}, kMiB, {}, other)).address(), address);
    }

    void underPressureItWaitsForPendingWorkInsteadOfFailing() {
        Bench bench(0, 4 * kMiB);
        const auto busy = need(bench.device->createStream());
        Gate gate(*bench.device, busy);
        need(bench.pool.allocate({}, 3 * kMiB, {}, busy));
        auto waiting = std::async(std::launch::async,
                                  [&] { return bench.pool.allocate({}, 3 * kMiB, {}).has_value() && gate.isOpen(); });
        QCOMPARE(waiting.wait_for(std::chrono::milliseconds(50)), std::future_status::timeout);
        QVERIFY(bench.pool.allocate({}, 100, {})); // The pool is not locked meanwhile.
        gate.open();
        QVERIFY(waiting.get());
    }

    void itUnmapsHolesBeforeItFails() {
        Bench bench(0, 8 * kMiB);
        std::vector<Block> blocks(8);
        for (auto& block : blocks) block = need(bench.pool.allocate({}, kMiB, {}));
        for (std::size_t index = 0; index < 8; index += 2) blocks[index].reset();
        QVERIFY(bench.pool.allocate({}, 4 * kMiB, {}));
    }

    void outOfMemoryIsReportedAndChangesNothing() {
        Watcher watcher;
        Bench bench(7, 4 * kMiB);
        const Owner owner("greedy");
        const auto held = need(bench.pool.allocate(owner, 3 * kMiB, {}));
        QVERIFY(failsWith(bench.pool.allocate(owner, 2 * kMiB, BlockLabel("too much")), ErrorCode::OutOfMemory));
        QVERIFY(failsWith(bench.pool.allocate(owner, ~0ULL, BlockLabel("absurd")), ErrorCode::OutOfMemory));
        QCOMPARE(bench.pool.statistics().reservedBytes, 3 * kMiB);
        const auto& incidents = watcher.catchUp().journal.incidents;
        const auto& incident = incidents.at(incidents.size() - 2);
        QCOMPARE(incident.mark.amount, 2 * kMiB);
        QCOMPARE(incident.mark.key, kMiB);
        QCOMPARE(incident.liveBytes, 3 * kMiB);
        QCOMPARE(watcher.trace().texts[incident.ownerName], "greedy");
    }

    void misuseIsRefused() {
        Bench bench;
        const Bench other(1);
        QVERIFY(failsWith(bench.pool.allocate({}, 0, {}), ErrorCode::Misuse));
        QVERIFY(failsWith(bench.pool.allocate({}, 8, {}, need(other.device->createStream())), ErrorCode::Misuse));
        QCOMPARE(bench.liveBlocks(), 0U);
    }

    void aBlockMayOutliveItsPool() {
        const auto device = makeHostDevice({.capacityBytes = kMiB});
        auto block = need(Pool(device).allocate({}, 100, {}));
        *std::bit_cast<char*>(block.address()) = 1;
        QVERIFY(need(device->memory()).freeBytes < kMiB);
        block.reset();
        QCOMPARE(need(device->memory()).freeBytes, kMiB);
    }

    void streamsThatTheProgramHasDroppedAreLetGo() {
        Bench bench;
        std::vector<std::weak_ptr<Stream>> streams;
        for (int request = 0; request < 50; ++request) {
            const auto stream = need(bench.device->createStream());
            need(bench.pool.allocate({}, 1000, {}, stream));
            streams.push_back(stream);
        }
        QCOMPARE(std::ranges::count_if(streams, [](const auto& stream) { return !stream.expired(); }), 1);
    }
};

TENURE_TEST(TestPool)

} // namespace tenure::test

#include "test_pool.moc"
