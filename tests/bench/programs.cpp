#include "comparison.h"

#include <QCoreApplication>
#include <QFile>
#include <QProcess>
#include <QTemporaryDir>

namespace tenure::bench {

std::string scratchFile(const std::string& name) {
    static const QTemporaryDir kFolder("/var/tmp/tenure-bench-XXXXXX");
    return kFolder.path().toStdString() + "/" + name;
}

std::string builtProgram(const std::string& name) {
    return QCoreApplication::applicationDirPath().toStdString() + "/" + name;
}

Body running(std::function<std::vector<std::string>()> command) {
    return [command = std::move(command)](benchmark::State& state) {
        // GNU time stands between, since a child's peak would begin at that of this process.
        QFile peak(scratchFile("peak").c_str());
        QStringList words{"-f", "%M", "-o", peak.fileName()};
        for (const auto& word : command()) words << word.c_str();
        for ([[maybe_unused]] auto iteration : state) {
            QProcess process;
            process.setStandardOutputFile(QProcess::nullDevice());
            process.start("time", words);
            if (!process.waitForFinished(-1) || process.exitCode() != 0) state.SkipWithError("a command failed");
        }
        if (peak.open(QFile::ReadOnly)) state.counters["bytes"] = 1024 * peak.readAll().trimmed().toDouble();
    };
}

} // namespace tenure::bench
