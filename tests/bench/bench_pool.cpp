#include "best_fit_pool.h"
#include "comparison.h"
#include "demo/server.h"

#include <tenure/analysis/format.h>
#include <tenure/feed/folder.h>
#include <tenure/feed/reader.h>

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
    for (auto& turn : turns)
        turn = {static_cast<std::uint32_t>(random() % live), static_cast<std::uint32_t>(std::exp(exponent(random)))};
    return turns;
}

/// One cycle of the demo's own allocations and frees, read from its feed. A turn of zero bytes is a free.
const std::vector<Turn>& demoTurns() {
    static const auto kTurns = [] {
        std::vector<Turn> turns;
        const auto engine = *demo::Engine::create(makeHostDevice({.index = 9}), 2, 500);
        auto reader = *feed::Reader::open(feed::feedsOpenIn(getpid()).at(0));
        HashMap<Id, std::uint32_t> places;
        std::vector<std::uint32_t> spare;
        demo::Server server(*engine, {.threads = 1, .stepTime = {}});
        Batch batch;
        std::ignore = reader.poll(batch); // What came before is not the demo's.
        for (int step = 0; step <= 40 && (step < 40 ? server.step() : server.shutDown()) && reader.poll(batch);
             ++step) {
            for (const auto& [time, op, row] : batch.events) {
                if (row.kind != Kind::Block) continue;
                if (spare.empty()) spare.push_back(static_cast<std::uint32_t>(places.size()));
                const auto place = places.try_emplace(row.id, spare.back()).first->second;
                turns.push_back({place, static_cast<std::uint32_t>(row.amount)});
                op == Op::Put ? spare.pop_back() : spare.push_back(place);
                if (op == Op::Drop) places.erase(row.id);
            }
        }
        return turns;
    }();
    return kTurns;
}

/// The pool on a stream, for an owner, with a label: as the stores use it.
class OurSide {
public:
    using Held = Block;
    static void free(Block& block) { block.reset(); }
    void allocate(Block& block, std::uint64_t bytes) {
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
    void free(std::uint64_t& address) {
        if (address != 0) m_pool.free(std::exchange(address, 0));
    }
    void allocate(std::uint64_t& address, std::uint64_t bytes) { address = m_pool.allocate(bytes); }

private:
    BestFitPool m_pool;
};

template <typename Side> Body churn(std::uint32_t live, double largestBytes) {
    return [=](benchmark::State& state) {
        const auto turns = drawTurns(live, largestBytes);
        Side side;
        std::vector<typename Side::Held> held(live);
        const auto take = [&](const Turn& turn) {
            side.free(held[turn.slot]);
            side.allocate(held[turn.slot], turn.bytes);
        };
        std::ranges::for_each(turns, take);
        std::size_t next = 0;
        for ([[maybe_unused]] auto iteration : state) take(turns[next++ & (turns.size() - 1)]);
    };
}

template <typename Side> void replayDemo(benchmark::State& state) {
    const auto& turns = demoTurns();
    Side side;
    std::vector<typename Side::Held> held(turns.size());
    while (state.KeepRunningBatch(std::ssize(turns) / 2)) {
        for (const auto& turn : turns)
            turn.bytes == 0 ? side.free(held[turn.slot]) : side.allocate(held[turn.slot], turn.bytes);
    }
}

} // namespace

void addPoolComparisons() {
    compare({"Pool: free and allocate, the demo's trace", "PyTorch-style best fit", Comparison::Goal::Faster, 4,
             replayDemo<OurSide>, replayDemo<BestFitSide>});
    for (const auto& [live, largestBytes] :
         {std::pair(1000U, 0x1p24), std::pair(10'000U, 0x1p22), std::pair(100'000U, 0x1p19)}) {
        compare({"Pool: free and allocate, " + formatCount(live) + " live, at random", "PyTorch-style best fit",
                 Comparison::Goal::Faster, 4, churn<OurSide>(live, largestBytes),
                 churn<BestFitSide>(live, largestBytes)});
    }
}

} // namespace tenure::bench
