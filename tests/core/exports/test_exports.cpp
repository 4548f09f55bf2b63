#include "demo/server.h"
#include "support/devices.h"
#include "support/trace_builder.h"
#include "support/watching.h"

#include <tenure/exports/csv.h>
#include <tenure/exports/json.h>
#include <tenure/exports/report.h>
#include <tenure/monitor/frame.h>

#include <QJsonArray>
#include <QJsonDocument>
#include <QJsonObject>

#include <sys/resource.h>

#include <csignal>

namespace tenure::test {
namespace {

std::string collect(const std::function<void(const Sink&)>& produce) {
    std::string text;
    produce([&](std::string_view piece) { text += piece; });
    return text;
}

std::string snapshotText(const Trace& trace, std::string_view name = {}) {
    return collect([&](const Sink& sink) { writeSnapshot(trace, name, sink); });
}

std::string csvText(const Trace& trace, TableId table) {
    return collect([&](const Sink& sink) { writeCsv(Scene(trace), {.table = table}, sink); });
}

Result<Trace> reopen(const std::string& content) {
    saveFile(scratchPath("snapshot.json"), content);
    return openTrace(scratchPath("snapshot.json"));
}

Trace awkwardTrace() {
    TraceBuilder builder;
    const auto name = builder.text(kAwkwardName);
    const auto owner = builder.owner(kAwkwardName);
    builder.block(4096, 100, owner, Category::Weights, name);
    builder.hold(Role::KernelReference, owner, builder.put({.label = name, .kind = Kind::Kernel}));
    return builder.trace;
}

} // namespace

class TestExports : public QObject {
    Q_OBJECT

private slots:
    void aSnapshotReopensWhole() {
        Watcher watcher;
        const auto engine = need(demo::Engine::create(makeHostDevice({.capacityBytes = 64 * kMiB}), 3, 30));
        demo::Server server(*engine, {.scenario = demo::Scenario::OutOfMemory, .stepTime = {}});
        for (int step = 0; step < 6; ++step) {
            need(server.step());
            watcher.catchUp();
        }
        std::ignore = engine->resources.handles().release({});
        auto original = watcher.catchUp();
        original.apply(Event{original.now, Op::Mark, {.since = 1, .amount = 7, .kind = Kind::Gap}});
        const auto json = snapshotText(original, "before the spike");
        auto reopened = need(reopen(json));

        QCOMPARE(reopened.snapshotName, "before the spike");
        QVERIFY(snapshotText(reopened) == json);
        QVERIFY(reopened.process == original.process && reopened.timeline.series == original.timeline.series);
        for (std::size_t table = 0; table < original.state.tables().size(); ++table) {
            QCOMPARE(reopened.state.tables()[table].size(), original.state.tables()[table].size());
            for (auto [id, row] : original.state.tables()[table]) {
                const auto& copy = *reopened.state.find(row.kind, id);
                for (const auto member : {&Row::label, &Row::detail, &Row::stack}) {
                    QCOMPARE(reopened.texts[copy.*member], original.texts[std::exchange(row.*member, copy.*member)]);
                }
                QVERIFY(copy == row);
            }
        }
        for (const auto& spec : tableSpecs()) QCOMPARE(csvText(reopened, spec.id), csvText(original, spec.id));
    }

    void theFixtureOfVersion1StillOpens() {
        const auto trace = need(openTrace(TENURE_FIXTURES "/snapshot-v1.json"));
        const auto stored = QJsonDocument::fromJson(readFile(TENURE_FIXTURES "/snapshot-v1.json").c_str())["report"];
        const auto device = stored["devices"][0];
        const Scene scene(trace);
        QCOMPARE(scene.state.usage(scene.device).live.bytes,
                 static_cast<std::uint64_t>(device["final_live_bytes"].toInteger()));
        QCOMPARE(scene.state.metric(scene.device, Metric::PeakLiveBytes),
                 static_cast<std::uint64_t>(device["peak_live_bytes"].toInteger()));
        QCOMPARE(std::ssize(scene.state.rows(Kind::Kernel)), stored["kernels"].toArray().size());
        QCOMPARE(diagnose(scene).findings.at(0).summary, stored["findings"][0]["summary"].toString().toStdString());
        QVERIFY(!trace.timeline.of(Track::Memory, scene.device).latest().empty());
    }

    void aSnapshotSavedAnotherWayReadsTheSame() {
        const auto json = snapshotText(awkwardTrace());
        const auto reformatted =
            QJsonDocument::fromJson(json.c_str()).toJson(QJsonDocument::Indented).replace("\n", "\r\n");
        QVERIFY(snapshotText(need(reopen("\xEF\xBB\xBF" + reformatted.toStdString()))) == json);
    }

    void aWholeNumberSpeltAsAFractionKeepsEveryDigit() {
        constexpr std::size_t kReadAtOnce = 1 << 20;
        const std::string whole = "1798765432123456789";
        auto trace = awkwardTrace();
        trace.process.startedUnixNanoseconds = std::stoll(whole);
        auto json = snapshotText(trace);
        const auto place = json.find(whole);
        for (const auto& spelling : {whole + ".0", "1." + whole.substr(1) + "e+18"}) {
            // Spaces put each part of it at the end of a read.
            for (std::size_t before = 0; before <= spelling.size(); before += 3) {
                const auto padded = std::string(kReadAtOnce - place - before, ' ') + spelling;
                QVERIFY(snapshotText(need(reopen(std::string(json).replace(place, whole.size(), padded)))) == json);
            }
        }
    }

    void aBadFileGetsAMessageThatNamesTheCause_data() {
        const auto json = QByteArray::fromStdString(snapshotText(awkwardTrace()));
        QTest::addColumn<QByteArray>("content");
        QTest::addColumn<QString>("cause");
        QTest::newRow("empty") << QByteArray() << "is empty";
        QTest::newRow("cut") << json.first(json.size() / 2) << "cut short";
        QTest::newRow("twice") << json + json << "extra data";
        QTest::newRow("picture") << QByteArray("\x89PNG\r\n") << "is not a Tenure recording";
        QTest::newRow("other JSON") << QByteArray(R"({"format": 3})") << "is JSON, but not";
        QTest::newRow("UTF-16") << QByteArray("\xFF\xFE{") << "UTF-16";
        QTest::newRow("deep") << QByteArray(R"({"a":)").repeated(100'000) << "too deep";
        QTest::newRow("fenced") << "```json\n" + json << "text before its JSON";
        QTest::newRow("version as text") << QByteArray(json).replace(R"("version":2)", R"("version":"2")")
                                         << "\"version\" should hold";
        QTest::newRow("newer") << QByteArray(json).replace(R"("version":2)", R"("version":77)") << "version 77";
        QTest::newRow("missing key") << QByteArray(json).replace(R"("kernels":{)", R"("kernals":{)")
                                     << R"("kernels" is missing)";
        QTest::newRow("wrong type") << QByteArray(json).replace(R"("untracked_objects":0)",
                                                                R"("untracked_objects":"0")")
                                    << "whole number";
    }
    void aBadFileGetsAMessageThatNamesTheCause() {
        QFETCH(const QByteArray, content);
        QFETCH(const QString, cause);
        const auto opened = reopen(content.toStdString());
        QVERIFY(!opened);
        QVERIFY2(contains(opened.error().message, cause.toStdString()), opened.error().message.c_str());
    }

    void aSnapshotWithAnyNumberChangedNeverCrashesAPage() {
        const auto intact = readFile(TENURE_FIXTURES "/snapshot-v1.json");
        std::mt19937_64 random(3);
        int opened = 0;
        for (int round = 0; round < 60; ++round) {
            auto json = intact;
            for (int hit = 0; hit < 4; ++hit) {
                const auto start =
                    json.find_first_of("0123456789", json.find_first_of(",[", random() % (json.size() - 400)));
                json.replace(start, json.find_first_not_of("0123456789", start) - start,
                             std::to_string(random() >> random() % 64));
            }
            auto trace = reopen(json);
            for (std::size_t page = 1; trace && page < kPageNames.size(); ++page) {
                Frame frame{.view = {.page = static_cast<Page>(page),
                                     .map = OccupancyQuery(),
                                     .tables = {{.table = static_cast<TableId>(page)}}}};
                Replays replays;
                answerView(*trace, *trace, replays, frame);
            }
            opened += trace ? 1 : 0;
        }
        QVERIFY(opened > 10);
    }

    void anAwkwardNameStaysText() {
        const auto trace = awkwardTrace();
        const Scene scene(trace);
        const auto valid = validUtf8(kAwkwardName);
        const auto json =
            QJsonDocument::fromJson(collect([&](const Sink& sink) { writeJsonReport({&scene, 1}, sink); }).c_str());
        QCOMPARE(json["processes"][0]["kernels"][0]["name"].toString().toStdString(), valid);
        QVERIFY(json["processes"][0]["devices"][0]["peak_reserved_bytes"].isNull());
        QCOMPARE(need(reopen(snapshotText(trace))).texts[2], valid);
        QVERIFY(contains(csvText(trace, TableId::Tensors), "\r\n\"'=1+1 \"\"q\"\" <b>x</b> &y \x1b[31m \uFFFD\","));
        const auto text = collect([&](const Sink& sink) { writeTextReport(scene, sink); });
        QVERIFY(contains(text, "<b>x</b> &y \\u001b[31m \uFFFD") && !contains(text, "\x1b"));
    }

    void aFailedExportLeavesTheOldFileAndNothingElse() {
        const auto folder = scratchPath("exports");
        std::filesystem::create_directory(folder);
        const auto path = folder + "/out.json";
        need(writeFile(path, [](const Sink& sink) { sink("old"); }));

        rlimit former{};
        getrlimit(RLIMIT_FSIZE, &former);
        const rlimit small{1000, former.rlim_max};
        std::signal(SIGXFSZ, SIG_IGN);
        setrlimit(RLIMIT_FSIZE, &small);
        const auto full = writeFile(path, [](const Sink& sink) { sink(std::string(100'000, 'x')); });
        setrlimit(RLIMIT_FSIZE, &former);
        QVERIFY(contains(full.error().message, "File too large"));
        QVERIFY_THROWS_EXCEPTION(std::bad_alloc,
                                 std::ignore = writeFile(path, [](const Sink&) { throw std::bad_alloc(); }));
        QCOMPARE(readFile(path), "old");
        QCOMPARE(std::distance(std::filesystem::directory_iterator(folder), {}), 1);
    }

    void anExportKeepsLinksAndPermissions() {
        namespace fs = std::filesystem;
        const auto target = scratchPath("private.json");
        const auto link = scratchPath("link.json");
        saveFile(target, "old");
        fs::permissions(target, fs::perms::owner_read | fs::perms::owner_write);
        fs::create_symlink(target, link);
        need(writeFile(link, [](const Sink& sink) { sink("new"); }));
        QVERIFY(fs::is_symlink(link) && readFile(target) == "new");
        QVERIFY(fs::status(target).permissions() == (fs::perms::owner_read | fs::perms::owner_write));
    }
};

TENURE_TEST(TestExports)

} // namespace tenure::test

#include "test_exports.moc"
