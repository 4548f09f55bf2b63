#include "support/random_use.h"

#include "support/watching.h"

#define DIFFER_UNLESS(condition)                                                                                       \
    if (const bool same = (condition); !same) return #condition

namespace tenure::test {
namespace {

constexpr std::array kKernelNames{"add", "softmax", "transpose"};

/// Keeps a list short by now and then removing one at random.
template <typename T> void thin(std::vector<T>& list, std::mt19937_64& random, std::size_t about) {
    if (list.size() > random() % (2 * about))
        list.erase(list.begin() + static_cast<std::ptrdiff_t>(random() % list.size()));
}

} // namespace

RandomUse::RandomUse() : m_nodes(30) {
    std::ranges::generate(m_nodes, newNodeKey);
}

void RandomUse::actOnTensors(User& user, const OwnerRef& owner) {
    auto& random = user.random;
    auto& bench = m_benches.at(random() % 2);
    const auto node = m_nodes[random() % m_nodes.size()];
    const auto make = [&] {
        return bench.tensor(owner, static_cast<std::int64_t>(1 + (random() % 50'000)), std::to_string(random() % 9));
    };
    switch (random() % 7) {
    case 0: need(m_tensors.insert(node, make())); break;
    case 1: m_tensors.remove(node); break;
    case 2:
        for (auto& lease : m_tensors.fetchAll(owner, node)) user.tensors.push_back(std::move(lease));
        break;
    case 3:
        if (user.environs.size() < 2) user.environs.push_back(need(m_environs.create(owner, "scope")));
        need(m_environs.set(user.environs[random() % user.environs.size()].handle(),
                            static_cast<std::int64_t>(random() % 5), make()));
        thin(user.environs, random, 20);
        break;
    case 4:
        user.handles.push_back(need(m_resources.handles().store(owner, "answer", std::make_shared<Tensor>(make()))));
        if (user.handles.size() <= 8) break;
        need(m_resources.handles().release(user.handles.front()));
        user.handles.erase(user.handles.begin());
        break;
    default: user.tensors.push_back(make());
    }
    thin(user.tensors, random, 20);
    if (random() % 300 == 0) need(bench.pool.trim());
}

void RandomUse::actOnGraphs(User& user, const OwnerRef& owner) {
    auto& random = user.random;
    const auto* name = kKernelNames.at(random() % kKernelNames.size());
    auto lease = need(m_kernels.acquire(owner, m_benches.at(random() % 2).device, name, binaryOf(name)));
    const auto graph = "graph" + std::to_string(random() % 3);
    if (random() % 4 == 0) {
        std::vector<GraphNode> nodes(2);
        nodes.back() = {"node", name, {0}, {m_nodes.front()}, std::move(lease), {}};
        need(m_graphs.add(owner, graph, std::move(nodes)));
    } else {
        user.kernels.push_back(random() % 2 == 0 ? need(lease.share(owner)) : std::move(lease));
    }
    if (random() % 8 == 0) m_graphs.remove(graph);
    thin(user.kernels, random, 3);
}

void RandomUse::act(User& user) {
    auto& random = user.random;
    if (user.owners.empty() || random() % 30 == 0)
        user.owners.push_back(std::make_unique<Owner>("owner" + std::to_string(random() % 10)));
    const auto owner = user.owners[random() % user.owners.size()]->ref();
    if (user.owners.size() > 3) user.owners.erase(user.owners.begin());
    const auto choice = random() % 8;
    if (choice == 0) return actOnGraphs(user, owner);
    if (choice > 2) return actOnTensors(user, owner);
    need(m_resources.operators().findOrBuild({"op", {}, {static_cast<std::int64_t>(random() % 40)}},
                                             [] { return OperatorPlan(); }));
}

void RandomUse::flood() {
    for (int turn = 0; turn < 140'000; ++turn) need(m_benches[0].pool.allocate({}, 64, {}));
}

std::string RandomUse::difference(const Trace& trace, std::span<const User> users) {
    const auto& state = trace.state;
    const auto shows = [&](const TensorView& view) {
        const auto* block = state.find(Kind::Block, view.id);
        return block != nullptr && block->key == view.address && block->amount == view.bytes;
    };
    std::uint64_t blocks = 0;
    std::uint64_t stored = 0;
    std::uint64_t kernelHolds = 0;
    for (const auto& bench : m_benches) {
        const auto key = bench.device->key();
        const auto& usage = state.usage(need(findDevice(trace, key.text())));
        const auto own = bench.pool.statistics();
        DIFFER_UNLESS(usage.live.bytes == own.liveBytes && usage.live.count == own.liveBlocks);
        DIFFER_UNLESS(usage.reservedBytes == own.reservedBytes);
        blocks += own.liveBlocks;
        for (const auto node : m_nodes) {
            const auto view = m_tensors.view(node, key);
            DIFFER_UNLESS(!view || shows(*view));
            stored += view ? 1 : 0;
        }
        for (const auto* name : kKernelNames) {
            const auto kernel = m_kernels.find(key, name).value_or(KernelInfo());
            DIFFER_UNLESS(state.references(kernel.id) == kernel.references);
            for (const auto& holder : kernel.holders) {
                std::uint64_t shown = 0;
                for (const auto& [id, hold] : state.holds(Role::KernelReference)) {
                    if (hold.target != kernel.id || hold.owner != holder.owner) continue;
                    shown += hold.amount;
                    ++kernelHolds;
                }
                DIFFER_UNLESS(shown == holder.references);
                const auto* owner = state.find(Kind::Owner, holder.owner);
                DIFFER_UNLESS(owner != nullptr && trace.texts[owner->label] == holder.name);
            }
        }
    }
    DIFFER_UNLESS(state.rows(Kind::Block).size() == blocks && state.holds(Role::Stored).size() == stored);
    DIFFER_UNLESS(state.rows(Kind::Kernel).size() == m_kernels.size() &&
                  state.holds(Role::KernelReference).size() == kernelHolds);
    DIFFER_UNLESS(state.holds(Role::Handle).size() == m_resources.handles().size());
    DIFFER_UNLESS(state.rows(Kind::Graph).size() == m_graphs.list().size() &&
                  state.rows(Kind::Node).size() == 2 * m_graphs.list().size());
    for (const auto& graph : m_graphs.list())
        DIFFER_UNLESS(rowNamed(trace, Kind::Graph, graph->name()).key == static_cast<std::uint64_t>(graph->id()));

    std::uint64_t environs = 0;
    std::uint64_t values = 0;
    std::ptrdiff_t openOwners = 0;
    for (const auto& user : users) {
        DIFFER_UNLESS(std::ranges::all_of(user.tensors, shows, &Tensor::view));
        for (const auto& scope : user.environs) values += need(m_environs.valueCount(scope.handle()));
        environs += user.environs.size();
        openOwners += std::ssize(user.owners);
    }
    DIFFER_UNLESS(state.rows(Kind::Environ).size() == environs && state.holds(Role::EnvironValue).size() == values);
    DIFFER_UNLESS(std::ranges::count_if(state.rows(Kind::Owner),
                                        [](const auto& row) { return !row.second.has(flag::kClosed); }) == openOwners);

    const auto cache = rowNamed(trace, Kind::Cache, "operators").id;
    const auto own = m_resources.operators().statistics();
    DIFFER_UNLESS(Scene(trace).hits(cache) == own.hits && state.metric(cache, Metric::Misses) == own.misses);
    DIFFER_UNLESS(state.metric(cache, Metric::Evictions) == own.evictions &&
                  state.metric(cache, Metric::Entries) == own.entries);
    return {};
}

} // namespace tenure::test
