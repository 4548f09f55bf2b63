#include "support/watching.h"

#include <QFileInfo>

#include <csignal>

namespace tenure::test {
namespace {

QString scratch(const char* name) {
    return QString::fromStdString(scratchPath(name));
}

QJsonValue processIn(const QString& file, const QStringList& options = {}) {
    return jsonOf(QStringList{"report", "--json", file} + options)["processes"][0];
}

QString writerCommand(const char* arguments) {
    return "'" + programPath("test-writer") + "' " + arguments;
}

} // namespace

class TestRecord : public QObject {
    Q_OBJECT

private slots:
    void everyProcessOfACommandIsRecordedHoweverBrief() {
        const auto file = scratch("brief.tenure");
        const auto brief = "'" + programPath("test-c-program") + "' table </dev/null >/dev/null";
        Child recorder("tenure", {"record", "-o", file, "--", "sh", "-c", brief + "; " + brief + "; echo out; exit 7"});
        QCOMPARE(recorder.finish(), 7);
        QCOMPARE(recorder.output() + recorder.errors(), "out\n");
        const auto processes = jsonOf({"report", "--json", file})["processes"].toArray();
        QCOMPARE(processes.size(), 2);
        for (const QJsonValue process : processes) {
            QVERIFY(process["state"] == "exited" && process["lost_events"] == 0 &&
                    process["warnings"].toArray().empty());
            const auto peak =
                processIn(file, {"--process", QString::number(process["pid"].toInteger()), "--at", "peak"});
            QVERIFY(peak["pid"] == process["pid"] && peak["devices"][0]["final_live_bytes"] == 6000);
        }
    }

    void aCommandGetsItsWordsAsTheyWere() {
        const QStringList command{"--", "printf", "<%s>", "[1,2]", "", "++", "report", "--", "--help"};
        for (const auto& ours : {QStringList{"run"}, {"record", "-o", scratch("words.tenure")}})
            QCOMPARE(outputOf(ours + command), "<[1,2]><><++><report><--><--help>");
    }

    void aSignalReachesTheProgramAndTheFileIsFinished() {
        for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
            const auto file = scratch("signalled.tenure");
            Child recorder("tenure", {"record", "-o", file, "--", programPath("test-writer"), "fill"});
            recorder.nextLine();
            recorder.signal(number);
            QCOMPARE(recorder.finish(), -1);
            const auto process = processIn(file);
            QVERIFY(process["state"] == "died" && process["warnings"].toArray().empty());
            QCOMPARE(process["devices"][0]["final_live_blocks"], 50'000);
        }
    }

    void aKilledRecorderLeavesAFileThatOpensAndSaysSo() {
        Child program("test-c-program", {"table"});
        program.nextLine();
        const auto file = scratch("killed.tenure");
        Child recorder("tenure", {"record", "-o", file, QString::number(program.id())});
        QTRY_VERIFY_WITH_TIMEOUT(openTrace(file.toStdString()).has_value(), 60'000);
        recorder.signal(SIGKILL);
        recorder.finish();
        const auto process = processIn(file);
        QVERIFY(process["warnings"][0].toString().contains("cut short"));
        QCOMPARE(process["devices"][0]["final_live_bytes"], 1000);
        program.closeWriteChannel();
        QCOMPARE(program.finish(), 0);
    }

    void aFullDiskDoesNotStopTheCommand() {
        Child recorder("tenure", {"record", "-o", "/dev/full", "--", "sh", "-c",
                                  writerCommand("fill </dev/null") + " && echo finished"});
        QCOMPARE(recorder.finish(), 2);
        QVERIFY(contains(recorder.output(), "finished") && contains(recorder.errors(), "No space left"));
    }

    void aCommandThatDoesNotStartOrReportLeavesTheOldFile() {
        const auto file = scratch("old.tenure");
        saveFile(file.toStdString(), "old");
        Child missing("tenure", {"record", "-o", file, "--", "/no/such/program"});
        QVERIFY(missing.finish() == 2 && contains(missing.errors(), "cannot start"));
        Child silent("tenure", {"record", "-o", file, "--", "true"});
        QVERIFY(silent.finish() == 0 && contains(silent.errors(), "reported nothing"));
        QCOMPARE(readFile(file.toStdString()), "old");
    }

    void aProgramKilledUnwatchedHasItsLastStateAndEvents() {
        Child program("test-writer", {"slide", "100"}, {"TENURE_FEED_DIR=" + scratch("feeds")});
        program.nextLine();
        program.signal(SIGKILL);
        program.finish();
        const auto pid = QString::number(program.id());
        QVERIFY(std::ranges::any_of(jsonOf({"list", "--json"})["processes"].toArray(), [&](const QJsonValue& listed) {
            return listed["pid"].toInteger() == program.id() && listed["state"] == "died";
        }));
        QVERIFY(contains(outputOf({"report", pid}), "Last events"));
        const auto trace = need(openTrace(pid.toStdString()));
        const auto blocks = oldestFirst(trace.state.rows(Kind::Block));
        const auto& last = trace.recent.last().event;
        const auto [oldest, newest] = std::ranges::minmax(blocks, {}, &Row::key);
        QVERIFY(blocks.size() == newest->key - oldest->key + 1 && (blocks.size() == 100 || blocks.size() == 101));
        QCOMPARE(last.row.key, last.op == Op::Put ? newest->key : oldest->key - 1);
    }

    void nativeStacksAreResolvedIntoTheFile() {
        const auto file = scratch("stacks.tenure");
        Child recorder("tenure", {"record", "-o", file, "--", programPath("test-c-program"), "table"},
                       {"TENURE_STACKS=native"});
        recorder.closeWriteChannel();
        QCOMPARE(recorder.finish(), 0);
        QVERIFY(contains(outputOf({"export", file, "--at", "peak", "--format", "csv", "-o", "-"}), ",main"));
    }

    void perfettoGetsCountersAndSteps() {
        const auto file = scratch("demo.tenure");
        std::ignore =
            outputOf({"record", "-o", file, "--", programPath("tenure-demo"), "--device", "host", "--steps", "3"});
        qint64 peak = 0;
        int steps = 0;
        for (const QJsonValue event :
             jsonOf({"export", file, "--format", "perfetto", "-o", "-"})["traceEvents"].toArray()) {
            if (event["ph"] == "C" && event["name"] == "host:0 bytes in use")
                peak = std::max(peak, event["args"]["value"].toInteger());
            steps += event["ph"] == "X" && event["name"].toString().startsWith("Step") ? 1 : 0;
        }
        QCOMPARE(steps, 3);
        QCOMPARE(peak, processIn(file)["devices"][0]["peak_live_bytes"].toInteger());
        for (const auto& [at, cause] :
             {std::pair("oom", "no out-of-memory"), {"999", "ends after"}, {"soon", "should be"}}) {
            Child refused("tenure", {"report", file, "--at", at});
            QVERIFY(refused.finish() == 2 && contains(refused.errors(), cause));
        }
    }

    void theFixturesOfEachVersionStillOpen() {
        const auto stored = QJsonDocument::fromJson(readFile(TENURE_FIXTURES "/snapshot-v2.json").c_str())["report"];
        for (const auto& process : {processIn(TENURE_FIXTURES "/snapshot-v2.json"),
                                    processIn(TENURE_FIXTURES "/recording-v1.tenure", {"--at", "oom"})}) {
            for (const auto* key : {"peak_live_bytes", "final_live_bytes", "final_reserved_bytes", "holders", "pools"})
                QCOMPARE(process["devices"][0][key], stored["devices"][0][key]);
            QCOMPARE(process["kernels"], stored["kernels"]);
            QCOMPARE(process["findings"][0]["kind"], "out_of_memory");
        }
    }
};

TENURE_TEST(TestRecord)

} // namespace tenure::test

#include "test_record.moc"
