#include <tenure/monitor/frame.h>

#include <algorithm>

namespace tenure {
namespace {

/// A young program gets a short axis that it can fill, so that its first seconds are not a sliver.
TimeRange rangeOf(const Frame& frame) {
    const auto [from, now] = frame.watched;
    const bool growing =
        frame.situation.mode == Situation::Mode::Live || frame.situation.mode == Situation::Mode::Paused;
    const auto whole = std::max(now - from, growing ? 10 * kSecond : 10 * kMillisecond);
    const auto span = frame.view.span == View::kWholeRun ? whole : std::min(frame.view.span, whole);
    const auto end = std::max(std::min(frame.view.end.value_or(now), now), from + span);
    return {end - span, end};
}

void describeDevices(const Scene& scene, Frame& frame) {
    for (const auto* device : scene.devices()) {
        frame.devices.push_back(
            {device->id, Scene::keyOf(*device),
             Scene::keyOf(*device).text() + (device->amount != 0 ? " · " + formatBytes(device->amount) : ""),
             printable(scene.text(device->label)), sharesOfCapacity(scene.state, device->id)});
    }
}

void answerCaches(const Scene& scene, const Plotter& plotter, Frame& frame) {
    constexpr std::size_t kMostTiles = 5;
    auto caches = oldestFirst(scene.state.rows(Kind::Cache));
    std::ranges::stable_sort(caches, {},
                             [](const Row* cache) { return std::pair(cache->has(flag::kClosed), cache->amount == 0); });
    for (const auto* cache : std::span(caches).first(std::min(caches.size(), kMostTiles))) {
        auto& tile = frame.tiles.emplace_back(plotter.cacheTile(*cache));
        if (const auto entries = scene.state.metric(cache->id, Metric::Entries); entries && cache->amount != 0) {
            tile.context = formatCount(*entries) + " of " + formatCount(cache->amount) + " entries · " + tile.context;
        }
    }
    frame.chart =
        plotter.chart({plotter.lookups(frame.cache), plotter.hitRate(frame.cache), plotter.evictions(frame.cache)});
}

} // namespace

void answerView(Trace& trace, Frame& frame) {
    const auto& view = frame.view;
    if (view.map) trace.state.refreshLayouts();
    const Scene scene(trace, view.device);
    frame.process = trace.process;
    frame.watched = {trace.watchedFrom, scene.now};
    frame.lostEvents = trace.journal.lostEvents;
    frame.untrackedRows = trace.untrackedRows;
    frame.unloadedKernels = trace.journal.unloadedKernels;
    frame.device = scene.device;
    frame.cache = scene.state.find(Kind::Cache, view.cache) != nullptr ? view.cache : scene.mainCache();
    describeDevices(scene, frame);
    if (view.map) frame.map = mapOccupancy(scene, *view.map);

    const Plotter plotter(scene, rangeOf(frame), view.chartPixels);
    switch (view.page) {
    case Page::Overview:
        frame.findings = findProblems(scene);
        frame.tiles = plotter.overviewTiles(frame.map.largestFreeBytes);
        frame.chart = plotter.chart({plotter.memory(), plotter.references(), plotter.hitRate(scene.mainCache())});
        break;
    case Page::Memory: frame.chart = plotter.chart({plotter.memory(), plotter.tensorCount()}); break;
    case Page::Kernels: frame.chart = plotter.chart({plotter.referencesByHolder()}); break;
    case Page::Caches: answerCaches(scene, plotter, frame); break;
    case Page::Graphs: frame.drawing = drawGraph(scene, view.graph); break;
    case Page::Snapshots: frame.chart = plotter.chart({plotter.memory()}); break;
    case Page::Start: break;
    }
    for (const auto& query : view.tables) frame.tables.push_back(runQuery(scene, query, plotter.sparklineColumns()));
    frame.details = describe(scene, view.selection);
}

} // namespace tenure
