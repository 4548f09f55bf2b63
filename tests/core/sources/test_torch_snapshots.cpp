#include "support/samples.h"
#include "support/show_everything.h"

#include <tenure/analysis/table_query.h>
#include <tenure/events/stack.h>

#include <QDir>

#include <zlib.h>

#include <random>

namespace tenure::test {
namespace {

using namespace std::string_literals;

void saveGzipped(const std::string& path, const std::string& content) {
    auto* file = gzopen(path.c_str(), "wb");
    gzwrite(file, content.data(), static_cast<unsigned>(content.size()));
    gzclose(file);
}

std::string refusalOf(const std::string& content) {
    saveFile(scratchPath("bad.pickle"), content);
    const auto trace = openTrace(scratchPath("bad.pickle"));
    return trace ? "it opened" : trace.error().message;
}

/// Empty if Tenure's figures for the file, and for a recording made of it, are the reference script's.
QString differenceFromTruth(const QString& path) {
    const auto truth = QJsonDocument::fromJson(runSampleTool("snapshot_truth.py", {path}))["devices"].toObject();
    const auto recording = QString::fromStdString(scratchPath("copy.tenure"));
    outputOf({"record", "-o", recording, path});
    const auto report = jsonOf({"report", "--json", path});
    if (jsonOf({"report", "--json", recording}) != report) return path + " differs from its recording";
    const auto devices = report["processes"][0]["devices"].toArray();
    if (devices.size() != truth.size()) return path + " has other devices";
    for (const QJsonValue device : devices) {
        const auto expected = truth[QString::number(device["index"].toInt())];
        if (device["allocations"].toInteger(-1) != expected["events_by_action"]["alloc"].toInteger())
            return path + ": allocations";
        for (const auto& [ours, theirs] : {std::pair("peak_live_bytes", "peak_live_requested_bytes"),
                                           {"final_live_bytes", "final_live_requested_bytes"},
                                           {"peak_reserved_bytes", "peak_reserved_bytes"},
                                           {"final_reserved_bytes", "final_reserved_bytes"},
                                           {"final_live_blocks", "final_live_blocks"}}) {
            if (device[ours].toInteger(-1) != expected[theirs].toInteger(-2)) return path + ": " + ours;
        }
        const auto atPeak = jsonOf({"report", "--json", path, "--at", "peak", "--device",
                                    "cuda:" + QString::number(device["index"].toInt())})["processes"][0]["devices"];
        if (!atPeak.toArray().contains(device) && std::ranges::none_of(atPeak.toArray(), [&](const QJsonValue& then) {
                return then["index"] == device["index"] && then["final_live_bytes"] == device["peak_live_bytes"];
            }))
            return path + ": the state at the peak";
    }
    return report["processes"][0]["warnings"].toArray().empty() ? QString() : path + " has a warning";
}

std::string stackOf(std::initializer_list<std::pair<const char*, const char*>> frames) {
    std::string stack;
    for (const auto& [function, file] : frames) appendFrame(stack, function, file, 7);
    return stack;
}

} // namespace

class TestTorchSnapshots : public QObject {
    Q_OBJECT

private slots:
    void everySampleGivesTheReferenceFigures() {
        NEED_SAMPLES();
        const auto files = QDir(samplePath("torch")).entryInfoList(QDir::Files);
        QVERIFY(files.size() >= 6);
        for (const auto& file : files) {
            auto trace = need(openTrace(file.filePath().toStdString()));
            showEverything(trace);
            if (file.baseName() == "trace_tail_cut") {
                QVERIFY(contains(Scene(trace).warnings().at(0), "do not agree"));
            } else {
                QCOMPARE(differenceFromTruth(file.filePath()), "");
            }
        }
    }

    void everyKindOfMadeSnapshotGivesTheReferenceFigures() {
        NEED_SAMPLES();
        int protocol = 0;
        for (const QString kind :
             {"oom-fragmented", "oom-full", "oom-nearly-full", "two-devices", "empty", "repeat", "tail", "bare"}) {
            const auto path = makeSnapshot(kind, {"--source", samplePath("torch/train_from_empty_pyframes.pickle"),
                                                  "--times", "2", "--protocol", QString::number(2 + (protocol++ % 4))});
            if (protocol % 3 == 0) saveGzipped(path.toStdString(), readFile(path.toStdString()));
            QCOMPARE(differenceFromTruth(path), "");
        }
    }

    void groupsExpandByCallerAndStillAddUp() {
        NEED_SAMPLES();
        const auto trace = need(openTrace(samplePath("torch/largest_lm_training.pickle").toStdString()));
        const auto peak = need(travel(Scene(trace), {Jump::To::Peak}));
        const Scene scene(trace, peak);
        TableQuery query{.grouping = Grouping::Category};
        auto page = runQuery(scene, query);
        for (std::size_t open = ~0ULL; open != query.expanded.size(); page = runQuery(scene, query)) {
            open = query.expanded.size();
            for (const auto& row : page.rows) query.expanded.insert(row.path);
        }
        std::uint64_t bytes = 0;
        for (const auto& row : page.rows) bytes += row.id != 0 ? scene.state.find(Kind::Block, row.id)->amount : 0;
        QCOMPARE(bytes, scene.state.usage(scene.device).live.bytes);
        QVERIFY(std::ranges::any_of(page.rows, [](const TableRow& row) {
            return contains(row.path, "Activations\neinsum (_backends.py:291) ← forward (model.py:39)\nfrom ");
        }));
        QCOMPARE(drawFlame(scene, {}, 100).boxes.front().tally.bytes, bytes);
    }

    void aSiteSkipsPyTorchAndGeneratedCode() {
        const auto stack = stackOf({{"call", "/tmp/torchinductor_a/x/cxyz.py"},
                                    {"linear", "/v/site-packages/torch/nn/functional.py"},
                                    {"einsum", "/v/site-packages/einops/_backends.py"},
                                    {"wrap", "/v/site-packages/einops/einops.py"},
                                    {"forward", "C:\\work\\model.py"},
                                    {"<module>", "train.py"}});
        QCOMPARE(siteOf(tellingFramesOf(stack)), "einsum (_backends.py:7) ← forward (model.py:7)");
        QCOMPARE(siteOf(tellingFramesOf(stack), false), "einsum (_backends.py) ← forward (model.py)");
        QCOMPARE(categoryOf(stack), Category::Activations);
        QCOMPARE(categoryOf(stackOf({{"_init_group", "/v/site-packages/torch/optim/adam.py"}, {"main", "train.py"}})),
                 Category::Optimizer);
    }

    void generatedCodeIsKnownInAnyFolder() {
        constexpr auto kGenerated = "/scratch/pn/cpnkinjkga2vv3tmgjboc5rndtcrxqy3x7v2yqshc6wimc5wkwid.py";
        constexpr auto kWrappers = "/v/site-packages/torch/_functorch/_aot_autograd/runtime_wrappers.py";
        QCOMPARE(siteOf(tellingFramesOf(stackOf({{"call", kGenerated}, {"forward", kWrappers}, {"run", "cnn.py"}}))),
                 "run (cnn.py:7)");
        QCOMPARE(siteOf(tellingFramesOf(stackOf({{"call", kGenerated}, {"backward", kWrappers}}))),
                 "compiled graph (backward pass)");
    }

    void aPickleThatCallsIsRefusedAndNothingRuns() {
        const auto witness = scratchPath("witness");
        const auto command = "touch " + witness;
        QVERIFY(contains(refusalOf("\x80\x02"
                                   "cos\nsystem\nX"s +
                                   static_cast<char>(command.size()) + "\0\0\0"s + command + "\x85R."),
                         "os.system"));
        QVERIFY(!QFile::exists(witness.c_str()));
        QVERIFY(contains(refusalOf("\x80\x02"
                                   "ctorch._utils\n_rebuild_tensor_v2\n."),
                         "checkpoint"));
        QVERIFY(contains(refusalOf("PK\x03\x04....archive/data.pkl"), "checkpoint"));
        QVERIFY(contains(refusalOf("\x80\x02}."), "not a"));
    }

    void absurdPicklesAreRefused() {
        QVERIFY(contains(refusalOf("\x80\x02" + std::string(100'000, ']') + std::string(99'999, 'a') + "."), "deep"));
        QVERIFY(contains(refusalOf("\x80\x02]q\x00h\x00"
                                   "a."s),
                         "itself"));
        QVERIFY(contains(refusalOf("\x80\x04\x8d\xff\xff\xff\xff\xff\xff\xff\x7f"), "MiB"));
        QVERIFY(contains(refusalOf("\x80\x04}(K"), "cut short"));
        saveGzipped(scratchPath("bomb.gz"), "\x80\x04N" + std::string(40 << 20, '\x94'));
        QVERIFY(contains(openTrace(scratchPath("bomb.gz")).error().message, "400"));
    }

    void damagedPicklesOpenOrAreRefused() {
        NEED_SAMPLES();
        const auto intact = readFile(makeSnapshot("oom-fragmented").toStdString());
        std::mt19937_64 random(4);
        int opened = 0;
        for (int round = 0; round < 60; ++round) {
            auto bytes = intact;
            bytes[random() % bytes.size()] = static_cast<char>(random());
            saveFile(scratchPath("damaged.pickle"), bytes);
            auto trace = openTrace(scratchPath("damaged.pickle"));
            opened += trace ? 1 : 0;
            if (trace) showEverything(*trace);
        }
        QVERIFY(opened > 0 && opened < 60);
    }

    void theFuzzersSeedsOpen() {
        for (const auto* file :
             {TENURE_FIXTURES "/tiny-protocol-2.pickle", TENURE_FIXTURES "/tiny-protocol-4.pickle"}) {
            auto trace = need(openTrace(file));
            showEverything(trace);
            QVERIFY(Scene(trace).total(Scene(trace).device, Metric::PeakLiveBytes) == 1512 &&
                    trace.timeline.spans.size() == 1 && trace.journal.steps.size() == 1);
        }
    }
};

TENURE_TEST(TestTorchSnapshots)

} // namespace tenure::test

#include "test_torch_snapshots.moc"
