#include "comparison.h"

#include <QProcess>

namespace tenure::bench {
namespace {

QString python() {
    return qEnvironmentVariable("TENURE_PYTHON", "python3");
}

/// A training step on one thread, as the script itself measures it: the median of 20 runs of 50 steps.
Body trainingStep(bool recorded, const char* mode) {
    return [=](benchmark::State& state) {
        QStringList words{"OMP_NUM_THREADS=1", python(), TENURE_TRAINING_SCRIPT, "1000", mode};
        if (recorded)
            words = QStringList{builtProgram("tenure").c_str(),     "record", "-o",
                                scratchFile("step.tenure").c_str(), "--",     "env"} +
                    words;
        for ([[maybe_unused]] auto iteration : state) {
            QProcess process;
            process.start("env", words);
            if (!process.waitForFinished(-1) || process.exitCode() != 0) state.SkipWithError("the script failed");
            state.counters["seconds"] = process.readAllStandardOutput().trimmed().toDouble();
        }
    };
}

} // namespace

void addProbeComparisons() {
    using enum Comparison::Goal;
    if (QProcess::execute(python(),
                          {"-c", "import importlib.util, sys; sys.exit(not importlib.util.find_spec('torch'))"}) != 0)
        return;
    const auto plain = trainingStep(false, "timed");
    const auto probed = trainingStep(true, "timed");
    compare({"Probe: a training step, recorded", "unwatched", Within, 1.1, probed, plain, false, true});
    compare({"Probe: time added to that step", "torch.profiler's", Within, 0.25, probed,
             trainingStep(false, "timed-profiled"), false, true, plain});
}

} // namespace tenure::bench
