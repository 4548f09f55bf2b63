#pragma once

#include <tenure/analysis/scene.h>

namespace tenure {

/// A device's reserved memory, laid end to end in address order and wrapped into rows.
struct OccupancyQuery {
    std::size_t rows = 7;
    std::size_t pixelsPerRow = 700;
    double zoom = 1;  ///< One shows all of it.
    double start = 0; ///< The share of the memory that lies before the first row.

    bool operator==(const OccupancyQuery&) const = default;
};

/// Positions are in rows from the top left: 2.5 is the middle of the third row.
struct Occupancy {
    struct Span {
        double from = 0;
        double to = 0;
    };
    /// One block, or with no id, blocks too narrow to draw apart, in the colour of most of their bytes.
    struct Piece {
        Span span;
        Id id = 0;
        std::size_t category = 0;
        double fill = 1; ///< The share of it that is in use.
        std::uint64_t count = 0;
        std::uint64_t bytes = 0;
        std::string name;
    };

    OccupancyQuery query;
    std::uint64_t totalBytes = 0;
    std::uint64_t rowBytes = 0;
    std::uint64_t firstByte = 0;
    bool packed = false; ///< Some allocator does not say what it reserves, so its blocks are drawn with no gaps.
    std::vector<Span> segments;
    std::vector<Piece> pieces;
    Span largestFree;
    std::optional<std::uint64_t> largestFreeBytes;
};

/// The state's layouts must be fresh. With no rows, it finds only the largest free block.
[[nodiscard]] Occupancy mapOccupancy(const Scene& scene, const OccupancyQuery& query);

} // namespace tenure
