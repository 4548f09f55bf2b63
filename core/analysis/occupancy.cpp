#include <tenure/analysis/occupancy.h>

#include <algorithm>
#include <cmath>

namespace tenure {
namespace {

constexpr double kCellPixels = 2;
constexpr double kOwnPiecePixels = 4;

/// Contiguous addresses of one pool; or, if `packed`, all its blocks.
struct Strip {
    const BlockTree* blocks;
    std::uint64_t start;
    std::uint64_t end;
    bool packed;
};

std::vector<Strip> stripsOf(const Scene& scene) {
    std::vector<Strip> strips;
    for (const auto* pool : oldestFirst(scene.state.rows(Kind::Pool))) {
        const auto* layout = lookUp(scene.state.layouts(), pool->id);
        if (layout == nullptr || layout->device != scene.device) continue;
        const auto first = strips.size();
        for (const auto& [key, bytes] : layout->segments) {
            const auto end = key.first + std::min(bytes, ~key.first);
            if (strips.size() > first && strips.back().end == key.first && pool->has(flag::kContiguous)) {
                strips.back().end = end;
            } else {
                strips.push_back({&layout->blocks, key.first, end, false});
            }
        }
        if (!pool->has(flag::kSegments)) strips.push_back({&layout->blocks, 0, layout->blocks.total().bytes, true});
    }
    return strips;
}

/// Returns its start and its size.
std::pair<std::uint64_t, std::uint64_t> largestGap(const Strip& strip) {
    std::pair<std::uint64_t, std::uint64_t> best;
    auto cursor = strip.start;
    const auto offer = [&](std::uint64_t start, std::uint64_t bytes) {
        if (bytes > best.second) best = {start, bytes};
    };
    const auto pass = [&](std::uint64_t start, std::uint64_t end) {
        if (start > cursor) offer(cursor, start - cursor);
        cursor = std::max(cursor, end);
    };
    strip.blocks->walk(
        [&](const BlockTree::Summary& part) {
            if (part.end <= strip.start || part.start >= strip.end) return false;
            if (part.start < strip.start || part.end > strip.end) return true;
            pass(part.start, part.end);
            offer(part.widestGapStart, part.widestGapBytes);
            return false;
        },
        [&](const BlockTree::Leaf& block) {
            if (block.start < strip.end) pass(block.start, block.start + block.bytes);
        });
    pass(strip.end, strip.end);
    return best;
}

/// The least of 1, 1.25, 1.5 and 1.75 times a power of two that is no less than `bytes`.
std::uint64_t roundRowBytes(double bytes) {
    const double step = std::exp2(std::floor(std::log2(std::max(bytes, 1024.0))) - 2);
    return static_cast<std::uint64_t>(std::min(std::ceil(std::max(bytes, 1024.0) / step) * step, 0x1p62));
}

/// Draws blocks into pieces. Its positions are bytes from the first row's start.
class PieceMaker {
public:
    PieceMaker(const Scene& scene, Occupancy& map)
        : m_scene(scene), m_map(map), m_rowBytes(static_cast<double>(map.rowBytes)),
          m_windowBytes(m_rowBytes * static_cast<double>(map.query.rows)),
          m_pixelBytes(m_rowBytes / static_cast<double>(std::max<std::size_t>(map.query.pixelsPerRow, 1))),
          m_cellBytes(kCellPixels * m_pixelBytes) {}

    [[nodiscard]] Occupancy::Span spanOf(double from, double bytes) const {
        return {std::clamp(from, 0.0, m_windowBytes) / m_rowBytes,
                std::clamp(from + bytes, 0.0, m_windowBytes) / m_rowBytes};
    }

    void draw(const Strip& strip, double origin) {
        const auto length = static_cast<double>(strip.end - strip.start);
        if (!isVisible(origin, length)) return;
        m_map.segments.push_back(spanOf(origin, length));
        double packedAt = origin;
        const auto positionOf = [&](std::uint64_t address) {
            return strip.packed ? packedAt
                                : origin + static_cast<double>(static_cast<std::int64_t>(address - strip.start));
        };
        strip.blocks->walk(
            [&](const BlockTree::Summary& part) {
                const auto from = positionOf(part.start);
                const auto width = static_cast<double>(strip.packed ? part.bytes : part.end - part.start);
                if (!strip.packed && (part.end <= strip.start || part.start >= strip.end)) return false;
                const bool inside = strip.packed || (part.start >= strip.start && part.end <= strip.end);
                if (isVisible(from, width) && (!inside || width >= kOwnPiecePixels * m_pixelBytes)) return true;
                const auto most = std::ranges::max_element(part.bytesByCategory) - part.bytesByCategory.begin();
                if (isVisible(from, width)) blend(from, width, static_cast<std::size_t>(most), part.count, part.bytes);
                packedAt += width;
                return false;
            },
            [&](const BlockTree::Leaf& block) {
                if (!strip.packed && (block.start < strip.start || block.start >= strip.end)) return;
                const auto from = positionOf(block.start);
                const auto width = static_cast<double>(block.bytes);
                packedAt += width;
                if (!isVisible(from, width)) return;
                if (width < kOwnPiecePixels * m_pixelBytes) return blend(from, width, block.category, 1, block.bytes);
                closeCell();
                const auto& row = *m_scene.state.find(Kind::Block, block.id);
                m_map.pieces.push_back(
                    {spanOf(from, width), block.id, block.category, 1, 1, row.amount, m_scene.text(row.label)});
            });
        closeCell();
    }

private:
    [[nodiscard]] bool isVisible(double from, double width) const { return from < m_windowBytes && from + width > 0; }

    /// Narrow blocks gather in a cell until it is wide enough to see.
    void blend(double from, double width, std::size_t category, std::uint64_t count, std::uint64_t bytes) {
        if (from - m_cell.from >= m_cellBytes) closeCell();
        if (m_cell.count == 0) m_cell.from = from;
        m_cell.to = from + width;
        m_cell.count += count;
        m_cell.bytes[category] += bytes;
    }

    void closeCell() {
        if (m_cell.count == 0) return;
        const auto cell = std::exchange(m_cell, {});
        const auto category = static_cast<std::size_t>(std::ranges::max_element(cell.bytes) - cell.bytes.begin());
        std::uint64_t bytes = 0;
        for (const auto part : cell.bytes) bytes += part;
        const auto span = spanOf(cell.from, cell.to - cell.from);
        const auto fill = std::min(1.0, static_cast<double>(bytes) / std::max(cell.to - cell.from, 1.0));
        auto* last = m_map.pieces.empty() ? nullptr : &m_map.pieces.back();
        if (last != nullptr && last->id == 0 && last->category == category && std::abs(last->fill - fill) < 0.2 &&
            (span.from - last->span.to) * m_rowBytes < m_pixelBytes) {
            last->span.to = span.to;
            last->count += cell.count;
            last->bytes += bytes;
        } else {
            m_map.pieces.push_back({span, 0, category, fill, cell.count, bytes, {}});
        }
    }

    struct Cell {
        double from = 0;
        double to = 0;
        std::uint64_t count = 0;
        std::array<std::uint64_t, kCategories> bytes{};
    };

    const Scene& m_scene;
    Occupancy& m_map;
    double m_rowBytes;
    double m_windowBytes;
    double m_pixelBytes;
    double m_cellBytes;
    Cell m_cell;
};

} // namespace

Occupancy mapOccupancy(const Scene& scene, const OccupancyQuery& query) {
    Occupancy map{.query = query};
    const auto strips = stripsOf(scene);
    for (const auto& strip : strips) map.totalBytes += strip.end - strip.start;
    const auto total = static_cast<double>(map.totalBytes);
    const auto rows = static_cast<double>(std::max<std::size_t>(query.rows, 1));
    map.rowBytes = roundRowBytes(total / rows / std::max(query.zoom, 1.0));
    const auto rowBytes = static_cast<double>(map.rowBytes);
    const auto lastFirstRow = std::max(std::ceil(total / rowBytes) - rows, 0.0);
    map.firstByte =
        static_cast<std::uint64_t>(std::clamp(std::round(query.start * total / rowBytes), 0.0, lastFirstRow)) *
        map.rowBytes;

    PieceMaker maker(scene, map);
    auto origin = -static_cast<double>(map.firstByte);
    for (const auto& strip : strips) {
        map.packed |= strip.packed;
        if (!strip.packed) {
            if (const auto [start, bytes] = largestGap(strip); !map.largestFreeBytes || bytes > *map.largestFreeBytes) {
                map.largestFreeBytes = bytes;
                map.largestFree =
                    maker.spanOf(origin + static_cast<double>(start - strip.start), static_cast<double>(bytes));
            }
        }
        if (query.rows > 0) maker.draw(strip, origin);
        origin += static_cast<double>(strip.end - strip.start);
    }
    return map;
}

} // namespace tenure
