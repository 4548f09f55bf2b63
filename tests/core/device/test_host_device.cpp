#include "contract/device_contract.h"
#include "support/devices.h"

namespace tenure::test {

class TestHostDevice : public QObject {
    Q_OBJECT

private slots:
    void keepsTheContract_data() {
        QTest::addColumn<std::size_t>("clause");
        for (std::size_t index = 0; index < deviceContract().size(); ++index)
            QTest::newRow(deviceContract()[index].name) << index;
    }
    void keepsTheContract() {
        QFETCH(const std::size_t, clause);
        const auto device = makeHostDevice({.capacityBytes = 16 * kMiB});
        const auto kept = deviceContract()[clause].check(device);
        QVERIFY2(kept, kept ? "" : kept.error().message.c_str());
        QCOMPARE(need(device->memory()).freeBytes, 16 * kMiB);
        QCOMPARE(timesLoaded("slow_add"), 0U);
    }

    void aStreamRunsApartFromItsCaller() {
        const auto device = makeHostDevice();
        const auto stream = need(device->createStream());
        Gate gate(*device, stream);
        const auto fence = need(stream->fence());
        QVERIFY(!stream->reached(fence));
        gate.open();
        QTRY_VERIFY(stream->reached(fence));
    }

    void aReusedDescriptorLoadsTheNewKernel() {
        const auto device = makeHostDevice();
        for (const auto* name : {"slow_add", "gate", "slow_add"}) {
            const auto module = need(device->load(need(demo::readKernel(name))));
            QCOMPARE(timesLoaded(name), 1U);
            QCOMPARE(timesLoaded("slow_add") + timesLoaded("gate"), 1U);
        }
    }
};

TENURE_TEST(TestHostDevice)

} // namespace tenure::test

#include "test_host_device.moc"
