#pragma once

#include "support/trace_builder.h"

#include <random>

namespace tenure::bench {

/// An hour of a program that keeps a number of tensors live, of mixed sizes, owners and categories, beside some
/// kernels, a graph and a cache.
class Workload {
public:
    /// With `stores`, every tensor is in a tensor store, and the graph uses some.
    Workload(std::size_t tensors, std::uint64_t events, bool stores = false);

    /// Replaces some tensors at random.
    void churn(std::uint64_t tensors, Time time);
    [[nodiscard]] Id firstTensor() const { return m_slots.front().id; }
    [[nodiscard]] Trace& trace() { return m_builder.trace; }

private:
    struct Slot {
        std::uint64_t address = 0;
        std::uint64_t bytes = 0;
        Id id = 0;
        Id hold = 0;
    };

    void refill(Slot& slot);
    void addGraph();

    test::TraceBuilder m_builder{std::uint64_t{80} << 30};
    std::mt19937_64 m_random;
    std::vector<Slot> m_slots;
    bool m_stores;
    std::array<Id, 8> m_owners{};
    std::array<Ref, 200> m_names{};
    Id m_cache = 0;
    std::uint64_t m_lookups = 0;
};

} // namespace tenure::bench
