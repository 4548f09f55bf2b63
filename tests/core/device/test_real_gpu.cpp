#include "gpu_check/checks.h"
#include "support/watching.h"

#include <tenure/device/cuda/cuda_device.h>

namespace tenure::test {

class TestRealGpu : public QObject {
    Q_OBJECT

private slots:
    void aGpuKeepsTheContractAndComputesAsTheHostDoes() {
        const auto device = makeCudaDevice();
        if (!device) QSKIP(("not run on a GPU: " + device.error().message).c_str());
        for (const auto check : {checkContract, checkDemoAgainstHost, checkReconciliation}) {
            const auto outcome = check(*device);
            QVERIFY2(outcome, outcome ? "" : outcome.error().message.c_str());
        }
    }

    void withoutAGpuTheDemoSaysWhy() {
        const auto device = makeCudaDevice();
        if (device) QSKIP("this machine has a GPU");
        Child automatic("tenure-demo", {"--steps", "0"});
        QCOMPARE(automatic.finish(), 0);
        QVERIFY(contains(automatic.output(), "on host:0 (Host memory), because " + device.error().message));
        Child insistent("tenure", {"demo", "--device", "cuda"});
        QCOMPARE(insistent.finish(), 2);
        QCOMPARE(insistent.errors(), "tenure-demo: cannot use --device cuda: " + device.error().message + "\n");
    }
};

TENURE_TEST(TestRealGpu)

} // namespace tenure::test

#include "test_real_gpu.moc"
