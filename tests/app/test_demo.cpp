#include "demo/server.h"
#include "support/devices.h"
#include "support/watching.h"

#include <tenure/analysis/diagnosis/diagnose.h>

namespace tenure::test {
namespace {

struct DemoRun {
    DemoRun(demo::Scenario scenario, int steps, unsigned threads = 2, std::uint64_t seed = 1)
        : engine(need(demo::Engine::create(makeHostDevice({.capacityBytes = 64 * kMiB}), threads + 1, 500))),
          server(*engine, {scenario, threads, seed, {}}) {
        for (int step = 0; step < steps; ++step) {
            need(server.step());
            watcher.catchUp(); // A ring keeps only a few seconds of marks.
        }
    }

    Watcher watcher;
    std::unique_ptr<demo::Engine> engine;
    demo::Server server;
};

} // namespace

class TestDemo : public QObject {
    Q_OBJECT

private slots:
    /// Along each gradient's own direction, and along a random one, the loss must change as the gradient predicts.
    void gradientsPassANumericalCheck() {
        const auto engine = need(demo::Engine::create(makeHostDevice(), 1, 100));
        const auto trainer = need(demo::Trainer::create(*engine, 3));
        const auto stream = engine->stream(0);
        std::mt19937_64 random(4);
        const auto tokens = demo::drawTokens(random, 48);
        for (std::size_t index = 0; index < demo::kTaggerParameters; ++index) {
            need(trainer->evaluate(tokens));
            const auto gradient = need(demo::download(
                *stream, need(engine->environs.get({}, trainer->gradients(), static_cast<std::int64_t>(index)))));
            const auto tensor =
                need(engine->tensors.fetch({}, trainer->model().weights()[index], engine->device->key()));
            const auto weights = need(demo::download(*stream, tensor));
            const double length =
                std::sqrt(std::inner_product(gradient.begin(), gradient.end(), gradient.begin(), 0.0));
            QVERIFY(length > 1e-3);
            for (const bool scrambled : {false, true}) {
                std::vector<double> direction(gradient.begin(), gradient.end());
                for (auto& part : direction) part *= (scrambled && random() % 2 == 0 ? -1 : 1) / length;
                const auto lossAt = [&](double distance) {
                    auto moved = weights;
                    for (std::size_t at = 0; at < moved.size(); ++at)
                        moved[at] += static_cast<float>(distance * direction[at]);
                    need(stream->upload(tensor.address(), std::as_bytes(std::span(moved))));
                    return need(trainer->evaluate(tokens));
                };
                const double measured = (lossAt(0.02) - lossAt(-0.02)) / 0.04;
                const double predicted = std::inner_product(gradient.begin(), gradient.end(), direction.begin(), 0.0);
                QVERIFY2(std::abs(measured - predicted) < 0.002 * length,
                         qPrintable(QString("weight %1: %2, not %3").arg(index).arg(predicted).arg(measured)));
            }
            need(stream->upload(tensor.address(), std::as_bytes(std::span(weights))));
        }
    }

    void steadyLearnsAndEndsWithNothingLeft() {
        DemoRun run(demo::Scenario::Steady, 45);
        QVERIFY(run.server.totals().losses.back() < run.server.totals().losses.front() / 2);
        QVERIFY(diagnose(Scene(run.watcher.catchUp())).findings.empty());
        QCOMPARE(run.engine->resources.operators().statistics().evictions + run.server.totals().outOfMemory, 0U);
        QVERIFY(run.watcher.trace().journal.unloadedKernels > 0);
        QCOMPARE(run.watcher.trace().journal.steps.back().amount, 45U);

        need(run.server.shutDown());
        QCOMPARE(run.engine->pool.statistics().liveBlocks + run.engine->kernels.size() + timesLoaded("matmul"), 0U);
        const auto& state = run.watcher.catchUp().state;
        for (const auto kind : {Kind::Block, Kind::Kernel, Kind::Graph, Kind::Node, Kind::Environ})
            QVERIFY(state.rows(kind).empty());
        for (const auto& table : std::span(state.tables()).subspan(kStateKinds)) QVERIFY(table.empty());
    }

    void answersDependOnTheSeedAlone() {
        const auto checksum = [](unsigned threads, std::uint64_t seed) {
            return DemoRun(demo::Scenario::Steady, 14, threads, seed).server.totals().checksum;
        };
        QCOMPARE(checksum(1, 5), checksum(3, 5));
        QVERIFY(checksum(1, 5) != checksum(1, 6));
    }

    void leakKeepsKvCache() {
        DemoRun run(demo::Scenario::Leak, 25);
        need(run.server.shutDown());
        const Scene scene(run.watcher.catchUp());
        const auto& usage = scene.state.usage(scene.device);
        QVERIFY(usage.live.count >= 20);
        QCOMPARE(usage.bytesByCategory[variantOf(Category::KvCache)], usage.live.bytes);
    }

    void stuckKernelKeepsOneLoaded() {
        DemoRun run(demo::Scenario::StuckKernel, 6);
        need(run.server.shutDown());
        QCOMPARE(run.engine->kernels.size(), 1U);
        QCOMPARE(need(run.engine->kernels.find({}, "mean_pool_f32")).holders.at(0).name, "summariser");
        QCOMPARE(timesLoaded("mean_pool"), 1U);
    }

    void thrashOverflowsTheCache() {
        const DemoRun run(demo::Scenario::Thrash, 40);
        QVERIFY(run.engine->resources.operators().statistics().evictions > 300);
    }

    void outOfMemoryIsSurvived() {
        DemoRun run(demo::Scenario::OutOfMemory, 6);
        QVERIFY(run.server.totals().outOfMemory >= 1);
        const auto findings = diagnose(Scene(run.watcher.catchUp())).findings;
        QVERIFY(std::ranges::any_of(findings, [](const Finding& finding) {
            return contains(finding.summary, "tagger") && finding.verdict == "full";
        }));
        need(run.server.shutDown());
        QCOMPARE(run.engine->pool.statistics().liveBlocks, 0U);
    }
};

TENURE_TEST(TestDemo)

} // namespace tenure::test

#include "test_demo.moc"
