#include "widgets/chart_scale.h"

#include <algorithm>
#include <cmath>
#include <format>

namespace tenure::ui {

ValueAxis valueAxis(double highest, Unit unit, int mostSteps) {
    if (unit == Unit::Fraction) return {1, mostSteps >= 4 ? 0.25 : 1};
    const double least = std::max(highest / std::max(mostSteps, 1), 1.0);
    double step = std::exp2(std::ceil(std::log2(least)));
    if (unit != Unit::Bytes) {
        const double decade = std::pow(10, std::floor(std::log10(least)));
        for (const double times : {20, 10, 5, 2, 1}) {
            if (decade * times >= least) step = decade * times;
        }
    }
    return {std::max(std::ceil(highest / step), 1.0) * step, step};
}

double highestOf(const Plot& plot) {
    double highest = 0;
    for (const auto& bar : plot.bars) highest = std::max(highest, static_cast<double>(bar.bottom + bar.height));
    for (std::size_t column = 0; column < plot.columns.count; ++column) {
        double stack = 0;
        for (const auto& layer : plot.layers) {
            if (!layer.isLine) stack += layer.values[column];
            highest = std::fmax(highest, layer.isLine ? layer.values[column] : stack);
        }
    }
    return highest;
}

std::string axisLabel(double value, Unit unit) {
    if (unit == Unit::Fraction) return std::format("{:.0f}%", 100 * value);
    if (value == 0) return "0";
    if (unit == Unit::Bytes) return formatBytes(static_cast<std::uint64_t>(std::min(value, 0x1p63)));
    if (value >= 1e6) return std::format("{:g}M", value / 1e6);
    return value >= 1e3 ? std::format("{:g}k", value / 1e3) : std::format("{:g}", value);
}

TimeTicks timeTicks(TimeRange range, int most) {
    constexpr std::array<Time, 22> kMilliseconds{
        1,    2,      5,      10,     20,     50,      100,     200,     500,     1000,      2000,
        5000, 10'000, 15'000, 30'000, 60'000, 120'000, 300'000, 600'000, 900'000, 1'800'000, 3'600'000};
    const auto least = range.span() / std::max(most, 1);
    const auto* fitting = std::ranges::lower_bound(kMilliseconds, (least + kMillisecond - 1) / kMillisecond);
    const auto hour = kMilliseconds.back() * kMillisecond;
    auto step = fitting != kMilliseconds.end() ? *fitting * kMillisecond : ((least / hour) + 1) * hour;
    for (Time decade = kMillisecond / 10; decade > 0; decade /= 10) {
        for (const Time times : {5, 2, 1}) {
            if (decade * times >= least) step = decade * times;
        }
    }
    TimeTicks ticks;
    for (auto unit = kSecond; unit > step; unit /= 10) ++ticks.decimals;
    for (auto time = (range.from + step - 1) / step * step; time <= range.to; time += step) ticks.times.push_back(time);
    return ticks;
}

std::optional<std::size_t> columnAt(const Columns& columns, Time time) {
    if (time < columns.from || time >= columns.startOf(columns.count)) return std::nullopt;
    return static_cast<std::size_t>((time - columns.from) / columns.width);
}

TimeRange zoomed(TimeRange range, double factor, Time anchor) {
    constexpr double kShortest = 200;
    constexpr double kLongest = 1e18;
    const auto before = static_cast<double>(std::max<Time>(range.span(), 1));
    const auto span = std::clamp(before * factor, kShortest, kLongest);
    const auto to = anchor + static_cast<Time>(static_cast<double>(range.to - anchor) * span / before);
    return {to - static_cast<Time>(span), to};
}

} // namespace tenure::ui
