#include "support/devices.h"

#include <random>

namespace tenure::test {

class TestTensorStore : public QObject {
    Q_OBJECT

private slots:
    void aSecondDeviceOfTheSameKindDoesNotReplaceTheFirst() {
        Bench first(0);
        Bench second(1);
        TensorStore store;
        const auto node = newNodeKey();
        QCOMPARE(need(store.insert(node, first.tensor({}, 10))), TensorStore::Outcome::Added);
        QCOMPARE(need(store.insert(node, second.tensor({}, 20))), TensorStore::Outcome::Added);
        QCOMPARE(store.fetchAll({}, node).size(), 2U);
        QCOMPARE(need(store.view(node, first.device->key())).bytes, 40U);
        QCOMPARE(need(store.fetch({}, node, second.device->key())).view().bytes, 80U);
        QVERIFY(failsWith(store.fetch({}, node, {DeviceKind::Cuda, 0}), ErrorCode::NotFound));
        QVERIFY(store.remove(node));
        QCOMPARE(first.liveBlocks() + second.liveBlocks(), 0U);
    }

    void aNewNodeNeverFindsAnOldNodesTensor() {
        Bench bench;
        TensorStore store;
        GraphNode node; // One address, for node after node.
        for (int generation = 0; generation < 100; ++generation) {
            node.tensors = {newNodeKey()};
            QVERIFY(!store.view(node.tensors.front(), bench.device->key()));
            need(store.insert(node.tensors.front(), bench.tensor({})));
        }
        QCOMPARE(store.size(), 100U);
        store.clear();
        QCOMPARE(bench.liveBlocks(), 0U);
        QVERIFY(!store.remove(node.tensors.front()));
    }

    void aReplacementOfAnotherSizeIsReported() {
        Bench bench;
        TensorStore store;
        const auto node = newNodeKey();
        need(store.insert(node, bench.tensor({}, 10)));
        QCOMPARE(need(store.insert(node, bench.tensor({}, 10))), TensorStore::Outcome::Replaced);
        QCOMPARE(need(store.insert(node, bench.tensor({}, 11))), TensorStore::Outcome::ReplacedWithAnotherSize);
        QCOMPARE(bench.liveBlocks(), 1U);
    }

    void aLeaseKeepsTheBytesButAViewDoesNot() {
        Bench bench;
        TensorStore store;
        const auto node = newNodeKey();
        need(store.insert(node, bench.tensor({})));
        const auto view = need(store.view(node, bench.device->key()));
        auto lease = need(store.fetch({}, node, bench.device->key()));
        QVERIFY(!lease.isSuperseded());
        store.remove(node);
        QVERIFY(lease.isSuperseded() && lease.address() == view.address);
        QCOMPARE(bench.liveBlocks(), 1U);
        lease = {};
        QCOMPARE(bench.liveBlocks(), 0U);
    }

    void viewsFollowEveryChangeAndAreNeverTorn() {
        std::array benches{Bench(0), Bench(1)};
        TensorStore store;
        std::vector<NodeKey> nodes(2000);
        std::mt19937_64 random(1);
        for (auto& node : nodes) node = NodeKey{random() | 1};
        // A tensor's type and size follow from its node, and the first node keeps its tensor.
        const auto make = [&](std::size_t index, std::size_t device) {
            return need(
                Tensor::create(benches.at(device).pool, {}, "t",
                               {index % 2 == 0 ? DataType::U8 : DataType::I8, {static_cast<std::int64_t>(1 + index)}}));
        };
        need(store.insert(nodes[0], make(0, 0)));
        std::atomic<int> faults = 0;
        std::jthread reader([&](const std::stop_token& stop) {
            for (std::size_t index = 0; !stop.stop_requested(); index = (index + 1) % nodes.size()) {
                const auto view = store.view(nodes[index], {});
                if (view ? view->bytes != 1 + index || (view->type == DataType::U8) != (index % 2 == 0) : index == 0)
                    ++faults;
            }
        });
        std::map<std::pair<std::size_t, std::uint32_t>, Id> expected;
        for (int turn = 0; turn < 20'000; ++turn) {
            const auto index = 1 + (random() % (nodes.size() - 1));
            if (const auto device = static_cast<std::uint32_t>(random() % 3); device < 2) {
                auto tensor = make(index, device);
                expected[{index, device}] = tensor.view().id;
                need(store.insert(nodes[index], std::move(tensor)));
            } else {
                store.remove(nodes[index]);
                expected[{index, 0}] = expected[{index, 1}] = 0;
            }
        }
        reader = {};
        QCOMPARE(faults.load(), 0);
        for (const auto& [key, id] : expected)
            QCOMPARE(store.view(nodes[key.first], {DeviceKind::Host, key.second}).value_or(TensorView()).id, id);
    }

    void misuseChangesNothing() {
        Bench bench;
        TensorStore store;
        QVERIFY(failsWith(store.insert({}, bench.tensor({})), ErrorCode::Misuse));
        QVERIFY(failsWith(store.insert(newNodeKey(), {}), ErrorCode::Misuse));
        QVERIFY(failsWith(Tensor::create(bench.pool, {}, "bad", {DataType::F32, {-1}}), ErrorCode::Misuse));
        QVERIFY(failsWith(Tensor::create(bench.pool, {}, "bad", {DataType::F32, {1LL << 40, 1LL << 40}}),
                          ErrorCode::Misuse));
        QCOMPARE(bench.tensor({}, 0).view().bytes, 0U);
        QCOMPARE(store.size() + bench.liveBlocks(), 0U);
    }
};

TENURE_TEST(TestTensorStore)

} // namespace tenure::test

#include "test_tensor_store.moc"
