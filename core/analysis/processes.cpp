#include <tenure/analysis/processes.h>

#include <bit>
#include <numeric>

namespace tenure {

std::vector<std::size_t> tightestFirst(std::span<const Scene> scenes) {
    std::vector<std::size_t> order(scenes.size());
    std::ranges::iota(order, 0);
    std::ranges::stable_sort(order, {}, [&](std::size_t place) {
        const auto& scene = scenes[place];
        return std::pair(scene.headroomBytes().value_or(kUnknown),
                         ~scene.total(scene.device, Metric::PeakLiveBytes).value_or(0));
    });
    return order;
}

std::span<const Column> processColumns() {
    static const std::array<Column, 9> kColumns{{
        {"name", "Program", "", Unit::Text},
        {"rank", "Rank", "From torchrun's, MPI's or Slurm's variables, or a file's name.", Unit::Number},
        {"pid", "PID", "", Unit::Number, Look::Muted},
        {"host", "Host", "", Unit::Text, Look::Muted},
        {"device", "Device", "The one with the highest peak.", Unit::Text, Look::Muted},
        {"live_bytes", "In use", "", Unit::Bytes},
        {"peak_bytes", "Peak", "", Unit::Bytes, Look::Bar},
        {"headroom_bytes", "Headroom", "The device's capacity, less the peak and what is held outside the pool.",
         Unit::Bytes},
        {"findings", "Findings", "", Unit::Count},
    }};
    return kColumns;
}

std::vector<Value> processCells(const Scene& scene) {
    const auto& process = scene.trace.process;
    return {process.name + (scene.trace.liveness == Liveness::Died ? " (died)" : ""),
            valueOf(process.rank),
            process.pid != 0 ? Value(static_cast<std::uint64_t>(process.pid)) : Value(),
            process.host.empty() ? Value() : process.host,
            scene.deviceName(scene.device),
            scene.state.usage(scene.device).live.bytes,
            scene.total(scene.device, Metric::PeakLiveBytes).value_or(0),
            valueOf(scene.headroomBytes()),
            scene.diagnosis != nullptr ? Value(std::uint64_t{scene.diagnosis->findings.size()}) : Value()};
}

Chart overlayProcesses(std::span<const Scene> scenes, std::size_t pixels) {
    constexpr std::size_t kMostLines = 64;
    auto order = tightestFirst(scenes);
    order.resize(std::min(order.size(), kMostLines));
    auto earliest = std::numeric_limits<Time>::max();
    for (const auto place : order) earliest = std::min(earliest, scenes[place].trace.process.startedUnixNanoseconds);
    const auto offsetOf = [&](const Trace& trace) {
        return std::min(trace.process.startedUnixNanoseconds - earliest, EventColumns::kLatestTime);
    };
    TimeRange range{0, 1};
    Time width = 1;
    for (const auto place : order) {
        const auto& trace = scenes[place].trace;
        range.to = std::max(range.to, offsetOf(trace) + trace.now);
        width = std::max(width, trace.timeline.of(Track::Memory, scenes[place].device).resolutionAt(0));
    }
    width = std::max(width, static_cast<Time>(std::bit_ceil(2 * static_cast<std::uint64_t>(range.to) /
                                                            std::max<std::size_t>(pixels, 16))));
    Plot plot{"In use", Unit::Bytes, {0, width, static_cast<std::size_t>(range.to / width) + 1}};
    for (const auto place : order) {
        const auto& trace = scenes[place].trace;
        const auto number = plot.layers.size() + 1;
        Layer layer{trace.process.rank ? "rank " + std::to_string(*trace.process.rank) : formatProcess(trace.process),
                    number < kCategories ? static_cast<Ink>(number) : Ink::Reserved,
                    {},
                    {},
                    true};
        const Columns shifted{-offsetOf(trace), width, plot.columns.count};
        for (const auto& sample : trace.timeline.of(Track::Memory, scenes[place].device).sample(shifted)) {
            const bool isKnown = !sample.peak.empty() && shifted.startOf(layer.values.size()) <= trace.now;
            layer.values.push_back(isKnown ? static_cast<double>(sample.peak.front())
                                           : std::numeric_limits<double>::quiet_NaN());
        }
        plot.layers.push_back(std::move(layer));
    }
    return {range, range, {std::move(plot)}};
}

} // namespace tenure
