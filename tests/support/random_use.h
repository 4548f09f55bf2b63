#pragma once

#include "support/devices.h"

#include <tenure/trace/trace.h>

#include <random>

namespace tenure::test {

/// All five stores, on two devices, used at random by any number of threads.
class RandomUse {
public:
    /// What one thread holds.
    struct User {
        explicit User(std::uint64_t seed) : random(seed) {}

        std::mt19937_64 random;
        std::vector<std::unique_ptr<Owner>> owners;
        std::vector<Tensor> tensors;
        std::vector<KernelLease> kernels;
        std::vector<Environ> environs;
        std::vector<Handle> handles;
    };

    RandomUse();

    void act(User& user);
    /// Enough allocations to lap any reader that is not reading.
    void flood();
    /// With no thread at work: empty if the trace shows exactly what the stores say, and otherwise the first
    /// difference.
    [[nodiscard]] std::string difference(const Trace& trace, std::span<const User> users);

private:
    void actOnTensors(User& user, const OwnerRef& owner);
    void actOnGraphs(User& user, const OwnerRef& owner);

    std::array<Bench, 2> m_benches{Bench(20), Bench(21)};
    std::vector<NodeKey> m_nodes;
    TensorStore m_tensors;
    KernelStore m_kernels;
    EnvironStore m_environs;
    ResourceManager m_resources{{.entries = 20}};
    GraphRegistry m_graphs;
};

} // namespace tenure::test
