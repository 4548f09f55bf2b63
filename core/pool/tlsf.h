#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <utility>
#include <vector>

namespace tenure {

/// Two-level segregated fit over a growable run of units. It never touches the memory that it manages.
/// Each free span belongs to one of several lists, and merges only with neighbours of the same list.
class Tlsf {
public:
    using Index = std::uint32_t;
    using List = std::uint32_t;
    static constexpr Index kNone = 0;

    struct Span {
        std::uint32_t offset = 0;
        std::uint32_t units = 0;
    };

    void setListCount(List count) { m_lists.resize(count); }
    [[nodiscard]] bool isEmpty(List list) const { return m_lists[list].levels == 0; }
    [[nodiscard]] Span spanOf(Index index) const { return {m_nodes[index].offset, m_nodes[index].units}; }
    [[nodiscard]] std::uint32_t totalUnits() const { return m_nodes[m_last].offset + m_nodes[m_last].units; }
    /// The size of the free span at the end, if it is in `list`.
    [[nodiscard]] std::uint32_t tailUnits(List list) const {
        return m_nodes[m_last].list == list ? m_nodes[m_last].units : 0;
    }

    /// Looks at `patience` spans of the request's own bin before it splits a larger one. That keeps the footprint as
    /// small as best fit's.
    [[nodiscard]] Index take(List list, std::uint32_t units, std::uint32_t patience = 4) {
        auto& bins = m_lists[list];
        if (bins.levels == 0) return kNone;
        const auto bin = binOf(units);
        Index index = bins.heads[bin];
        while (index != kNone && m_nodes[index].units < units)
            index = --patience == 0 ? kNone : m_nodes[index].nextFree;
        if (index == kNone) index = firstAbove(bins, bin);
        if (index == kNone) return kNone;

        if (m_spare == kNone) [[unlikely]]
            addSpare();
        unlink(bins, index);
        auto& node = m_nodes[index];
        node.list = kInUse;
        if (node.units > units) {
            const Index rest = m_spare;
            m_spare = m_nodes[rest].nextFree;
            m_nodes[rest] = {
                .offset = node.offset + units, .units = node.units - units, .below = index, .above = node.above};
            setBelow(node.above, rest);
            node.above = rest;
            node.units = units;
            link(list, rest);
        }
        return index;
    }

    void give(Index index, List list) noexcept {
        auto& bins = m_lists[list];
        if (const Index above = m_nodes[index].above; m_nodes[above].list == list) {
            unlink(bins, above);
            absorbAbove(index);
        }
        if (const Index below = m_nodes[index].below; m_nodes[below].list == list) {
            unlink(bins, below);
            absorbAbove(below);
            index = below;
        }
        link(list, index);
    }

    /// Starts to fetch what `give` will need.
    void prefetchNeighbours(Index index) const noexcept {
        __builtin_prefetch(&m_nodes[m_nodes[index].above], 1);
        __builtin_prefetch(&m_nodes[m_nodes[index].below], 1);
    }

    /// Adds free units at the end.
    void grow(List list, std::uint32_t units);
    void moveAll(List from, List to) noexcept;
    [[nodiscard]] std::vector<Span> freeSpans(List list) const;

private:
    static constexpr List kInUse = ~List{0};
    static constexpr unsigned kBinBits = 5;
    static constexpr unsigned kBinsPerLevel = 1U << kBinBits;
    static constexpr unsigned kLevels = 32 - kBinBits + 1;

    struct alignas(32) Node {
        std::uint32_t offset = 0;
        std::uint32_t units = 0;
        Index below = kNone;
        Index above = kNone;
        Index previousFree = kNone;
        Index nextFree = kNone;
        List list = kInUse;
        std::uint32_t bin = 0;
    };
    struct Bins {
        std::uint32_t levels = 0;
        std::array<std::uint32_t, kLevels> used{};
        std::array<Index, std::size_t{kLevels} * kBinsPerLevel> heads{};
    };

    static std::uint32_t binOf(std::uint32_t units) {
        const auto shift = static_cast<std::uint32_t>(std::bit_width(units | kBinsPerLevel)) - 1 - kBinBits;
        return (shift << kBinBits) + (units >> shift);
    }

    static Index firstAbove(const Bins& bins, std::uint32_t bin) {
        auto level = bin >> kBinBits;
        auto used = bins.used[level] & (~1U << (bin % kBinsPerLevel));
        if (used == 0) {
            const auto levels = bins.levels & (~1U << level);
            if (levels == 0) return kNone;
            level = std::countr_zero(levels);
            used = bins.used[level];
        }
        return bins.heads[(level << kBinBits) + std::countr_zero(used)];
    }

    void link(List list, Index index) noexcept {
        auto& bins = m_lists[list];
        auto& node = m_nodes[index];
        const auto bin = binOf(node.units);
        node.list = list;
        node.bin = bin;
        node.previousFree = kNone;
        const Index next = node.nextFree = std::exchange(bins.heads[bin], index);
        bins.used[bin >> kBinBits] |= 1U << (bin % kBinsPerLevel);
        bins.levels |= 1U << (bin >> kBinBits);
        m_nodes[next].previousFree = index;
    }

    void unlink(Bins& bins, Index index) noexcept {
        const auto& node = m_nodes[index];
        const Index next = node.nextFree;
        const Index previous = node.previousFree;
        const auto bin = node.bin;
        const auto level = bin >> kBinBits;
        const auto used =
            bins.used[level] & ~(static_cast<std::uint32_t>((next | previous) == kNone) << (bin % kBinsPerLevel));
        bins.levels &= ~(static_cast<std::uint32_t>(used == 0) << level);
        bins.used[level] = used;
        *(previous == kNone ? &bins.heads[bin] : &m_nodes[previous].nextFree) = next;
        m_nodes[next].previousFree = previous;
    }

    void setBelow(Index index, Index below) noexcept { (index == kNone ? m_last : m_nodes[index].below) = below; }

    void absorbAbove(Index index) noexcept {
        auto& node = m_nodes[index];
        const Index above = node.above;
        node.units += m_nodes[above].units;
        node.above = m_nodes[above].above;
        setBelow(node.above, index);
        m_nodes[above].nextFree = m_spare;
        m_spare = above;
    }

    [[gnu::cold]] void addSpare();

    /// Node 0 stands for "none": it is never free, and its list links take stray writes, which spares branches.
    std::vector<Node> m_nodes{1};
    std::vector<Bins> m_lists;
    Index m_spare = kNone;
    Index m_last = kNone;
};

} // namespace tenure
