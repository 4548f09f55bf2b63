#include "contract/device_contract.h"
#include "fake_driver/control.h"
#include "gpu_check/checks.h"
#include "support/devices.h"
#include "support/watching.h"

#include <tenure/analysis/diagnosis/diagnose.h>
#include <tenure/device/cuda/cuda_module.h>
#include <tenure/trace/capacity.h>

#include <QDir>
#include <QJsonDocument>

#include <dlfcn.h>

namespace tenure::test {
namespace {

const fake::Control* driver = nullptr;

QString driverFolder() {
    return programPath("../test-driver");
}

} // namespace

class TestCudaDevice : public QObject {
    Q_OBJECT

private slots:
    /// A library that is loaded already is the one that its name finds.
    void initTestCase() {
        void* library = dlopen(qPrintable(driverFolder() + "/libcuda.so.1"), RTLD_NOW);
        QVERIFY(library != nullptr);
        driver = reinterpret_cast<const fake::Control* (*)()>(dlsym(library, "fakeDriverControl"))();
    }

    void cleanup() {
        driver->setForeignBytes(0);
        QCOMPARE(driver->audit(), "");
        QCOMPARE(driver->currentDevice(), -1);
    }

    void keepsTheContract_data() {
        QTest::addColumn<std::size_t>("clause");
        for (std::size_t index = 0; index < deviceContract().size(); ++index)
            QTest::newRow(deviceContract()[index].name) << index;
    }
    void keepsTheContract() {
        QFETCH(const std::size_t, clause);
        const auto kept = deviceContract()[clause].check(need(makeCudaDevice(1)));
        QVERIFY2(kept, kept ? "" : kept.error().message.c_str());
    }

    /// Each driver call of each clause fails in turn: once plainly, once for lack of memory, and once by losing the
    /// context.
    void noFailureLeaksOrFreesTwice_data() { keepsTheContract_data(); }
    void noFailureLeaksOrFreesTwice() {
        QFETCH(const std::size_t, clause);
        for (const auto error : {CUDA_ERROR_UNKNOWN, CUDA_ERROR_OUT_OF_MEMORY, CUDA_ERROR_ILLEGAL_ADDRESS}) {
            int refusals = 0;
            for (std::uint64_t skipped = 0;; ++skipped) {
                driver->failCall(skipped, error);
                refusals += makeCudaDevice().and_then(deviceContract()[clause].check) ? 0 : 1;
                if (!driver->stopFailing()) break;
                const auto findings = driver->audit();
                QVERIFY2(findings.empty(),
                         qPrintable(QString("error %1 at call %2: %3").arg(error).arg(skipped).arg(findings.c_str())));
                QCOMPARE(driver->currentDevice(), -1);
            }
            QVERIFY(refusals > 0);
        }
    }

    void theTestDriverNoticesBrokenRules() {
        const auto noticed = [](const char* rule, auto misbehave) {
            {
                const auto device = need(makeCudaDevice());
                const auto stream = need(device->createStream());
                const auto address = need(device->reserve(device->pageBytes()));
                need(device->mapPage(address));
                misbehave(*device, *stream, address);
                need(stream->synchronize());
                device->unmapPage(address);
                device->unreserve(address, device->pageBytes());
            }
            return contains(driver->audit(), rule);
        };
        QVERIFY(noticed("mapped before it is used", [](Device& device, Stream& stream, Address address) {
            std::ignore = stream.zero(address + device.pageBytes() - 1, 2);
        }));
        QVERIFY(
            noticed("whole granules", [](Device& device, Stream&, Address) { std::ignore = device.reserve(4096); }));
        QVERIFY(noticed("unmapped while work", [](Device& device, Stream& stream, Address address) {
            need(stream.zero(address, 4));
            device.unmapPage(address);
        }));
        QVERIFY(noticed("reused while another stream", [](Device& device, Stream& stream, Address address) {
            need(stream.zero(address, 4));
            std::ignore = need(device.createStream())->zero(address, 4);
        }));
        QVERIFY(noticed("unloaded while work", [](Device& device, Stream& stream, Address) {
            auto context = need(cuda::Context::retain(*need(cuda::Driver::get()), 0));
            const auto module = need(device.load(need(demo::readKernel("add", DeviceKind::Cuda))));
            need(stream.launch(Launch{module.get(), 0, demo::KernelArguments{}}));
            context->insist(context->driver.unloadModule,
                            reinterpret_cast<CUmodule>(static_cast<cuda::CudaModule&>(*module).function()));
            need(stream.synchronize());
        }));
        QVERIFY(noticed("context must be current", [](Device&, Stream&, Address) {
            std::size_t bytes = 0;
            need(cuda::Driver::get())->memoryInfo.function(&bytes, &bytes);
        }));
    }

    void severalGpusLeaveTheCallersContextAlone() {
        const auto& calls = *need(cuda::Driver::get());
        CUcontext own = nullptr;
        need(calls.call(calls.retainContext, &own, 1));
        need(calls.call(calls.pushContext, own));
        {
            std::array engines{need(demo::Engine::create(need(makeCudaDevice(0)), 1, 10)),
                               need(demo::Engine::create(need(makeCudaDevice(1)), 1, 10))};
            TensorStore store;
            const auto node = newNodeKey();
            for (const auto& engine : engines)
                need(store.insert(node, need(engine->uploadTokens({}, "tokens", std::array{1, 2}, engine->stream(0)))));
            QCOMPARE(store.fetchAll({}, node).size(), 2U);
            QVERIFY(failsWith(need(engines[0]->acquireKernel({}, "add")).launch(engines[1]->stream(0), 1, {}),
                              ErrorCode::Misuse));
            QCOMPARE(driver->currentDevice(), 1);
        }
        need(calls.call(calls.popContext, &own));
        need(calls.call(calls.releaseContext, 1));
    }

    void aGpuThatCannotBeUsedIsRefusedWithTheReason() {
        QVERIFY(contains(makeCudaDevice(2).error().message, "cuda:2 (Test GPU 2) has no virtual memory management"));
        QVERIFY(contains(makeCudaDevice(3).error().message, "there is no cuda:3: the NVIDIA driver sees 3 GPUs"));
    }

    void anotherProcessesMemoryIsAccountedFor() {
        Watcher watcher;
        const auto device = need(makeCudaDevice());
        Pool pool(device);
        const auto block = need(pool.allocate({}, 1000, {}));
        const auto shares = [&] {
            return sharesOfCapacity(watcher.catchUp().state, need(findDevice(watcher.trace(), "cuda:0")))
                .value_or(CapacityShares());
        };
        watcher.catchUp();
        driver->setForeignBytes(900 * kMiB);
        QTRY_COMPARE_WITH_TIMEOUT(shares().outsideBytes, fake::kContextBytes + (900 * kMiB), 30'000);
        QVERIFY(shares().liveBytes == 1000 && shares().cachedBytes == device->pageBytes() - 1000);
        QCOMPARE(shares().freeBytes, need(device->memory()).freeBytes);
        QCOMPARE(shares().total(), fake::kCapacityBytes);

        QVERIFY(failsWith(pool.allocate({}, 100 * kMiB, BlockLabel("crowded out")), ErrorCode::OutOfMemory));
        QVERIFY(std::ranges::any_of(diagnose(Scene(watcher.catchUp())).findings, [](const Finding& finding) {
            return contains(finding.summary, "crowded out") && finding.verdict == "outside_pool";
        }));
    }

    void theDemoTakesTheGpuAndLaunchesGraphs() {
        const auto before = driver->graphLaunches();
        need(checkDemoAgainstHost(need(makeCudaDevice())));
        QCOMPARE(driver->graphLaunches() - before, 12U);

        Child demo("tenure-demo", {"--scenario", "out-of-memory", "--flat-out"}, {"LD_LIBRARY_PATH=" + driverFolder()});
        QVERIFY(contains(demo.nextLine(), "on cuda:0 (Test GPU 0), because it is the first GPU"));
        Watcher watcher(demo.id());
        QTRY_VERIFY_WITH_TIMEOUT(!diagnose(Scene(watcher.catchUp())).findings.empty(), 200'000);
        // The monitor has no driver to load, and needs none.
        Child report("tenure", {"report", "--json", QString::number(demo.id())});
        QCOMPARE(report.finish(), 0);
        const auto shown = QJsonDocument::fromJson(report.output().c_str())["processes"][0]["devices"][0];
        QVERIFY(shown["kind"] == "cuda" && shown["name"] == "Test GPU 0" &&
                shown["outside_pool_bytes"] == qint64{fake::kContextBytes});
        demo.terminate();
        QCOMPARE(demo.finish(), 0);
    }

    void theBundleRunsWhereverItIsUnpacked() {
        const auto folder = scratchPath("a folder");
        std::filesystem::create_directory(folder);
        const auto archive = programPath("../tenure-gpu-check.tar.gz");
        QVERIFY(QFileInfo(archive).size() < 50'000'000);
        QCOMPARE(QProcess::execute("tar", {"xzf", archive, "-C", folder.c_str()}), 0);
        const auto script = QDir(QCoreApplication::applicationDirPath())
                                .relativeFilePath((folder + "/tenure-gpu-check/run.sh").c_str());
        const QStringList variables{"LD_LIBRARY_PATH=" + driverFolder(), "PATH=/usr/bin:/bin",
                                    "COMPUTE_SANITIZER=", "TENURE_PYTHON=false"};
        Child run(script, {"1"}, variables);
        const int status = run.finish();
        const auto table = run.output();
        QVERIFY2(status == 0, table.c_str());
        QVERIFY(contains(table, "Test GPU 1") && contains(table, "11 clauses") &&
                contains(table, "64 MiB live + 32 MiB cached + 164 MiB outside"));
        QVERIFY(contains(table, "x the speed of cuMemAllocAsync"));
        Child refused(script, {"2"}, variables);
        QCOMPARE(refused.finish(), 1);
        QVERIFY(contains(refused.output(), "FAILED"));
    }
};

TENURE_TEST(TestCudaDevice)

} // namespace tenure::test

#include "test_cuda_device.moc"
