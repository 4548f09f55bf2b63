// The rest of the library and the C API, among a usual number of objects and ten times as many.

#include "comparison.h"
#include "turns.h"

#include <tenure/feed/tenure.h>
#include <tenure/stores/stores.h>

namespace tenure::bench {
namespace {

template <typename Use> double timeCalls(std::size_t count, Use use) {
    return timeTurns(drawTurns(count), 1, [&](unsigned) { return [&](const Turn& turn) { use(turn.slot); }; });
}

std::vector<std::string> layerNames(std::size_t count) {
    std::vector<std::string> names(count);
    for (std::size_t index = 0; index < count; ++index)
        names[index] = "encoder.layers." + std::to_string(index) + ".attention";
    return names;
}

struct Tensors {
    Tensor make(std::size_t index) {
        return *Tensor::create(pool, owner, "hidden",
                               {DataType::F16, {8, static_cast<std::int64_t>(1 + (index % 64)), 16}});
    }

    Pool pool{makeHostDevice()};
    Owner owner{"model"};
};

double createTensors(std::size_t count) {
    Tensors tensors;
    std::vector<Tensor> held(count);
    return timeCalls(count, [&](std::size_t index) { held[index] = tensors.make(index); });
}

double fetchTensors(std::size_t count) {
    Tensors tensors;
    TensorStore store;
    std::vector<NodeKey> nodes(count);
    for (auto& node : nodes) store.insert(node = newNodeKey(), tensors.make(0)).value();
    return timeCalls(count, [&](std::size_t index) { store.fetch(tensors.owner, nodes[index], {}).value(); });
}

double setEnvironValues(std::size_t count) {
    Tensors tensors;
    EnvironStore store;
    const auto scope = *store.create(tensors.owner, "gradients");
    return timeCalls(count, [&](std::size_t index) {
        must(store.set(scope.handle(), static_cast<std::int64_t>(index), tensors.make(index)));
    });
}

double useHandles(std::size_t count) {
    const Owner owner("clients");
    HandleTable table;
    const auto answer = std::make_shared<int>();
    std::vector<Handle> handles(count);
    for (auto& handle : handles) handle = *table.store(owner, "answer", answer);
    return timeCalls(count, [&](std::size_t index) {
        table.get<int>(handles[index]).value();
        must(table.release(std::exchange(handles[index], *table.store(owner, "answer", answer))));
    });
}

template <std::size_t KeysToAPlace> double lookUpPlans(std::size_t count) {
    OperatorCache cache({.entries = count / KeysToAPlace});
    std::vector<OperatorKey> keys(count);
    for (std::int64_t length = 0; auto& key : keys)
        key = {"matmul", {{DataType::F16, {++length, 64}}, {DataType::F16, {64, 64}}}};
    return timeCalls(count,
                     [&](std::size_t index) { cache.findOrBuild(keys[index], [] { return OperatorPlan(); }).value(); });
}

double runGraphs(std::size_t count) {
    struct IdleRunner final : GraphRunner {
        [[nodiscard]] std::string name() const override { return "idle"; }
        Status run(Graph&, const std::any&) override { return {}; }
    };
    GraphRegistry graphs;
    must(graphs.setRunner(std::make_shared<IdleRunner>()));
    const auto names = layerNames(count);
    for (const auto& name : names) graphs.add({}, name, std::vector<GraphNode>(1)).value();
    return timeCalls(count, [&](std::size_t index) { must(graphs.run(names[index])); });
}

double reportBlocks(std::size_t count) {
    auto* heap = tenure_allocator_open("arena", TENURE_HOST, 1, 0);
    const std::vector<std::array<char, 64>> arena(count);
    for (const auto& block : arena) tenure_allocated(heap, &block, sizeof block, nullptr, "buffer", TENURE_ACTIVATIONS);
    const auto time = timeCalls(count, [&](std::size_t index) {
        tenure_freed(heap, &arena[index]);
        tenure_allocated(heap, &arena[index], 64, nullptr, "buffer", TENURE_ACTIVATIONS);
    });
    tenure_allocator_close(heap);
    return time;
}

double reportReferences(std::size_t count) {
    auto* kernels = tenure_kernels_open(TENURE_HOST, 1);
    const auto names = layerNames(count);
    for (const auto& name : names) tenure_referenced(kernels, name.c_str(), nullptr, 1);
    const auto time = timeCalls(count, [&](std::size_t index) {
        for (const int change : {1, -1}) tenure_referenced(kernels, names[index].c_str(), nullptr, change);
    });
    tenure_kernels_close(kernels);
    return time;
}

double reportLookups(std::size_t count) {
    auto* cache = tenure_cache_open("plans", count);
    const auto names = layerNames(count);
    const auto time = timeCalls(count, [&](std::size_t index) {
        tenure_cache_miss(cache, index, names[index].c_str());
        tenure_cache_hit(cache, index);
    });
    tenure_cache_close(cache);
    return time;
}

} // namespace

void addLibraryComparisons() {
    const auto add = [](const std::string& work, double (*timer)(std::size_t)) {
        compareSizes(
            work + ", of {}", 1000, [=](std::size_t count) { return figureOf([=] { return timer(count); }); }, 7);
    };
    add("Library: create and free a tensor", createTensors);
    add("Library: fetch a stored tensor, and let go", fetchTensors);
    add("Library: set a new tensor in an environ", setEnvironValues);
    add("Library: store, get and release a handle", useHandles);
    add("Library: find a plan, all cached", lookUpPlans<1>);
    add("Library: find a plan, a tenth cached", lookUpPlans<10>);
    add("Library: run a graph by name", runGraphs);
    add("C API: report a free and an allocation", reportBlocks);
    add("C API: report a reference and its release", reportReferences);
    add("C API: report a miss and a hit", reportLookups);
}

} // namespace tenure::bench
