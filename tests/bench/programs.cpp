#include "programs.h"

#include <QCoreApplication>
#include <QFile>
#include <QProcess>
#include <QTemporaryDir>

#include <filesystem>

namespace tenure::bench {

std::string scratchFile(const std::string& name) {
    static const QTemporaryDir kFolder("/var/tmp/tenure-bench-XXXXXX");
    return kFolder.path().toStdString() + "/" + name;
}

std::string builtProgram(const std::string& name) {
    return QCoreApplication::applicationDirPath().toStdString() + "/" + name;
}

Words flatOutDemo(std::size_t steps) {
    return {builtProgram("tenure-demo"), "--device", "host", "--flat-out", "--steps", std::to_string(steps)};
}

std::string recordingOf(const std::string& name, const Words& command) {
    const auto path = scratchFile(name + ".tenure");
    Words words{builtProgram("tenure"), "record", "-o", path, "--"};
    words.insert(words.end(), command.begin(), command.end());
    if (!std::filesystem::exists(path)) outputOf(words);
    return path;
}

std::string sampleFile(const std::string& name) {
    return qEnvironmentVariableIsEmpty("TENURE_SAMPLES") ? "" : qgetenv("TENURE_SAMPLES").toStdString() + "/" + name;
}

const std::string& pythonWithTorch() {
    static const auto kPython = [] {
        const auto python = qEnvironmentVariable("TENURE_PYTHON", "python3");
        const bool has =
            QProcess::execute(
                python, {"-c", "import importlib.util, sys; sys.exit(not importlib.util.find_spec('torch'))"}) == 0;
        return has ? python.toStdString() : "";
    }();
    return kPython;
}

std::string outputOf(const Words& command) {
    QStringList words;
    for (const auto& word : command) words << word.c_str();
    QProcess process;
    process.start("env", words);
    if (!process.waitForFinished(-1) || process.exitStatus() != QProcess::NormalExit || process.exitCode() != 0)
        throw std::runtime_error(words.join(' ').toStdString() +
                                 " failed: " + process.readAllStandardError().toStdString());
    return process.readAllStandardOutput().toStdString();
}

Body running(std::function<Words()> command) {
    return [command = std::move(command)](benchmark::State& state) {
        // GNU time stands between, since a child's peak would begin at that of this process.
        QFile peak(scratchFile("peak").c_str());
        auto words = command();
        words.insert(words.begin(), {"time", "-f", "%M", "-o", peak.fileName().toStdString(), "sh", "-c",
                                     "exec \"$@\" >/dev/null", "sh"});
        for ([[maybe_unused]] auto iteration : state) outputOf(words);
        if (peak.open(QFile::ReadOnly)) state.counters["bytes"] = 1024 * peak.readAll().trimmed().toDouble();
    };
}

} // namespace tenure::bench
