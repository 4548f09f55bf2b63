#include "best_fit_pool.h"
#include "comparison.h"

#include <tenure/analysis/format.h>
#include <tenure/device/host/host_device.h>
#include <tenure/pool/pool.h>

#include <cmath>
#include <random>

namespace tenure::bench {
namespace {

struct Turn {
    std::uint32_t slot;
    std::uint32_t bytes;
};

/// Each turn frees a block at random and allocates one of a size drawn evenly on a logarithmic scale.
std::vector<Turn> drawTurns(std::uint32_t live, double largestBytes) {
    std::mt19937 random(live);
    std::uniform_real_distribution<double> exponent(std::log(512.0), std::log(largestBytes));
    std::vector<Turn> turns(std::bit_ceil(std::max(4 * live, 1U << 16)));
    for (auto& turn : turns) turn = {static_cast<std::uint32_t>(random() % live), static_cast<std::uint32_t>(std::exp(exponent(random)))};
    return turns;
}

/// The pool on a stream, for an owner, with a label: as the stores use it.
class OurSide {
public:
    using Held = Block;
    void replace(Block& block, std::uint64_t bytes) {
        block.reset();
        block = std::move(*m_pool.allocate(m_owner, bytes, m_label, m_stream));
    }

private:
    Pool m_pool{makeHostDevice({.capacityBytes = std::uint64_t{128} << 30})};
    std::shared_ptr<Stream> m_stream = *m_pool.device()->createStream();
    Owner m_owner{"bench"};
    BlockLabel m_label{"activation", Category::Activations};
};

class BestFitSide {
public:
    using Held = std::uint64_t;
    void replace(std::uint64_t& address, std::uint64_t bytes) {
        if (address != 0) m_pool.free(address);
        address = m_pool.allocate(bytes);
    }

private:
    BestFitPool m_pool;
};

template <typename Side> Body churn(std::uint32_t live, double largestBytes) {
    return [=](benchmark::State& state) {
        const auto turns = drawTurns(live, largestBytes);
        Side side;
        std::vector<typename Side::Held> held(live);
        for (const auto& turn : turns) side.replace(held[turn.slot], turn.bytes);
        std::size_t next = 0;
        for ([[maybe_unused]] auto iteration : state) {
            const auto& turn = turns[next++ & (turns.size() - 1)];
            side.replace(held[turn.slot], turn.bytes);
        }
    };
}

} // namespace

void addPoolComparisons() {
    for (const auto& [live, largestBytes] : {std::pair(1000U, 0x1p24), std::pair(10'000U, 0x1p22), std::pair(100'000U, 0x1p19)}) {
        compare({"Pool: free and allocate, " + formatCount(live) + " live", "PyTorch-style best fit", Comparison::Goal::Faster, 4,
                 churn<OurSide>(live, largestBytes), churn<BestFitSide>(live, largestBytes)});
    }
}

} // namespace tenure::bench
