#include "support/samples.h"
#include "support/trace_builder.h"

#include <tenure/analysis/comparison.h>
#include <tenure/analysis/diagnosis/diagnose.h>
#include <tenure/analysis/diagnosis/near_twins.h>
#include <tenure/policy/replay.h>

#include <QDir>

#include <fstream>
#include <random>

namespace tenure::test {
namespace {

/// Evicts the key with the highest score, searching for it each time.
std::uint64_t plainMisses(const std::vector<std::uint64_t>& keys, std::size_t capacity, bool knowsFuture) {
    std::vector<std::uint64_t> cache;
    std::uint64_t misses = 0;
    for (auto use = keys.begin(); use != keys.end(); ++use) {
        misses += std::erase(cache, *use) == 0 ? 1 : 0;
        if (cache.size() == capacity)
            cache.erase(knowsFuture ? std::ranges::max_element(
                                          cache, {}, [&](std::uint64_t key) { return std::find(use, keys.end(), key); })
                                    : cache.begin());
        cache.push_back(*use);
    }
    return misses;
}

std::string evidenceNamed(const Finding& finding, std::string_view name) {
    const auto found = std::ranges::find(finding.evidence, name, &Evidence::name);
    return found != finding.evidence.end() ? found->topic + ": " + found->value : "";
}

} // namespace

class TestDiagnosis : public QObject {
    Q_OBJECT

private slots:
    void theCurvesEqualPlainSimulations() {
        std::mt19937_64 random(1);
        for (int round = 0; round < 20; ++round) {
            std::vector<std::uint64_t> keys(400);
            for (auto& key : keys) key = random() % (1 + (random() % 60));
            const LookupReplay replay(keys, 0);
            for (const std::size_t capacity : {1, 2, 7, 20, 100}) {
                QCOMPARE(replay.lru(capacity), plainMisses(keys, capacity, false));
                QCOMPARE(replay.optimal(capacity), plainMisses(keys, capacity, true));
            }
        }
    }

    void lruOnThePublicTracesHasTheKnownMisses() {
        NEED_SAMPLES();
        const std::map<QString, std::array<std::uint64_t, 3>> known{{"lirs_loop", {505500, 505500, 1011}},
                                                                    {"lirs_multi2", {16845, 13734, 13419}},
                                                                    {"web07", {41425, 37750, 33873}}};
        for (const auto& [name, misses] : known) {
            TraceBuilder builder;
            const auto cache = builder.put({.amount = 500, .kind = Kind::Cache});
            std::ifstream file(samplePath("cache/" + name + ".keys").toStdString());
            std::uint64_t count = 0;
            for (std::string key; file >> key; ++count)
                builder.mark({.parent = cache, .key = TextHash()(key), .kind = Kind::Lookup});
            builder.count(cache, Metric::Lookups, count);
            const auto curve = diagnose(Scene(builder.trace)).caches.at(0).whatIf;
            for (std::size_t place = 0; place < 3; ++place)
                QCOMPARE(std::ranges::find(curve, 500U << place, &CacheStudy::WhatIf::capacity)->lruMisses,
                         misses.at(place));
        }
    }

    void aNearTwinNamesTheFieldThatDiffers() {
        NearTwins twins;
        QCOMPARE(twins.add("matmul f32[8, 127] f32[127, 64]"), "");
        QCOMPARE(twins.add("matmul f32[8, 128] f32[128, 64]"), "dim 1 was 127, now 128");
        QCOMPARE(twins.add("matmul f32[8, 128] f32[128, 32]"), "dim 1 was 64, now 32");
        QCOMPARE(twins.add("matmul f16[8, 128] f16[128, 32]"), "");
        QCOMPARE(twins.add("matmul f32[9, 50] f32[50, 7]"), "");
        QCOMPARE(twins.add("tile 8x16"), "");
        QCOMPARE(twins.add("tile 8x160"), "number 2 was 16, now 160");
    }

    void outOfMemoryListsOtherPoolsApartAndAdvisesNothingThatIsOn() {
        for (const bool isOn : {false, true}) {
            TraceBuilder builder(0);
            builder.trace.process.origin = Origin::TorchSnapshot;
            if (isOn)
                builder.put({.label = builder.text("PYTORCH_ALLOC_CONF"),
                             .detail = builder.text("expandable_segments: True"),
                             .kind = Kind::Note,
                             .variant = variantOf(Topic::Setting)});
            const auto addPool = [&](std::uint64_t stream, int flags, std::uint64_t bytes) {
                builder.pool =
                    builder.put({.parent = builder.device,
                                 .target = stream,
                                 .amount = 1,
                                 .kind = Kind::Pool,
                                 .flags = static_cast<std::uint16_t>(flag::kSegments | flag::kOneStream | flags)});
                builder.segment(builder.pool << 20, bytes);
            };
            addPool(7, 0, 200);
            addPool(0, flag::kPrivate, 300);
            addPool(0, 0, 1000);
            const auto pin = builder.block((builder.pool << 20) + 600, 10, builder.owner("pin"));
            builder.advance(1);
            builder.mark({.id = builder.pool,
                          .parent = builder.device,
                          .target = 990,
                          .amount = 700,
                          .kind = Kind::OutOfMemory});
            builder.drop(Kind::Block, pin);
            const auto finding = diagnose(Scene(builder.trace)).findings.at(0);
            QVERIFY(finding.verdict == "fragmented" && finding.culprit == "pin");
            QCOMPARE(evidenceNamed(finding, "Largest hole"), "The device: 600 B");
            QCOMPARE(evidenceNamed(finding, "Free for other streams only"), "The device: 200 B");
            QCOMPARE(evidenceNamed(finding, "Free in private pools"), "The device: 300 B");
            QCOMPARE(contains(finding.advice, "expandable_segments"), !isOn);
        }
    }

    void realSnapshotsHaveNoFalseFindingAndTheirPeaksAddUp() {
        NEED_SAMPLES();
        for (const auto& file : QDir(samplePath("torch")).entryInfoList(QDir::Files)) {
            const auto trace = need(openTrace(file.filePath().toStdString()));
            const Scene scene(trace);
            const auto diagnosis = diagnose(scene);
            QVERIFY(diagnosis.findings.empty());
            std::uint64_t sum = 0;
            for (const auto& part : diagnosis.peaks.at(0).parts) sum += part.bytes;
            QCOMPARE(sum, scene.total(scene.device, Metric::PeakLiveBytes));
        }
        for (const auto& [kind, verdict] :
             {std::pair("oom-fragmented", "fragmented"), {"oom-full", "full"}, {"oom-nearly-full", "full"}}) {
            const auto findings = diagnose(Scene(need(openTrace(makeSnapshot(kind).toStdString())))).findings;
            QVERIFY(findings.size() == 1 && findings[0].verdict == verdict &&
                    contains(findings[0].culprit, "keep_kv_cache"));
        }
    }

    void changesAddUpAndIgnoreLinesAndAddresses() {
        std::mt19937_64 random(2);
        const auto makeRun = [&](std::uint64_t seed, int lineShift) {
            std::mt19937_64 same(seed);
            TraceBuilder builder;
            for (int block = 0; block < 200; ++block) {
                const auto stack = "f" + std::to_string(same() % 9) +
                                   "\tmodel.py:" + std::to_string(lineShift + 1 + static_cast<int>(same() % 5));
                builder.put({.parent = builder.pool,
                             .key = random(),
                             .amount = same() % 9999,
                             .label = same() % 2 == 0 ? builder.text("w" + std::to_string(block % 20)) : 0,
                             .stack = builder.text(stack),
                             .kind = Kind::Block});
            }
            builder.count(builder.device, Metric::UntrackedLiveBytes, seed);
            return builder.trace;
        };
        QVERIFY(compare(Scene(makeRun(1, 0)), Scene(makeRun(1, 40))).memory.empty());
        for (std::uint64_t seed = 2; seed < 12; ++seed) {
            const auto difference = compare(Scene(makeRun(1, 0)), Scene(makeRun(seed, 3)));
            std::int64_t sum = 0;
            for (const auto& change : difference.memory) sum += change.amount();
            QVERIFY(sum == difference.liveBytes.amount() && sum != 0);
        }
    }
};

TENURE_TEST(TestDiagnosis)

} // namespace tenure::test

#include "test_diagnosis.moc"
