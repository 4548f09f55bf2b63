// "Original" is a baseline written to the design of the class that a store is modelled on.

#include "comparison.h"
#include "turns.h"

#include <tenure/analysis/format.h>
#include <tenure/stores/stores.h>

#include <libcuckoo/cuckoohash_map.hh>

#include <shared_mutex>
#include <unordered_map>

namespace tenure::bench {
namespace {

/// All threads call `use` with indices below `count`, at random.
template <typename Use> double timeAtRandom(std::size_t count, unsigned threads, Use use) {
    return timeTurns(drawTurns(count), threads, [&](unsigned) { return [&](const Turn& turn) { use(turn.slot); }; });
}

double viewTensors(std::size_t count, unsigned threads) {
    Pool pool(makeHostDevice());
    TensorStore store;
    std::vector<NodeKey> nodes(count);
    for (auto& node : nodes)
        store.insert(node = newNodeKey(), *Tensor::create(pool, {}, "weight", {DataType::F32, {8}})).value();
    return timeAtRandom(count, threads,
                        [&](std::size_t index) { benchmark::DoNotOptimize(store.view(nodes[index], {})); });
}

double fetchOriginalTensors(std::size_t count, unsigned threads) {
    std::shared_mutex mutex;
    std::unordered_map<const void*, std::vector<std::shared_ptr<TensorView>>> tensors;
    const std::vector<std::array<char, 64>> nodes(count);
    for (const auto& node : nodes) tensors[&node].push_back(std::make_shared<TensorView>());
    const auto fetch = [&](const void* node) -> std::shared_ptr<TensorView> {
        const std::shared_lock lock(mutex);
        for (const auto& tensor : tensors.find(node)->second) {
            if (tensor->device.kind == DeviceKind::Host) return tensor;
        }
        return nullptr;
    };
    return timeAtRandom(count, threads,
                        [&](std::size_t index) { benchmark::DoNotOptimize(fetch(&nodes[index])->address); });
}

double viewCuckooTensors(std::size_t count, unsigned threads) {
    libcuckoo::cuckoohash_map<NodeKey, TensorView> tensors;
    std::vector<NodeKey> nodes(count);
    for (auto& node : nodes) tensors.insert(node = newNodeKey());
    return timeAtRandom(count, threads,
                        [&](std::size_t index) { benchmark::DoNotOptimize(tensors.find(nodes[index])); });
}

std::vector<std::string> kernelNames(std::size_t count) {
    std::vector<std::string> names(count);
    for (std::size_t index = 0; index < count; ++index)
        names[index] = "fused_matmul_bias_gelu_" + std::to_string(index);
    return names;
}

double referToKernels(std::size_t count, unsigned threads) {
    const auto names = kernelNames(count);
    const auto device = makeHostDevice();
    const Owner model("model");
    KernelStore store;
    std::vector<KernelLease> loaded;
    loaded.reserve(count);
    for (const auto& name : names) loaded.push_back(*store.store(model, device, name, std::make_unique<Module>(), {}));
    return timeTurns(drawTurns(count), threads, [&](unsigned) {
        return [&, request = Owner("request")](const Turn& turn) {
            benchmark::DoNotOptimize(store.refer(request, {}, names[turn.slot]));
        };
    });
}

double referToOriginalKernels(std::size_t count, unsigned threads) {
    const auto names = kernelNames(count);
    std::mutex mutex;
    std::unordered_map<std::string, std::uint32_t> counts;
    for (const auto& name : names) counts[name] = 1;
    return timeAtRandom(count, threads, [&](std::size_t index) {
        for (const auto change : {1U, ~0U}) {
            const std::scoped_lock lock(mutex);
            benchmark::DoNotOptimize(counts.find(names[index])->second += change);
        }
    });
}

double referToCuckooKernels(std::size_t count, unsigned threads) {
    const auto names = kernelNames(count);
    libcuckoo::cuckoohash_map<std::string, std::uint32_t> counts;
    for (const auto& name : names) counts.insert(name, 1);
    return timeAtRandom(count, threads, [&](std::size_t index) {
        for (const auto change : {1U, ~0U})
            counts.update_fn(names[index], [&](std::uint32_t& references) { references += change; });
    });
}

} // namespace

void addStoreComparisons() {
    using Timer = double (*)(std::size_t, unsigned);
    const auto add = [](const std::string& work, std::size_t count, std::array<Timer, 3> timers,
                        const char* difference) {
        for (const unsigned threads : {1, 2}) {
            const auto side = [&](Timer timer) { return figureOf([=] { return timer(count, threads); }); };
            compare({.work = work + formatCount(count) + onThreads(threads),
                     .subject = side(timers[0]),
                     .peers = {{"original", side(timers[1])}, {"libcuckoo", side(timers[2])}},
                     .goal = Comparison::Goal::Faster,
                     .limit = 2,
                     .difference = difference});
        }
    };
    for (const std::size_t count : {1000, 100'000})
        add("Store: view a tensor, of ", count, {viewTensors, fetchOriginalTensors, viewCuckooTensors},
            "The original returns a shared pointer, and libcuckoo's map has one device.");
    for (const std::size_t count : {1000, 30'000})
        add("Store: refer to a kernel and release it, of ", count,
            {referToKernels, referToOriginalKernels, referToCuckooKernels},
            "The peers change one number. Tenure counts by owner and call site, and reports two events.");
}

} // namespace tenure::bench
