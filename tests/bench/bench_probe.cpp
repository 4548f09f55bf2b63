#include "programs.h"

namespace tenure::bench {
namespace {

/// A training step on one thread, as the script itself measures it: the median of 20 runs of 50 steps.
Body trainingStep(bool recorded, const char* mode) {
    Words command{"OMP_NUM_THREADS=1", pythonWithTorch(), std::string(TENURE_TESTS) + "/pytorch/programs/train.py",
                  "1000", mode};
    if (recorded)
        command.insert(command.begin() + 1, {builtProgram("tenure"), "record", "-o", scratchFile("step.tenure"), "--"});
    return figureOf([=] { return 1e9 * std::stod(outputOf(command)); });
}

} // namespace

void addProbeComparisons() {
    if (pythonWithTorch().empty()) return leaveOut("the probe", "the Python has no PyTorch");
    const auto plain = trainingStep(false, "timed");
    const auto probed = trainingStep(true, "timed");
    compare({.work = "Probe: a training step, recorded",
             .subject = probed,
             .peers = {{"unwatched", plain}},
             .limit = 1.1,
             .runs = 11});
    compare({.work = "Probe: time added to that step",
             .subject = probed,
             .peers = {{"torch.profiler", trainingStep(false, "timed-profiled")}},
             .limit = 0.25,
             .runs = 7,
             .baseline = plain});
}

} // namespace tenure::bench
