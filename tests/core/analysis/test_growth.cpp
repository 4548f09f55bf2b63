#include "support/testing.h"
#include "support/trace_builder.h"

#include <tenure/analysis/diagnosis/diagnose.h>

#include <random>

namespace tenure::test {
namespace {

/// A program that runs a pattern of keeping blocks beside some busy work.
struct Keeper {
    explicit Keeper(std::uint64_t seed) : random(seed) {}

    void keep(std::uint64_t bytes = 1000) { kept.push_back(builder.block(0, bytes, suspect)); }
    void release(std::size_t place) {
        builder.drop(Kind::Block, kept[place]);
        kept.erase(kept.begin() + static_cast<std::ptrdiff_t>(place));
    }

    /// Reports an entry of the one cache, which has `places` or `budgetBytes`, or with neither no bound.
    void report(Outcome outcome, int key, std::uint64_t bytes, std::uint64_t places, std::uint64_t budgetBytes = 0) {
        if (cache == 0) cache = builder.put({.key = budgetBytes, .amount = places, .kind = Kind::Cache});
        builder.mark({.parent = cache,
                      .target = bytes,
                      .key = static_cast<std::uint64_t>(key),
                      .kind = Kind::Lookup,
                      .variant = variantOf(outcome)});
    }

    Diagnosis run(int steps, bool marksSteps, const std::function<void(Keeper&, int)>& pattern) {
        const auto worker = builder.owner("worker");
        std::vector<Id> busy(8);
        for (int step = 0; step < steps; ++step) {
            builder.advance(20 * kMillisecond);
            if (marksSteps) builder.mark({.amount = static_cast<std::uint64_t>(step), .kind = Kind::Step});
            builder.advance(1);
            auto& slot = busy[random() % busy.size()];
            builder.drop(Kind::Block, slot);
            slot = builder.block(0, 1 + (random() % 100'000), worker);
            pattern(*this, step);
        }
        while (!kept.empty()) release(0);
        return diagnose(Scene(builder.trace));
    }

    std::mt19937_64 random;
    TraceBuilder builder;
    Id suspect = builder.owner("suspect");
    Id cache = 0;
    std::vector<Id> kept;
    std::set<std::uint64_t> keys;
};

using Pattern = std::function<void(Keeper&, int)>;

} // namespace

class TestGrowth : public QObject {
    Q_OBJECT

private slots:
    void whatKeepsGrowingIsNamed() {
        const std::map<std::string, Pattern> leaks{
            {"every step", [](Keeper& keeper, int) { keeper.keep(); }},
            {"now and then",
             [](Keeper& keeper, int step) {
                 if (step % 30 == 7) keeper.keep();
             }},
            {"at random",
             [](Keeper& keeper, int) {
                 if (keeper.random() % 3 != 0) keeper.keep(1 + (keeper.random() % 5000));
             }},
            {"two in, one out",
             [](Keeper& keeper, int) {
                 keeper.keep();
                 keeper.keep();
                 keeper.release(keeper.kept.size() - 1);
             }},
            {"cache with no bound",
             [](Keeper& keeper, int step) {
                 keeper.keep();
                 keeper.report(Outcome::Insert, step, 1000, 0);
             }},
            {"cache past its places",
             [](Keeper& keeper, int step) {
                 keeper.keep();
                 keeper.report(Outcome::Insert, step, 1000, 100);
             }},
            {"cache past its bytes",
             [](Keeper& keeper, int step) {
                 keeper.keep();
                 keeper.report(Outcome::Insert, step, 1000, 5000, 100'000);
             }},
            {"entries evicted and never freed",
             [](Keeper& keeper, int step) {
                 keeper.keep();
                 keeper.report(Outcome::Insert, step, 1000, 5000);
                 if (step >= 10) keeper.report(Outcome::Eviction, step - 10, 0, 5000);
             }},
            {"entries replaced and never freed",
             [](Keeper& keeper, int step) {
                 keeper.keep();
                 keeper.report(Outcome::Insert, step % 50, 1000, 5000);
             }},
            {"smaller than a filling cache beside it",
             [](Keeper& keeper, int step) {
                 keeper.keep(100);
                 keeper.builder.block(0, 9000, keeper.builder.owner("cache"));
                 keeper.report(Outcome::Insert, step, 9000, 5000);
             }},
            {"as large as a filling cache beside it",
             [](Keeper& keeper, int step) {
                 keeper.keep(1010);
                 keeper.builder.block(0, 1000, keeper.builder.owner("cache"));
                 keeper.report(Outcome::Insert, step, 1000, 5000);
             }},
        };
        for (const auto& [name, pattern] : leaks) {
            for (std::uint64_t seed = 0; seed < 6; ++seed) {
                const auto findings = Keeper(seed).run(300, seed % 2 == 0, pattern).findings;
                QVERIFY2(findings.size() == 1 && findings[0].kind == FindingKind::Growth &&
                             findings[0].culprit == "suspect",
                         name.c_str());
            }
        }
    }

    void theRateAndTheTimeLeftAreGiven() {
        const auto swelling = Keeper(1).run(300, true, [](Keeper& keeper, int step) {
            keeper.keep(std::uint64_t{1 << 20} * static_cast<std::uint64_t>(step + 1));
            if (step > 0) keeper.release(0);
        });
        // The peak, when two were live, is 597 MiB, which leaves 427 steps of 20 ms.
        QVERIFY2(contains(swelling.findings.at(0).summary,
                          "grows by 1 MiB a step and has reached 299 MiB in 1 tensor, which fills host:0 in 8.5"),
                 swelling.findings.at(0).summary.c_str());
    }

    void warmUpSawteethAndBoundedCachesAreNoLeaks() {
        const std::map<std::string, Pattern> harmless{
            {"warm-up",
             [](Keeper& keeper, int step) {
                 if (step < 120) keeper.keep();
             }},
            {"sawtooth",
             [](Keeper& keeper, int step) {
                 keeper.keep();
                 while (step % 77 == 0 && !keeper.kept.empty()) keeper.release(0);
             }},
            {"window that fills late",
             [](Keeper& keeper, int) {
                 keeper.keep();
                 if (keeper.kept.size() > 260) keeper.release(0);
             }},
            {"random eviction",
             [](Keeper& keeper, int) {
                 keeper.keep(1 + (keeper.random() % 5000));
                 if (keeper.kept.size() > 100) keeper.release(keeper.random() % 100);
             }},
            {"memo that is still filling",
             [](Keeper& keeper, int) {
                 for (int turn = 0; turn < 10; ++turn) {
                     if (keeper.keys.insert(keeper.random() % 1000).second) keeper.keep();
                 }
             }},
            {"reported cache that fills steadily",
             [](Keeper& keeper, int step) {
                 const auto bytes = 1 + (keeper.random() % 5000);
                 keeper.keep(bytes);
                 keeper.report(Outcome::Insert, step, bytes, 5000);
             }},
            {"entries of two holders, within a budget of bytes",
             [](Keeper& keeper, int step) {
                 keeper.keep();
                 keeper.builder.block(0, 500, keeper.builder.owner("values"));
                 keeper.report(Outcome::Insert, step, 1500, 0, 1 << 20);
             }},
        };
        for (const auto& [name, pattern] : harmless) {
            for (std::uint64_t seed = 0; seed < 10; ++seed) {
                const auto diagnosis = Keeper(seed).run(300, seed % 2 == 0, pattern);
                QVERIFY2(diagnosis.findings.empty() && diagnosis.unanswered.empty(), name.c_str());
            }
        }
    }

    void ownersWithNamesOfTheirOwnShowByTheirSite() {
        const auto diagnosis = Keeper(1).run(100, true, [](Keeper& keeper, int step) {
            auto& builder = keeper.builder;
            builder.put({.parent = builder.pool,
                         .owner = builder.owner("request " + std::to_string(step)),
                         .amount = 10,
                         .stack = builder.text("serve\tserver.cpp:9"),
                         .kind = Kind::Block});
        });
        QCOMPARE(diagnosis.findings.at(0).culprit, "serve (server.cpp:9)");
    }

    void aProgramThatFilledAndThenIdlesHasStopped() {
        const auto diagnosis = Keeper(1).run(100, false, [](Keeper& keeper, int step) {
            keeper.keep();
            if (step == 99) keeper.builder.advance(60 * kSecond);
        });
        QVERIFY(diagnosis.findings.empty() && diagnosis.unanswered.empty());
    }

    void aShortRunSaysSo() {
        for (const bool marksSteps : {false, true}) {
            const auto diagnosis = Keeper(1).run(10, marksSteps, [](Keeper& keeper, int) { keeper.keep(); });
            QVERIFY(diagnosis.findings.empty() && contains(diagnosis.unanswered.at(0).why, "too short"));
        }
    }
};

TENURE_TEST(TestGrowth)

} // namespace tenure::test

#include "test_growth.moc"
