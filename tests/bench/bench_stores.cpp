// "Original" is a baseline written to the design of the class that a store is modelled on. It reports to nobody.

#include "comparison.h"

#include <tenure/analysis/format.h>
#include <tenure/feed/tenure.h>
#include <tenure/stores/stores.h>

#include <random>
#include <shared_mutex>
#include <unordered_map>

namespace tenure::bench {
namespace {

/// Calls `use` with indices below `count`, in a fixed random order.
template <typename Use> void atRandom(benchmark::State& state, std::size_t count, Use use) {
    std::mt19937 random(1);
    std::vector<std::uint32_t> order(1 << 16);
    for (auto& index : order) index = static_cast<std::uint32_t>(random() % count);
    std::size_t next = 0;
    for ([[maybe_unused]] auto iteration : state) use(order[next++ % order.size()]);
}

Body viewTensors(std::size_t count) {
    return [count](benchmark::State& state) {
        Pool pool(makeHostDevice());
        TensorStore store;
        std::vector<NodeKey> nodes(count);
        for (auto& node : nodes)
            std::ignore = store.insert(node = newNodeKey(), *Tensor::create(pool, {}, "weight", {DataType::F32, {8}}));
        atRandom(state, count, [&](std::size_t index) { benchmark::DoNotOptimize(store.view(nodes[index], {})); });
    };
}

Body fetchOriginalTensors(std::size_t count) {
    return [count](benchmark::State& state) {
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
        atRandom(state, count, [&](std::size_t index) { benchmark::DoNotOptimize(fetch(&nodes[index])->address); });
    };
}

std::vector<std::string> kernelNames() {
    std::vector<std::string> names(1000);
    for (std::size_t index = 0; index < names.size(); ++index)
        names[index] = "fused_matmul_bias_gelu_" + std::to_string(index);
    return names;
}

void referToKernels(benchmark::State& state) {
    const auto names = kernelNames();
    const auto device = makeHostDevice();
    const Owner owner("model");
    KernelStore store;
    std::vector<KernelLease> loaded;
    loaded.reserve(names.size());
    for (const auto& name : names) loaded.push_back(*store.store(owner, device, name, std::make_unique<Module>(), {}));
    atRandom(state, names.size(),
             [&](std::size_t index) { benchmark::DoNotOptimize(store.refer(owner, {}, names[index])); });
}

void referToOriginalKernels(benchmark::State& state) {
    const auto names = kernelNames();
    std::mutex mutex;
    std::unordered_map<std::string, std::uint32_t> counts;
    for (const auto& name : names) counts[name] = 1;
    atRandom(state, names.size(), [&](std::size_t index) {
        for (const auto change : {1U, ~0U}) {
            const std::scoped_lock lock(mutex);
            benchmark::DoNotOptimize(counts.find(names[index])->second += change);
        }
    });
}

Body churnHeap(bool reported) {
    return [reported](benchmark::State& state) {
        auto* heap = reported ? tenure_allocator_open("malloc", TENURE_HOST, 1, 0) : nullptr;
        std::vector<std::vector<char>> buffers(1000);
        atRandom(state, buffers.size(), [&](std::size_t index) {
            tenure_freed(heap, buffers[index].data());
            buffers[index] = {};
            buffers[index].shrink_to_fit();
            buffers[index].reserve(64 + index);
            tenure_allocated(heap, buffers[index].data(), 64 + index, nullptr, "buffer", TENURE_ACTIVATIONS);
        });
        tenure_allocator_close(heap);
    };
}

} // namespace

void addStoreComparisons() {
    using enum Comparison::Goal;
    for (const std::size_t count : {1000, 100'000}) {
        compare({"Tensor store: view by key, " + formatCount(count) + " tensors", "original", Faster, 2,
                 viewTensors(count), fetchOriginalTensors(count)});
    }
    compare({"Kernel store: refer and release by name", "original", Faster, 2, referToKernels, referToOriginalKernels});
    compare(
        {"C API: free and malloc, reported", "unreported", Within, std::nullopt, churnHeap(true), churnHeap(false)});
}

} // namespace tenure::bench
