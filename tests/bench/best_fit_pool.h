#pragma once

// A baseline that follows the design of PyTorch's caching allocator: its size classes, best fit in ordered sets, a node
// for each block, running statistics, and a separately locked map from address to block. It reports to nobody.

#include <boost/unordered/unordered_flat_map.hpp>
#include <boost/unordered/unordered_flat_set.hpp>

#include <array>
#include <cstdint>
#include <mutex>
#include <set>

namespace tenure::bench {

class BestFitPool {
public:
    BestFitPool() = default;
    BestFitPool(const BestFitPool&) = delete;
    BestFitPool& operator=(const BestFitPool&) = delete;
    ~BestFitPool() {
        for (auto* piece : m_active) delete piece;
        for (const auto& pieces : m_free) {
            for (auto* piece : pieces) delete piece;
        }
    }

    std::uint64_t allocate(std::uint64_t requested) {
        auto* piece = take(requested);
        const std::scoped_lock lock(m_addressMutex);
        m_byAddress.emplace(piece->address, piece);
        return piece->address;
    }

    void free(std::uint64_t address) {
        std::unique_lock lock(m_addressMutex);
        const auto found = m_byAddress.find(address);
        auto* piece = found->second;
        m_byAddress.erase(found);
        lock.unlock();
        give(piece);
    }

private:
    static constexpr std::uint64_t kMiB = 1 << 20;

    struct Piece {
        std::uint64_t stream = 0;
        std::uint64_t bytes = 0;
        std::uint64_t address = 0;
        std::uint64_t requested = 0; ///< Zero while free.
        bool small = false;
        Piece* below = nullptr;
        Piece* above = nullptr;
    };
    struct BySize {
        bool operator()(const Piece* left, const Piece* right) const {
            return std::tie(left->stream, left->bytes, left->address) <
                   std::tie(right->stream, right->bytes, right->address);
        }
    };
    struct Statistic {
        std::int64_t current = 0;
        std::int64_t peak = 0;
    };

    /// Blocks, their bytes and their requested bytes; over all, and for the size class.
    void count(const Piece& piece, std::int64_t sign) {
        for (auto* statistics : {m_statistics.data(), &m_statistics[piece.small ? 1 : 2]}) {
            const std::array amounts{std::uint64_t{1}, piece.bytes, piece.requested};
            for (std::size_t index = 0; index < amounts.size(); ++index) {
                auto& statistic = (*statistics)[index];
                statistic.peak =
                    std::max(statistic.peak, statistic.current += sign * static_cast<std::int64_t>(amounts[index]));
            }
        }
    }

    Piece* take(std::uint64_t requested) {
        const std::scoped_lock lock(m_mutex);
        const auto bytes = (requested + 511) / 512 * 512;
        const bool small = bytes <= kMiB;
        auto& pieces = m_free[small ? 0 : 1];
        Piece key{.bytes = bytes};
        Piece* piece = nullptr;
        if (const auto best = pieces.lower_bound(&key); best != pieces.end()) {
            piece = *best;
            pieces.erase(best);
        } else {
            auto segment = bytes < 10 * kMiB ? 20 * kMiB : (bytes + (2 * kMiB) - 1) / (2 * kMiB) * (2 * kMiB);
            if (small) segment = 2 * kMiB;
            piece = new Piece{.bytes = segment, .address = m_nextAddress, .small = small};
            m_nextAddress += segment;
        }
        if (piece->bytes - bytes >= (small ? 512 : kMiB + 1)) {
            auto* rest = new Piece{0, piece->bytes - bytes, piece->address + bytes, 0, small, piece, piece->above};
            if (rest->above != nullptr) rest->above->below = rest;
            piece->above = rest;
            piece->bytes = bytes;
            pieces.insert(rest);
        }
        piece->requested = requested;
        m_active.insert(piece);
        count(*piece, 1);
        return piece;
    }

    void give(Piece* piece) {
        const std::scoped_lock lock(m_mutex);
        count(*piece, -1);
        m_active.erase(piece);
        piece->requested = 0;
        auto& pieces = m_free[piece->small ? 0 : 1];
        for (auto* neighbour : {piece->below, piece->above}) {
            if (neighbour == nullptr || neighbour->requested != 0) continue;
            pieces.erase(neighbour);
            piece->bytes += neighbour->bytes;
            piece->address = std::min(piece->address, neighbour->address);
            if (neighbour == piece->below) piece->below = neighbour->below;
            if (neighbour == piece->above) piece->above = neighbour->above;
            delete neighbour;
        }
        if (piece->below != nullptr) piece->below->above = piece;
        if (piece->above != nullptr) piece->above->below = piece;
        pieces.insert(piece);
    }

    std::recursive_mutex m_mutex;
    std::array<std::set<Piece*, BySize>, 2> m_free;
    boost::unordered_flat_set<Piece*> m_active;
    std::array<std::array<Statistic, 3>, 3> m_statistics{};
    std::uint64_t m_nextAddress = kMiB;
    std::mutex m_addressMutex;
    boost::unordered_flat_map<std::uint64_t, Piece*> m_byAddress;
};

} // namespace tenure::bench
