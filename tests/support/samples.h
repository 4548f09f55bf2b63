#pragma once

#include "support/watching.h"

#include <QStandardPaths>

/// The public sample files are no part of the project. TENURE_SAMPLES names their folder.
#define NEED_SAMPLES()                                                                                                 \
    if (qEnvironmentVariableIsEmpty("TENURE_SAMPLES")) QSKIP("TENURE_SAMPLES is not set")

namespace tenure::test {

[[nodiscard]] inline QString samplePath(const QString& name) {
    return qEnvironmentVariable("TENURE_SAMPLES") + "/" + name;
}

/// What one of the scripts beside the samples prints.
inline QByteArray runSampleTool(const QString& script, QStringList arguments) {
    arguments.prepend(samplePath("../tools/" + script));
    Child python(QStandardPaths::findExecutable("python3"), arguments, {"PYTHONDONTWRITEBYTECODE=1"});
    if (python.finish() != 0) throw std::runtime_error(python.errors());
    return python.readAllStandardOutput();
}

[[nodiscard]] inline QString makeSnapshot(const QString& kind, const QStringList& options = {}) {
    const auto path = QString::fromStdString(scratchPath(kind.toStdString() + ".pickle"));
    runSampleTool("make_snapshot.py", QStringList{kind, path} + options);
    return path;
}

} // namespace tenure::test
