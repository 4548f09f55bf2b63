#include "support/watching.h"

#include <tenure/sources/programs.h>

#include <csignal>

namespace tenure::test {

class TestCommandLine : public QObject {
    Q_OBJECT

private slots:
    void listReportAndExportFollowARunningProgram() {
        Child program("test-c-program", {"table"});
        program.nextLine();
        const auto pid = QString::number(program.id());
        QCOMPARE(jsonOf({"list", "--json"})["processes"][0]["pid"].toInteger(), program.id());
        QVERIFY(contains(outputOf({"list"}), "test-c-program"));

        const auto live = jsonOf({"report", pid, "--json"})["processes"][0];
        QCOMPARE(live["lost_events"], 0);
        const auto device = live["devices"][0];
        QVERIFY(device["kind"] == "host" && device["index"] == 0 && device["allocations"] == 2 &&
                device["peak_live_bytes"] == 6000);
        QVERIFY(device["final_live_bytes"] == 1000 && device["final_live_blocks"] == 1);
        QVERIFY(device["peak_reserved_bytes"].isNull() && device["final_reserved_bytes"].isNull());
        QVERIFY(live["kernels"][0]["references"] == 2 && live["kernels"][0]["holders"][0]["owner"] == "table");
        QVERIFY(live["caches"][0]["capacity"] == 2 && live["caches"][0]["hits"] == 1 &&
                live["caches"][0]["misses"] == 3);
        QCOMPARE(live["findings"][0]["kind"], "misuse");

        const auto file = QString::fromStdString(scratchPath("é out.json"));
        outputOf({"export", pid, "-o", file});
        QCOMPARE(jsonOf({"report", "--json", file})["processes"][0]["devices"], live["devices"]);
        outputOf({"export", file, "-o", file + ".CSV", "--table", "kernels"});
        QVERIFY(contains(readFile(file.toStdString() + ".CSV"), "\r\ntable,2,table,"));
        QVERIFY(outputOf({"export", pid, "-o", "-", "--format", "csv", "--device", "host"})
                    .starts_with("name,type,owner,"));
        QVERIFY(contains(outputOf({file}), "Largest holders"));

        program.signal(SIGKILL);
        program.finish();
        QCOMPARE(jsonOf({"list", "--json"})["processes"][0]["state"], "died");
        QVERIFY(contains(outputOf({"report", pid}), "died after"));
    }

    void unusableInputGivesOneMessageAndStatus2_data() {
        const QString fixture = TENURE_FIXTURES "/snapshot-v1.json";
        QTest::addColumn<QStringList>("arguments");
        QTest::addColumn<QString>("cause");
        QTest::newRow("missing file") << QStringList{"report", "missing\x1b.json"}
                                      << "missing\\u001b.json: No such file";
        QTest::newRow("folder") << QStringList{"report", "/"} << "folder with no";
        QTest::newRow("foreign file") << QStringList{"report", programPath("tenure")} << "not a Tenure recording";
        QTest::newRow("unknown process") << QStringList{"report", "99999999"} << "no process 99999999";
        QTest::newRow("absurd process") << QStringList{"99999999999999999999999"} << "no process";
        QTest::newRow("no feed") << QStringList{"report", QString::number(getpid())} << "has no feed";
        QTest::newRow("unknown device") << QStringList{"report", fixture, "--device", "cuda:3"}
                                        << "the source has host:0";
        QTest::newRow("unwritable folder")
            << QStringList{"export", fixture, "-o", "/proc/out.json"} << "cannot write /proc/out.json";
        QTest::newRow("full disk") << QStringList{"export", fixture, "-o", "/dev/full"} << "No space left";
        QTest::newRow("no output") << QStringList{"export", fixture} << "--output is required";
        QTest::newRow("unknown format") << QStringList{"export", fixture, "-o", "-", "--format", "xml"} << "xml";
        QTest::newRow("unknown scenario") << QStringList{"demo", "--scenario", "fire"} << "fire";
        QTest::newRow("negative steps") << QStringList{"demo", "--steps", "-1"} << "--steps";
        QTest::newRow("unknown demo device") << QStringList{"demo", "--device", "tpu"} << "tpu";
    }
    void unusableInputGivesOneMessageAndStatus2() {
        QFETCH(const QStringList, arguments);
        QFETCH(const QString, cause);
        Child command("tenure", arguments);
        QCOMPARE(command.finish(), 2);
        const auto message = command.errors();
        QVERIFY2(contains(message, cause.toStdString()) && std::ranges::count(message, '\n') == 1, message.c_str());
        QCOMPARE(command.output(), "");
    }

    void withNoDisplayTheDemoIsReportedAsText() {
        const auto text = outputOf({"demo", "--device", "host", "--scenario", "stuck-kernel"});
        QVERIFY2(contains(text, "there is no display") && contains(text, "matmul_f32"), text.c_str());
        QVERIFY(std::ranges::none_of(listPrograms(), &Program::running));
        QVERIFY(contains(outputOf({"demo", "--steps", "1", "--flat-out"}), "exited after"));
    }

    void theDemoEndsCleanlyOnCtrlC() {
        Child demo("tenure-demo", {});
        demo.nextLine();
        demo.signal(SIGINT);
        QCOMPARE(demo.finish(), 0);
        QVERIFY(contains(demo.output(), "Left over: 0 blocks, 0 kernels."));
    }
};

TENURE_TEST(TestCommandLine)

} // namespace tenure::test

#include "test_command_line.moc"
