#include <tenure/monitor/frame.h>

#include <algorithm>

namespace tenure {
namespace {

/// A young program gets a short axis that it can fill, so that its first seconds are not a sliver.
TimeRange rangeOf(const Frame& frame) {
    const auto [from, now] = frame.watched;
    const bool growing =
        frame.situation.mode == Situation::Mode::Live || frame.situation.mode == Situation::Mode::Paused;
    const auto whole = std::max(now - from, growing ? 10 * kSecond : kMillisecond / 100);
    const auto span = frame.view.span == View::kWholeRun ? whole : std::min(frame.view.span, whole);
    const auto end = std::max(std::min(frame.view.end.value_or(now), now), from + span);
    return {end - span, end};
}

std::string absenceOn(Page page, const ProcessInfo& process, bool hasCaches) {
    if (process.origin == Origin::Library || page < Page::Kernels || page > Page::Graphs) return {};
    const std::string what = std::array{"kernel handles", "cache lookups", "graphs, environs or handles"}.at(
        variantOf(page) - variantOf(Page::Kernels));
    if (process.isTorchSnapshot()) {
        return "A PyTorch snapshot holds only the memory allocator's events, so it has no " + what + "." +
               (page == Page::Caches
                    ? "\nRun the program under “tenure run” to see the caches of torch.compile and the allocator."
                    : "");
    }
    if (page == Page::Caches)
        return hasCaches
                   ? ""
                   : "No cache is in use yet.\nThose of torch.compile and the CUDA caching allocator appear here.";
    return "PyTorch does not tell of its " + what +
           ".\nThis page is for programs that use Tenure's library or its C API.";
}

template <typename T, typename Make>
const T& remembered(std::pair<ReplayKey, T>& last, const ReplayKey& key, Make make) {
    if (last.first != key) last = {key, make()};
    return last.second;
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
    if (const auto* cache = scene.state.find(Kind::Cache, frame.cache)) frame.cacheCapacity = cache->amount;
    if (const auto* study = frame.diagnosis ? frame.diagnosis->studyOf(frame.cache) : nullptr)
        frame.cacheAdvice = adviceOn(*study, frame.cacheCapacity);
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

void answerView(const Trace& trace, Moment& moment, Replays& replays, Frame& frame) {
    const auto& view = frame.view;
    if (view.map) moment.state.refreshLayouts();
    Scene scene(trace, moment, view.device);
    scene.diagnosis = frame.diagnosis.get();
    frame.process = trace.process;
    frame.warnings = scene.warnings();
    frame.absence = absenceOn(view.page, trace.process, scene.mainCache() != 0);
    if (view.page == Page::Lifetimes && (trace.history.empty() || trace.now == trace.watchedFrom))
        frame.absence = "This snapshot holds one moment, so no allocation or free is known.\n" +
                        std::string(trace.snapshotName.empty()
                                        ? "Call torch.cuda.memory._record_memory_history() before taking one."
                                        : "A recording holds them all.");
    frame.watched = {trace.watchedFrom, trace.now};
    frame.lostEvents = trace.journal.lostEvents;
    frame.untrackedRows = trace.untrackedRows;
    frame.unloadedKernels = scene.journal.unloadedKernels;
    frame.device = scene.device;
    frame.cache = scene.state.find(Kind::Cache, view.cache) != nullptr ? view.cache : scene.mainCache();
    describeDevices(scene, frame);
    if (view.map) frame.map = mapOccupancy(scene, *view.map);

    const auto range = rangeOf(frame);
    const ReplayKey key{range, view.chartPixels, scene.device, range.to < trace.now ? 0 : trace.events};
    // A live view is replayed for every frame, and a still one once.
    const bool rolls = frame.situation.mode == Situation::Mode::Live && !view.end;
    const std::uint64_t mostEvents = rolls ? 200'000 : 4'000'000;
    const auto& detail =
        remembered(replays.closeUp, key, [&] { return closeUp(trace, range, view.chartPixels, mostEvents); });
    const Plotter plotter(scene, range, view.chartPixels, detail ? &*detail : nullptr);
    switch (view.page) {
    case Page::Overview:

        frame.tiles = plotter.overviewTiles(frame.map.largestFreeBytes);
        frame.chart = plotter.chart({plotter.memory(), plotter.references(), plotter.outsideTensors(),
                                     plotter.hitRate(scene.mainCache()), plotter.annotations()});
        break;
    case Page::Memory:
        frame.chart = plotter.chart({plotter.memory(), plotter.annotations(), plotter.tensorCount()});
        break;
    case Page::Lifetimes:
        frame.chart =
            plotter.chart({rolls ? replays.rollingLifetimes.plot(trace, scene.device, range, mostEvents)
                                 : remembered(replays.lifetimes, key,
                                              [&] { return plotLifetimes(trace, scene.device, range, mostEvents); }),
                           plotter.annotations()});
        break;
    case Page::Stacks:
        frame.chart = plotter.chart({plotter.memory()});
        frame.flame = drawFlame(scene, view.flameFocus, view.chartPixels);
        break;
    case Page::Kernels: frame.chart = plotter.chart({plotter.referencesByHolder()}); break;
    case Page::Caches: answerCaches(scene, plotter, frame); break;
    case Page::Graphs: frame.drawing = drawGraph(scene, view.graph); break;
    case Page::Snapshots: frame.chart = plotter.chart({plotter.memory()}); break;
    default: break;
    }
    for (const auto& query : view.tables)
        frame.tables.push_back(runQuery(scene, query, plotter.sparklineColumns(), &replays.tensors));
    frame.details = describe(scene, view.selection);
}

} // namespace tenure
