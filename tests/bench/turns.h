// Timing short calls on one or more threads. It needs no library, so the peers' programs use it too.
#pragma once

#include <algorithm>
#include <atomic>
#include <barrier>
#include <bit>
#include <cmath>
#include <ctime>
#include <random>
#include <span>
#include <thread>
#include <vector>

namespace tenure::bench {

/// Frees what is in the slot, and then, unless `bytes` is zero, fills it.
struct Turn {
    std::uint64_t slot;
    std::uint64_t bytes;
};

/// At random, with sizes drawn evenly on a logarithmic scale.
[[nodiscard]] inline std::vector<Turn> drawTurns(std::size_t places, double largestBytes = 1024, unsigned seed = 1) {
    std::mt19937 random(seed);
    std::uniform_real_distribution<double> exponent(std::log(512.0), std::log(largestBytes));
    std::vector<Turn> turns(std::max<std::size_t>(4 * places, 1 << 17));
    for (auto& turn : turns) turn = {random() % places, static_cast<std::uint64_t>(std::exp(exponent(random)))};
    return turns;
}

/// The nanoseconds of one turn that allocates, as a thread sees it. Each thread makes its own worker, which goes
/// through the turns once to warm up, and then again for a few hundred thousand, from a place of its own.
template <typename MakeWorker>
[[nodiscard]] double timeTurns(std::span<const Turn> turns, unsigned threads, MakeWorker makeWorker,
                               clockid_t clock = CLOCK_MONOTONIC) {
    const auto now = [clock] {
        timespec time{};
        clock_gettime(clock, &time);
        return (time.tv_sec * 1'000'000'000) + time.tv_nsec;
    };
    const auto rounds = 1 + (300'000 / turns.size());
    std::barrier together(threads);
    std::atomic<std::int64_t> total = 0;
    std::vector<std::jthread> crew(threads);
    for (unsigned index = 0; index < threads; ++index) {
        crew[index] = std::jthread([&, index] {
            auto worker = makeWorker(index);
            std::vector<Turn> own(turns.size());
            std::ranges::rotate_copy(turns, turns.begin() + (std::ssize(turns) * index / threads), own.begin());
            for (const auto& turn : own) worker(turn);
            together.arrive_and_wait();
            const auto began = now();
            for (std::size_t round = 0; round < rounds; ++round) {
                for (const auto& turn : own) worker(turn);
            }
            total += now() - began;
            together.arrive_and_wait();
        });
    }
    crew.clear();
    return static_cast<double>(total) /
           static_cast<double>(threads * rounds * std::ranges::count_if(turns, &Turn::bytes));
}

/// A worker for an allocator that goes by addresses.
template <typename Allocate, typename Free> class AddressWorker {
public:
    AddressWorker(std::size_t places, Allocate allocate, Free free)
        : m_held(places), m_allocate(allocate), m_free(free) {}
    AddressWorker(const AddressWorker&) = delete;
    AddressWorker& operator=(const AddressWorker&) = delete;
    ~AddressWorker() {
        for (std::uint64_t slot = 0; slot < m_held.size(); ++slot) (*this)({slot, 0});
    }

    void operator()(const Turn& turn) {
        auto& address = m_held[turn.slot];
        if (address != 0) m_free(address);
        address = turn.bytes != 0 ? m_allocate(turn.bytes) : 0;
    }

private:
    std::vector<std::uint64_t> m_held;
    Allocate m_allocate;
    Free m_free;
};

[[nodiscard]] inline std::size_t slotsOf(std::span<const Turn> turns) {
    return std::ranges::max(turns, {}, &Turn::slot).slot + 1;
}

} // namespace tenure::bench
