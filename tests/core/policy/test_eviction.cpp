#include "support/testing.h"

#include <tenure/policy/eviction.h>

#include <fstream>
#include <random>
#include <set>

namespace tenure::test {
namespace {

std::size_t missesOf(const std::vector<std::uint64_t>& keys, std::uint64_t capacity, Policy policy) {
    Evictor evictor({.entries = capacity}, policy);
    std::vector<std::uint64_t> evicted;
    return static_cast<std::size_t>(
        std::ranges::count_if(keys, [&](auto key) { return !evictor.touch(key) && evictor.admit(key, 1, evicted); }));
}

} // namespace

class TestEviction : public QObject {
    Q_OBJECT

private slots:
    void staysWithinItsBudgetAndAgreesWithItsCache() {
        for (unsigned seed = 0; seed < 40; ++seed) {
            std::mt19937_64 random(seed);
            const CacheBudget budget{random() % 40, 1 + (random() % 400)};
            Evictor evictor(budget, seed % 2 == 0 ? Policy::Adaptive : Policy::Lru);
            std::map<std::uint64_t, std::uint64_t> cached;
            for (int turn = 0; turn < 1500; ++turn) {
                const auto key = random() % 80;
                if (random() % 8 != 0) {
                    QCOMPARE(evictor.touch(key), cached.contains(key));
                    if (cached.contains(key)) continue;
                }
                const auto bytes = random() % 30;
                std::vector<std::uint64_t> evicted;
                const bool kept = evictor.admit(key, bytes, evicted);
                for (const auto victim : evicted) QCOMPARE(cached.erase(victim), 1U);
                if (kept) cached[key] = bytes;
                std::uint64_t total = 0;
                for (const auto& entry : cached) total += entry.second;
                QCOMPARE(evictor.bytes(), total);
                QVERIFY(cached.size() <= budget.entries && total <= budget.bytes);
            }
        }
    }

    void adaptiveSurvivesALoopLongerThanTheCache() {
        std::vector<std::uint64_t> keys(550UL * 60);
        for (std::uint64_t turn = 0; turn < keys.size(); ++turn) keys[turn] = turn % 550;
        QCOMPARE(missesOf(keys, 500, Policy::Lru), keys.size());
        QVERIFY(missesOf(keys, 500, Policy::Adaptive) < keys.size() / 5);
    }

    void adaptiveFollowsALoopThatChanges() {
        std::vector<std::uint64_t> keys(450UL * 60);
        for (std::uint64_t turn = 0; turn < keys.size(); ++turn) keys[turn] = (turn / 1350 * 1000) + (turn % 450);
        QVERIFY(missesOf(keys, 500, Policy::Adaptive) <= missesOf(keys, 500, Policy::Lru) + (keys.size() / 50));
    }

    void realTracesGiveTheKnownMisses_data() {
        QTest::addColumn<std::size_t>("lruMisses");
        QTest::newRow("lirs_loop") << std::size_t{505500};
        QTest::newRow("lirs_multi2") << std::size_t{16845};
        QTest::newRow("web07") << std::size_t{41425};
    }
    void realTracesGiveTheKnownMisses() {
        if (qEnvironmentVariableIsEmpty("TENURE_SAMPLES")) QSKIP("TENURE_SAMPLES is not set");
        QFETCH(const std::size_t, lruMisses);
        std::ifstream file(qgetenv("TENURE_SAMPLES").toStdString() + "/cache/" + QTest::currentDataTag() + ".keys");
        std::vector<std::uint64_t> keys;
        for (std::string key; file >> key;) keys.push_back(std::hash<std::string>()(key));
        QCOMPARE(missesOf(keys, 500, Policy::Lru), lruMisses);
        QVERIFY(missesOf(keys, 500, Policy::Adaptive) <= lruMisses + (keys.size() / 50));
    }
};

TENURE_TEST(TestEviction)

} // namespace tenure::test

#include "test_eviction.moc"
