#include "support/samples.h"

#include <QDir>

namespace tenure::test {

class TestJob : public QObject {
    Q_OBJECT

private slots:
    void eachLauncherGivesItsRankAFileAndTheFolderOpensAsOneJob() {
        const QDir folder(scratchPath("job").c_str());
        folder.mkpath(".");
        for (const auto& variables : {QStringList{"RANK=0", "SLURM_PROCID=9"},
                                      {"SLURM_PROCID=1"},
                                      {"OMPI_COMM_WORLD_RANK=2"},
                                      {"PMI_RANK=3"}}) {
            const bool holdsMore = variables.contains("OMPI_COMM_WORLD_RANK=2");
            Child recorder("tenure",
                           {"record", "-o", folder.filePath("run-%r.tenure"), "--",
                            programPath(holdsMore ? "test-writer" : "test-c-program"), "table"},
                           variables);
            recorder.closeWriteChannel();
            QCOMPARE(recorder.finish(), 0);
        }
        QCOMPARE(folder.entryList(QDir::Files).join(' '), "run-0.tenure run-1.tenure run-2.tenure run-3.tenure");
        saveFile(folder.filePath("run-4.tenure").toStdString(), "");
        const auto processes = jsonOf({"report", "--json", folder.path()})["processes"];
        QVERIFY(processes.toArray().size() == 4 && processes[0]["rank"] == 2);
        QVERIFY(processes[0]["warnings"][0].toString().contains("run-4.tenure is empty"));
        QCOMPARE(jsonOf({"report", "--json", folder.path(), "--process", "rank:3"})["processes"][0]["rank"], 3);
    }

    void twoRecordersNeverShareAFile() {
        const QDir folder(scratchPath("shared").c_str());
        folder.mkpath(".");
        const auto command = [&](const char* name) {
            return QStringList{"record", "-o", folder.filePath(name), "--", programPath("test-c-program"), "table"};
        };
        Child first("tenure", command("run-%r.tenure"), {"RANK=5"});
        QTRY_VERIFY_WITH_TIMEOUT(openTrace(folder.filePath("run-5.tenure").toStdString()).has_value(), 60'000);
        Child refused("tenure", command("run-5.tenure"));
        QVERIFY(refused.finish() == 2 && contains(refused.errors(), "another recorder"));
        Child second("tenure", command("run-%r.tenure"), {"RANK=5"});
        for (auto* recorder : {&second, &first}) {
            recorder->closeWriteChannel();
            QCOMPARE(recorder->finish(), 0);
        }
        const auto job = need(openSource(folder.path().toStdString()));
        QVERIFY(job.traces.size() == 2 && job.traces.at(0)->warnings.empty() && job.traces.at(1)->warnings.empty());
    }

    void pyTorchSnapshotsTakeTheirRanksFromTheirNames() {
        const QDir folder(scratchPath("pickles").c_str());
        folder.mkpath(".");
        for (const auto* name : {"step500_rank12_of_64.pickle", "v2_snapshot_7.pkl.gz"})
            QVERIFY(QFile::copy(TENURE_FIXTURES "/tiny-protocol-4.pickle", folder.filePath(name)));
        const auto job = need(openSource(folder.path().toStdString()));
        QVERIFY(job.traces.at(0)->process.rank == 12U && job.traces.at(1)->process.rank == 7U);
    }
};

TENURE_TEST(TestJob)

} // namespace tenure::test

#include "test_job.moc"
