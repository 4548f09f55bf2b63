#include "support/samples.h"

namespace tenure::test {
namespace {

// Under a sanitizer, 300 steps of the demo would take minutes.
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
constexpr bool kRunsWholeDemos = false;
#else
constexpr bool kRunsWholeDemos = true;
#endif

QString recordDemo(const QString& name, const QStringList& options) {
    const auto file = QString::fromStdString(scratchPath(name.toStdString() + ".tenure"));
    outputOf(QStringList{"record", "-o", file, "--", programPath("tenure-demo"), "--device", "host", "--flat-out"} +
             options);
    return file;
}

QJsonValue reportOn(const QString& file) {
    return jsonOf({"report", "--json", file})["processes"][0];
}

QJsonValue operatorsOf(const QString& file) {
    for (const QJsonValue cache : reportOn(file)["caches"].toArray()) {
        if (cache["name"] == "operators") return cache;
    }
    return {};
}

constexpr auto kFixture = TENURE_FIXTURES "/recording-v1.tenure";

} // namespace

class TestFindings : public QObject {
    Q_OBJECT

private slots:
    /// TENURE_SEEDS asks for more seeds than one.
    void eachScenarioGivesItsFindingAndNoOther() {
        if (!kRunsWholeDemos) QSKIP("too slow under a sanitizer");
        const std::map<QString, QString> expected{{"steady", ""},
                                                  {"leak", "growth chat-small"},
                                                  {"stuck-kernel", "leaked_reference summariser"},
                                                  {"thrash", "cache_thrash operators"},
                                                  {"out-of-memory", "out_of_memory tagger · Activations"}};
        for (int seed = 1; seed <= std::max(qEnvironmentVariableIntValue("TENURE_SEEDS"), 1); ++seed) {
            for (const auto& [scenario, finding] : expected) {
                const auto file =
                    recordDemo(scenario, {"--scenario", scenario, "--steps", "300", "--seed", QString::number(seed)});
                const auto snapshot = file + ".json";
                outputOf({"export", file, "-o", snapshot});
                const auto report = reportOn(file);
                QString found;
                for (const QJsonValue each : report["findings"].toArray())
                    found += each["kind"].toString() + " " + each["culprit"].toString();
                QCOMPARE(found, finding);
                QCOMPARE(report["unanswered"].toArray().size(), 0);
                QCOMPARE(reportOn(snapshot), report);
                Child check("tenure",
                            {"check", file, "--fail-on", "out_of_memory,growth,leaked_reference,cache_thrash,misuse"});
                QCOMPARE(check.finish(), finding.isEmpty() ? 0 : 1);
                QVERIFY(contains(check.output(), finding.section(' ', 1, 1).toStdString()));
            }
        }
    }

    void aSuggestedCapacityGivesThePredictedHitRate() {
        if (!kRunsWholeDemos) QSKIP("too slow under a sanitizer");
        const QStringList thrash{"--scenario", "thrash", "--steps", "300"};
        const auto before = operatorsOf(recordDemo("small", thrash));
        const auto curve = before["what_if"].toArray();
        for (const auto capacity : {before["recommended_capacity"].toInteger(), qint64{250}}) {
            QJsonValue point;
            for (const QJsonValue each : curve) point = each["capacity"].toInteger() == capacity ? each : point;
            const auto after =
                operatorsOf(recordDemo("other", thrash + QStringList{"--cache-capacity", QString::number(capacity)}));
            QVERIFY(std::abs(after["hit_rate"].toDouble() - point["hit_rate"].toDouble()) < 0.02);
            QVERIFY(std::abs(after["hit_rate"].toDouble() - before["hit_rate"].toDouble()) > 0.02);
        }
    }

    void checkPassesFailsOrRefuses_data() {
        QTest::addColumn<QStringList>("options");
        QTest::addColumn<int>("status");
        QTest::addColumn<QString>("text");
        const auto row = [](const QStringList& options, int status, const char* text) {
            QTest::addRow("%s", qPrintable(options.join(' '))) << options << status << text;
        };
        for (const auto* size : {"2GiB", "2 gb", "1.5G", "56MiB", "56m", "59 MB", "60000000"})
            row({"--max-peak", size}, 0, "passed");
        for (const auto* size : {"55MiB", "56 MB", "0", "1k"}) row({"--max-peak", size}, 1, "Activations from tagger");
        for (const auto* size : {"", "big", "-1G", "2 GiBs", "1,5G", "nan", "1e30"})
            row({"--max-peak", size}, 2, "takes a size");
        row({"--min-hit-rate", "operators=10%"}, 0, "passed");
        row({"--min-hit-rate", "operators=99.9", "--min-hit-rate", "nonesuch=1"}, 1, "“operators”");
        row({"--min-hit-rate", "nonesuch=1"}, 2, "there is no cache");
        row({"--min-hit-rate", "operators=101"}, 2, "percentage");
        row({"--fail-on", "misuse,out_of_memory"}, 1, "tagger");
        row({"--fail-on", "misuse,growth"}, 2, "too short");
        row({"--fail-on", "leaks"}, 2, "leaks");
        row({"--device", "host"}, 2, "give --max-peak");
    }
    void checkPassesFailsOrRefuses() {
        QFETCH(const QStringList, options);
        QFETCH(const int, status);
        QFETCH(const QString, text);
        Child check("tenure", QStringList{"check", kFixture} + options);
        QCOMPARE(check.finish(), status);
        QVERIFY(contains(status == 2 ? check.errors() : check.output(), text.toStdString()));
    }

    void aSourceThatIsNotWholeNeverPasses() {
        const auto whole = readFile(kFixture);
        saveFile(scratchPath("cut.tenure"), whole.substr(0, whole.size() - 2));
        Child cut("tenure", {"check", scratchPath("cut.tenure").c_str(), "--max-peak", "1T"});
        QVERIFY(cut.finish() == 2 && cut.output().empty());
        NEED_SAMPLES();
        Child bare("tenure", {"check", samplePath("torch/private_pools_pending_free.pickle"), "--max-peak", "1T"});
        QVERIFY(bare.finish() == 2 && contains(bare.errors(), "no history"));
    }

    void diffComparesPeaksOrTheMomentsAskedFor() {
        QCOMPARE(jsonOf({"diff", "--json", kFixture, kFixture})["groups"].toArray().size(), 0);
        const auto difference = jsonOf({"diff", "--json", "--at", "end,peak", kFixture, kFixture});
        QCOMPARE(difference["live_bytes_change"], reportOn(kFixture)["devices"][0]["peak_live_bytes"]);
        QVERIFY(difference["groups"][0]["name"].toString().startsWith("tagger") &&
                difference["kernels"][0]["references_change"].toInt() > 0);
        QVERIFY(difference["graphs"][0]["nodes_change"].toInt() > 0);
        QCOMPARE(difference["steps"][4]["peak_live_bytes_after"], difference["live_bytes_after"]);
        QVERIFY(contains(outputOf({"diff", TENURE_FIXTURES "/snapshot-v1.json", kFixture}), "Change: +"));
    }
};

TENURE_TEST(TestFindings)

} // namespace tenure::test

#include "test_findings.moc"
