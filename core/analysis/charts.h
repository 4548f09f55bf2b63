#pragma once

#include <tenure/analysis/travel.h>

namespace tenure {

/// A colour by its meaning. The first kCategories are those of the categories.
enum class Ink : std::uint8_t { Reserved = kCategories, Accent, Hit, Miss, Eviction };

struct Layer {
    std::string name;
    Ink ink = Ink::Accent;
    std::vector<double> values; ///< One for each column; NaN where nothing is known.
    Value current;              ///< For the legend.
    bool isLine = false;        ///< Otherwise it is stacked on the layers before it.
};

/// Something that lasted: a block or an annotation.
struct Bar {
    TimeRange time;
    std::uint64_t bottom = 0;
    std::uint64_t height = 0;
    Ink ink = Ink::Accent;
    Id block = 0;
    std::string name;
    std::string facts;
};

/// Puts each bar, the longest first, in the lowest place that is free for all its time.
void stackBars(std::vector<Bar>& bars);

/// Some layers, or bars, on one scale.
struct Plot {
    std::string title;
    Unit unit = Unit::Count;
    Columns columns;
    std::vector<Layer> layers;
    bool asBars = false;
    std::optional<std::uint64_t> limit; ///< A device's capacity.
    std::vector<Bar> bars;
};

/// Plots on one time axis. The first is the main one, and the rest are lanes beneath it.
struct Chart {
    struct Pin {
        Time time = 0;
        std::string label;
        bool isAlarm = false;
    };

    TimeRange range;
    TimeRange known; ///< From the first moment watched to the present.
    std::vector<Plot> plots;
    std::vector<TimeRange> gaps;
    std::vector<Pin> pins;
    std::optional<Time> shown; ///< The moment of the pages, unless it is the latest.
    std::string_view counts;   ///< Where the axis is no time, what each kUntimedEvent of it is: "event" or "step".
};

/// A headline figure.
struct Tile {
    std::string label;
    std::string value;
    std::string context;
    std::vector<double> sparkline;
    Selection subject; ///< The kind says which page has more.
};

/// Makes plots and tiles for one stretch of time, drawn `pixels` wide. The cost follows the pixels, not the events.
class Plotter {
public:
    /// `detail`, if any, is a close-up of that range.
    Plotter(const Scene& scene, TimeRange range, std::size_t pixels, const Timeline* detail = nullptr)
        : m_scene(scene), m_range(range), m_pixels(pixels), m_detail(detail) {}

    /// A plot for which the source has nothing is without a title, and is left out.
    [[nodiscard]] Chart chart(std::vector<Plot> plots) const;
    [[nodiscard]] Plot memory() const;
    [[nodiscard]] Plot tensorCount() const;

    [[nodiscard]] Plot annotations() const;
    /// What the process holds in main memory besides its tensors.
    [[nodiscard]] Plot outsideTensors() const;
    [[nodiscard]] Plot referencesByHolder() const;
    [[nodiscard]] Plot references() const;
    [[nodiscard]] Plot lookups(Id cache) const;
    [[nodiscard]] Plot hitRate(Id cache) const;
    [[nodiscard]] Plot evictions(Id cache) const;

    /// In use, reserved and tensors; and where the source has them, kernels and the main cache.
    [[nodiscard]] std::vector<Tile> overviewTiles(std::optional<std::uint64_t> largestFreeBytes) const;
    [[nodiscard]] Tile cacheTile(const Row& cache) const;
    [[nodiscard]] Columns sparklineColumns() const { return sparklineColumns(Track::Memory, m_scene.device); }

    /// Headline hit rates look this far back.
    static constexpr Time kHitRateWindow = 5 * kSecond;

private:
    [[nodiscard]] const Series& seriesOf(Track track, Id subject = 0) const;
    /// Each is at least `pixels` wide. They are anchored to time, so a scrolling chart does not shimmer.
    [[nodiscard]] Columns columnsFor(const Series& series, double pixels, Time atLeast = 0) const;
    [[nodiscard]] Columns sparklineColumns(Track track, Id subject) const;
    /// One value of a series, as at each column's peak.
    [[nodiscard]] std::vector<double> levels(const std::vector<Series::Sample>& samples, const Columns& columns,
                                             std::size_t value) const;
    [[nodiscard]] std::vector<double> levels(Track track, Id subject, const Columns& columns,
                                             std::size_t value = 0) const;
    /// How much a running total grew in each column.
    [[nodiscard]] std::vector<double> increases(Track track, Id cache, const Columns& columns) const;
    [[nodiscard]] std::vector<double> hitRates(Id cache, const Columns& columns, Time window) const;
    [[nodiscard]] Plot rates(std::string title, Id cache) const;

    const Scene& m_scene;
    TimeRange m_range;
    std::size_t m_pixels;
    const Timeline* m_detail;
};

} // namespace tenure
