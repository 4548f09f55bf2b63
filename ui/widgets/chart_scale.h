#pragma once

// The arithmetic of charts, which needs no window.

#include <tenure/analysis/charts.h>

namespace tenure::ui {

/// Runs from zero to `top`, with a line at each multiple of `step`.
struct ValueAxis {
    double top = 1;
    double step = 1;
};

/// Bytes get powers of two; counts get 1, 2 or 5 times a power of ten.
[[nodiscard]] ValueAxis valueAxis(double highest, Unit unit, int mostSteps);
/// The highest stack or line.
[[nodiscard]] double highestOf(const Plot& plot);
[[nodiscard]] std::string axisLabel(double value, Unit unit);

struct TimeTicks {
    std::vector<Time> times;
    int decimals = 0; ///< Enough to tell them apart.
};
[[nodiscard]] TimeTicks timeTicks(TimeRange range, int most);

[[nodiscard]] std::optional<std::size_t> columnAt(const Columns& columns, Time time);

/// Scales the range by `factor`, leaving the moment `anchor` where it is on screen.
[[nodiscard]] TimeRange zoomed(TimeRange range, double factor, Time anchor);

} // namespace tenure::ui
