#include <tenure/analysis/charts.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <format>

namespace tenure {
namespace {

constexpr double kNothing = std::numeric_limits<double>::quiet_NaN();
constexpr double kAreaPixels = 1;
constexpr double kBarPixels = 7;

/// From the bottom: what lives longest first, so that the layers above do not shake those below.
constexpr std::array kStackOrder{Category::Weights, Category::Optimizer, Category::KvCache,   Category::Other,
                                 Category::Results, Category::Inputs,    Category::Gradients, Category::Activations};

bool anyAboveZero(const std::vector<double>& values) {
    return std::ranges::any_of(values, [](double value) { return value > 0; });
}

double sumOf(const std::vector<double>& values) {
    double sum = 0;
    for (const double value : values) sum += std::isnan(value) ? 0 : value;
    return sum;
}

} // namespace

void stackBars(std::vector<Bar>& bars) {
    struct Placed {
        TimeRange time;
        std::uint64_t bottom;
        std::uint64_t top;
    };
    std::ranges::sort(bars, {}, [](const Bar& bar) { return std::tuple(-bar.time.span(), bar.time.from, bar.block); });
    std::vector<Placed> placed; // From the bottom.
    TimeRange whole = bars.empty() ? TimeRange() : bars.front().time;
    for (const auto& bar : bars) whole = {std::min(whole.from, bar.time.from), std::max(whole.to, bar.time.to)};
    std::uint64_t floor = 0; // Nothing fits beside the bars that last throughout.
    for (auto& bar : bars) {
        bar.bottom = floor;
        if (bar.time == whole) {
            floor += bar.height;
            continue;
        }
        for (const auto& other : placed) {
            if (other.bottom >= bar.bottom + bar.height) break;
            if (other.time.from < bar.time.to && bar.time.from < other.time.to)
                bar.bottom = std::max(bar.bottom, other.top);
        }
        placed.insert(std::ranges::upper_bound(placed, bar.bottom, {}, &Placed::bottom),
                      {bar.time, bar.bottom, bar.bottom + bar.height});
    }
}

/// A close-up has the levels. Running totals are only sampled, so they gain nothing from one.
const Series& Plotter::seriesOf(Track track, Id subject) const {
    const bool isLevel = track <= Track::Kernels || track == Track::Resident;
    return (m_detail != nullptr && isLevel ? *m_detail : m_scene.trace.timeline).of(track, subject);
}

Columns Plotter::columnsFor(const Series& series, double pixels, Time atLeast) const {
    const auto wanted = static_cast<Time>(static_cast<double>(m_range.span()) * pixels /
                                          static_cast<double>(std::max<std::size_t>(m_pixels, 16)));
    const auto least = std::max({wanted, atLeast, series.resolutionAt(m_range.from)});
    const auto width = static_cast<Time>(std::bit_ceil(static_cast<std::uint64_t>(least)));
    const auto from = m_range.from / width * width;
    const auto to = std::min(m_range.to, m_scene.trace.now);
    return {from, width, to < from ? 0 : static_cast<std::size_t>((to - from) / width) + 1};
}

Columns Plotter::sparklineColumns(Track track, Id subject) const {
    return columnsFor(seriesOf(track, subject), static_cast<double>(m_pixels) / 64,
                      m_scene.trace.journal.stepPeriod() / 2);
}

std::vector<double> Plotter::levels(const std::vector<Series::Sample>& samples, const Columns& columns,
                                    std::size_t value) const {
    const auto& gaps = m_scene.trace.journal.gaps;
    auto gap = gaps.begin();
    std::vector<double> values;
    values.reserve(samples.size());
    for (const auto& sample : samples) {
        const auto start = columns.startOf(values.size());
        while (gap != gaps.end() && gap->until <= start) ++gap;
        const bool unseen = start + columns.width <= m_scene.trace.watchedFrom ||
                            (gap != gaps.end() && gap->mark.since <= start && !sample.changed);
        const double level = sample.peak.empty() ? 0 : static_cast<double>(sample.peak[value]);
        values.push_back(unseen ? kNothing : level);
    }
    return values;
}

std::vector<double> Plotter::levels(Track track, Id subject, const Columns& columns, std::size_t value) const {
    return levels(seriesOf(track, subject).sample(columns), columns, value);
}

std::vector<double> Plotter::increases(Track track, Id cache, const Columns& columns) const {
    const auto& series = seriesOf(track, cache);
    const auto samples = series.sample({columns.from - columns.width, columns.width, columns.count + 1});
    std::vector<double> values;
    for (std::size_t column = 1; column < samples.size(); ++column) {
        const auto& before = samples[column - 1].last;
        const auto& after = samples[column].last;
        if (after.empty()) {
            values.push_back(kNothing);
            continue;
        }
        // What was counted before the first look belongs to no column.
        const auto base = before.empty() ? series.tiers.back().front().last().front() : before.front();
        values.push_back(static_cast<double>(after.front() - std::min(base, after.front())));
    }
    return values;
}

std::vector<double> Plotter::hitRates(Id cache, const Columns& columns, Time window) const {
    const auto reach = static_cast<std::size_t>(std::max<Time>(window / columns.width, 1));
    const Columns wider{columns.startOf(0) - (columns.width * static_cast<Time>(reach)), columns.width,
                        columns.count + reach};
    const auto lookups = increases(Track::Lookups, cache, wider);
    const auto misses = increases(Track::Misses, cache, wider);
    const auto known = [](double value) { return std::isnan(value) ? 0 : value; };
    std::vector<double> rates;
    double looked = 0;
    double missed = 0;
    for (std::size_t column = 0; column < wider.count; ++column) {
        looked += known(lookups[column]) - (column >= reach ? known(lookups[column - reach]) : 0);
        missed += known(misses[column]) - (column >= reach ? known(misses[column - reach]) : 0);
        if (column >= reach) rates.push_back(looked > 0 ? std::max(1 - (missed / looked), 0.0) : kNothing);
    }
    return rates;
}

Chart Plotter::chart(std::vector<Plot> plots) const {
    Chart chart{m_range, {m_scene.trace.watchedFrom, m_scene.trace.now}, std::move(plots)};
    std::erase_if(chart.plots, [](const Plot& plot) { return plot.title.empty(); });
    if (!m_scene.isLatest()) chart.shown = m_scene.now;
    if (!m_scene.trace.process.hasTimes()) chart.counts = "event";
    for (const auto& gap : m_scene.trace.journal.gaps) {
        if (gap.until >= m_range.from && gap.mark.since <= m_range.to)
            chart.gaps.push_back({gap.mark.since, gap.until});
    }
    for (const auto& incident : m_scene.trace.journal.incidents) {
        if (incident.mark.kind != Kind::OutOfMemory || incident.mark.parent != m_scene.device) continue;
        chart.pins.push_back({incident.mark.since, "OOM", true});
        if (incident.times > 1) chart.pins.push_back({incident.until, "OOM", true});
    }
    return chart;
}

Plot Plotter::memory() const {
    const auto& series = seriesOf(Track::Memory, m_scene.device);
    // Steps only a few pixels wide would be drawn as stripes, so then each column takes in a whole step.
    const auto period = m_scene.trace.journal.stepPeriod();
    const bool striped =
        static_cast<double>(period) * static_cast<double>(m_pixels) < 8 * static_cast<double>(m_range.span());
    Plot plot{"Device memory", Unit::Bytes, columnsFor(series, kAreaPixels, striped ? period : 0)};
    const auto samples = series.sample(plot.columns);
    const auto& usage = m_scene.state.usage(m_scene.device);
    for (const auto category : kStackOrder) {
        const auto index = variantOf(category);
        Layer layer{std::string(kCategoryNames[index]), Ink{index}, levels(samples, plot.columns, 1 + index),
                    usage.bytesByCategory[index]};
        if (anyAboveZero(layer.values)) plot.layers.push_back(std::move(layer));
    }
    if (const auto reserved = m_scene.reservedBytes(m_scene.device)) {
        plot.layers.push_back(
            {"Reserved", Ink::Reserved, levels(Track::Reserved, m_scene.device, plot.columns), *reserved, true});
    }
    if (const auto* device = m_scene.state.find(Kind::Device, m_scene.device);
        device != nullptr && device->amount != 0) {
        plot.limit = device->amount;
    }
    return plot;
}

Plot Plotter::tensorCount() const {
    Plot plot{"Tensors", Unit::Count, columnsFor(seriesOf(Track::Memory, m_scene.device), 2 * kAreaPixels)};
    plot.layers.push_back({"Tensors", Ink::Accent,
                           levels(Track::Memory, m_scene.device, plot.columns, Timeline::kBlocksValue),
                           m_scene.state.usage(m_scene.device).live.count, true});
    return plot;
}

Plot Plotter::annotations() const {
    Plot plot;
    const auto add = [&](const Timeline::Span& span) {
        if (span.to < m_range.from || span.from > m_range.to ||
            span.to - span.from < m_range.span() / static_cast<Time>(m_pixels + 1))
            return;
        plot.title = "Ranges";
        plot.bars.push_back({{span.from, span.to},
                             0,
                             1,
                             Ink::Reserved,
                             0,
                             printable(m_scene.text(span.name)),
                             formatDuration(span.to - span.from)});
    };
    std::ranges::for_each((m_detail != nullptr ? *m_detail : m_scene.trace.timeline).spans, add);
    for (const auto& [id, open] : m_scene.trace.state.rows(Kind::Span)) {
        if (m_detail == nullptr) add({open.since, m_scene.trace.now, open.label});
    }
    stackBars(plot.bars);
    std::erase_if(plot.bars, [](const Bar& bar) { return bar.bottom > 1; });
    return plot;
}

Plot Plotter::outsideTensors() const {
    const auto host = m_scene.residentHost();
    if (host == 0) return {};
    Plot plot{"RAM", Unit::Bytes, columnsFor(seriesOf(Track::Resident, host), 2 * kAreaPixels)};
    plot.layers.push_back({"Resident outside tensors", Ink::Accent, levels(Track::Resident, host, plot.columns),
                           valueOf(m_scene.state.metric(host, Metric::ResidentBytes)), true});
    return plot;
}

Plot Plotter::referencesByHolder() const {
    const auto& timeline = m_detail != nullptr ? *m_detail : m_scene.trace.timeline;
    const auto& series = seriesOf(Track::References);
    std::array<std::uint64_t, Timeline::kNamedHolders + 1> held{};
    for (const auto& [id, hold] : m_scene.state.holds(Role::KernelReference))
        held.at(static_cast<std::size_t>(std::ranges::find(timeline.holderNames, hold.label) -
                                         timeline.holderNames.begin())) += hold.amount;
    Plot plot{"References over time", Unit::Count, columnsFor(series, kAreaPixels)};
    const auto samples = series.sample(plot.columns);
    for (std::size_t place = 0; place <= timeline.holderNames.size() && !series.latest().empty(); ++place) {
        const bool named = place < timeline.holderNames.size();
        Layer layer{"Others", Ink{variantOf(Category::Other)}, levels(samples, plot.columns, 1 + place),
                    held.at(place)};
        if (!anyAboveZero(layer.values)) continue;
        if (named) {
            const auto name = timeline.holderNames[place];
            const bool open = std::ranges::any_of(m_scene.state.rows(Kind::Owner), [&](const auto& owner) {
                return owner.second.label == name && !owner.second.has(flag::kClosed);
            });
            layer.name = name == 0 ? "no owner" : m_scene.text(name) + (open ? "" : " (gone)");
            layer.ink = Ink{variantOf(place + 1)};
        }
        plot.layers.push_back(std::move(layer));
    }
    return plot;
}

Plot Plotter::references() const {
    if (m_scene.trace.process.origin != Origin::Library) return {};
    const auto& series = seriesOf(Track::References);
    Plot plot{"Refs", Unit::Count, columnsFor(series, kAreaPixels)};
    plot.layers.push_back(
        {"Kernel references", Ink::Accent, levels(Track::References, 0, plot.columns), m_scene.references(), true});
    return plot;
}

Plot Plotter::rates(std::string title, Id cache) const {
    return {std::move(title),
            Unit::Count,
            columnsFor(seriesOf(Track::Misses, cache), kBarPixels, 64 * kMillisecond),
            {},
            true};
}

Plot Plotter::lookups(Id cache) const {
    const auto* row = m_scene.state.find(Kind::Cache, cache);
    auto plot = rates(row != nullptr ? "Lookups per second: " + m_scene.text(row->label) : "Lookups per second", cache);
    if (row == nullptr) return plot;
    auto hits = increases(Track::Lookups, cache, plot.columns);
    auto misses = increases(Track::Misses, cache, plot.columns);
    const double perSecond = static_cast<double>(kSecond) / static_cast<double>(plot.columns.width);
    for (std::size_t column = 0; column < hits.size(); ++column) {
        hits[column] = std::max(hits[column] - misses[column], 0.0) * perSecond;
        misses[column] *= perSecond;
    }
    plot.layers = {{"Hit", Ink::Hit, std::move(hits), {}}, {"Miss", Ink::Miss, std::move(misses), {}}};
    return plot;
}

Plot Plotter::evictions(Id cache) const {
    if (!m_scene.state.metric(cache, Metric::Evictions)) return {};
    auto plot = rates("Evictions", cache);
    auto values = increases(Track::Evictions, cache, plot.columns);
    for (auto& value : values) value *= static_cast<double>(kSecond) / static_cast<double>(plot.columns.width);
    plot.layers.push_back({"Evictions per second", Ink::Eviction, std::move(values), {}});
    return plot;
}

Plot Plotter::hitRate(Id cache) const {
    if (!m_scene.state.metric(cache, Metric::Lookups)) return {};
    Plot plot{"Hits", Unit::Fraction, columnsFor(seriesOf(Track::Lookups, cache), 2 * kAreaPixels, 32 * kMillisecond)};
    plot.layers.push_back({"Hit rate", Ink::Hit, hitRates(cache, plot.columns, kSecond), {}, true});
    return plot;
}

Tile Plotter::cacheTile(const Row& cache) const {
    const auto columns = sparklineColumns(Track::Misses, cache.id);
    if (const auto misses = m_scene.state.metric(cache.id, Metric::Misses);
        misses && !m_scene.state.metric(cache.id, Metric::Lookups))
        return {m_scene.text(cache.label),
                formatCount(*misses) + (*misses == 1 ? " miss" : " misses"),
                "its hits are not reported",
                levels(Track::Misses, cache.id, columns),
                {Kind::Cache, cache.id}};
    const auto from = std::max(m_scene.now - kHitRateWindow, m_scene.trace.watchedFrom);
    const Columns window{from, m_scene.now - from + 1, 1};
    const double lookups = sumOf(increases(Track::Lookups, cache.id, window));
    const double misses = sumOf(increases(Track::Misses, cache.id, window));
    const auto perSecond = static_cast<std::uint64_t>(std::ceil(lookups * kSecond / static_cast<double>(window.width)));
    return {m_scene.text(cache.label),
            lookups > 0 ? formatFraction(1 - (misses / lookups)) : std::string(kUnknownText),
            lookups > 0 ? formatCount(perSecond, "lookup") + "/s" : "no recent lookups",
            hitRates(cache.id, columns, kSecond),
            {Kind::Cache, cache.id}};
}

std::vector<Tile> Plotter::overviewTiles(std::optional<std::uint64_t> largestFreeBytes) const {
    const auto& state = m_scene.state;
    const auto device = m_scene.device;
    const auto& usage = state.usage(device);
    const auto columns = sparklineColumns();
    const auto* deviceRow = state.find(Kind::Device, device);
    const auto peak = m_scene.total(device, Metric::PeakLiveBytes);
    const auto reserved = m_scene.reservedBytes(device);
    const auto untracked = state.metric(device, Metric::UntrackedBlocks).value_or(0);

    auto peakText = peak ? "peak " + formatBytes(*peak) : "no device yet";
    if (deviceRow != nullptr && deviceRow->amount != 0) peakText += " of " + formatBytes(deviceRow->amount);
    std::string freeText = reserved ? "nothing is reserved" : "not reported";
    if (!reserved && m_scene.trace.process.origin == Origin::Probe) freeText = "no cache on the CPU";
    if (largestFreeBytes) freeText = "largest free block " + formatBytes(*largestFreeBytes);
    const auto allocations = formatCount(m_scene.total(device, Metric::Allocations).value_or(0), "allocation");

    std::vector<Tile> tiles{
        {"In use", formatBytes(usage.live.bytes), peakText, levels(Track::Memory, device, columns)},
        {"Reserved", format(valueOf(reserved), Unit::Bytes), freeText,
         reserved ? levels(Track::Reserved, device, columns) : std::vector<double>()},
        {"Tensors", formatCount(usage.live.count),
         untracked > 0 ? formatCount(untracked) + " untracked" : allocations + " so far",
         levels(Track::Memory, device, columns, Timeline::kBlocksValue)},
    };
    if (m_scene.trace.process.isTorchSnapshot()) return tiles;
    if (const auto host = m_scene.residentHost(); host != 0) {
        tiles.push_back({"Other RAM", formatBytes(state.metric(host, Metric::ResidentBytes).value_or(0)),
                         "resident outside tensors", levels(Track::Resident, host, columns)});
    } else if (m_scene.trace.process.origin == Origin::Library) {
        tiles.push_back({"Kernels loaded",
                         formatCount(state.rows(Kind::Kernel).size()),
                         formatCount(m_scene.references(), "reference"),
                         levels(Track::Kernels, 0, columns),
                         {Kind::Kernel}});
    }
    if (const auto* cache = state.find(Kind::Cache, m_scene.mainCache())) {
        auto& tile = tiles.emplace_back(cacheTile(*cache));
        if (state.metric(cache->id, Metric::Lookups)) tile.label = "Cache hits: " + tile.label;
    } else if (m_scene.trace.process.origin == Origin::Library) {
        tiles.push_back({"Cache hits", std::string(kUnknownText), "no cache reported", {}, {Kind::Cache}});
    }
    return tiles;
}

} // namespace tenure
