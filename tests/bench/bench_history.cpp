#include "programs.h"
#include "support/trace_builder.h"

#include <tenure/analysis/travel.h>
#include <tenure/sources/source.h>

#include <malloc.h>

#include <filesystem>
#include <random>

namespace tenure::bench {
namespace {

/// A real training run's trace, repeated to about this many events.
std::string pickleOf(std::size_t events) {
    const auto path = scratchFile(std::to_string(events) + ".pickle");
    const auto source = sampleFile("torch/train_from_empty_pyframes.pickle");
    constexpr std::size_t kSourceEvents = 23'105;
    if (!std::filesystem::exists(path))
        outputOf({"python3", "-B", sampleFile("../tools/make_snapshot.py"), "repeat", path, "--source", source,
                  "--times", std::to_string((events + (kSourceEvents / 2)) / kSourceEvents)});
    return path;
}

Body reportOn(std::size_t events) {
    return running([=] { return Words{builtProgram("tenure"), "report", "--json", pickleOf(events)}; });
}

/// A program with 2,000 live tensors, attached for this many events.
struct LongRun {
    explicit LongRun(std::uint64_t events) {
        const auto heap = [] { return mallinfo2().uordblks + mallinfo2().hblkhd; };
        const auto before = heap();
        builder.trace.history.setCapBytes(Source::kLiveHistoryBytes);
        std::vector<Id> live(2000);
        std::mt19937_64 random;
        while (builder.trace.events < events) {
            const auto slot = random() % live.size();
            builder.advance(static_cast<Time>(random() % 100'000));
            builder.drop(Kind::Block, live[slot]);
            live[slot] = builder.block(slot << 20, std::uint64_t{256} << (random() % 12));
        }
        heapBytes = heap() - before;
    }

    static LongRun& of(std::uint64_t events) {
        static std::map<std::uint64_t, LongRun> known;
        return known.try_emplace(events, events).first->second;
    }

    test::TraceBuilder builder;
    std::size_t heapBytes = 0;
};

Body seekIn(std::uint64_t events) {
    return [=](benchmark::State& state) {
        const auto& run = LongRun::of(events);
        std::mt19937_64 random;
        for ([[maybe_unused]] auto iteration : state) {
            const auto time = static_cast<Time>(random() % static_cast<std::uint64_t>(run.builder.trace.now));
            if (!travel(Scene(run.builder.trace), {.within = {time, time}}))
                state.SkipWithError("the moment is not kept");
        }
        state.counters["bytes"] = static_cast<double>(run.heapBytes);
    };
}

/// The file's size, or with `allowance`, that many bytes for each of its events.
Body weighRecording(const std::function<std::string()>& recording, double allowance = 0) {
    return figureOf([=] {
        const auto path = recording();
        return allowance > 0 ? allowance * static_cast<double>(openSource(path).value().traces.at(0)->events)
                             : static_cast<double>(std::filesystem::file_size(path));
    });
}

Body reportOnJob(int ranks) {
    return running([=] {
        const std::filesystem::path folder = scratchFile("job-" + std::to_string(ranks));
        if (create_directory(folder)) {
            for (int rank = 0; rank < ranks; ++rank)
                copy_file(recordingOf("demo-100", flatOutDemo(100)), folder / (std::to_string(rank) + ".tenure"));
        }
        return Words{builtProgram("tenure"), "report", folder};
    });
}

} // namespace

void addHistoryComparisons() {
    using enum Comparison::Measure;
    constexpr std::size_t kMillion = 1'000'000;
    const auto compareSize = [](const std::string& name, const std::function<std::string()>& recording) {
        compare({.work = "Recording: size, " + name,
                 .subject = weighRecording(recording),
                 .peers = {{"8 bytes an event", weighRecording(recording, 8)}},
                 .limit = 1,
                 .measure = Bytes,
                 .runs = 1});
    };
    compare({.work = "History: seek in 100M events",
             .subject = seekIn(100 * kMillion),
             .peers = {{"1M events", seekIn(kMillion)}},
             .limit = 3,
             .runs = 0});
    compare({.work = "History: heap after 100M events",
             .subject = seekIn(100 * kMillion),
             .peers = {{"10M events", seekIn(10 * kMillion)}},
             .measure = Bytes,
             .runs = 1});
    compare({.work = "Job: report on 64 recordings",
             .subject = reportOnJob(64),
             .peers = {{"8 recordings", reportOnJob(8)}},
             .limit = 10,
             .runs = 3});
    compareSize("the demo", [] { return recordingOf("demo-300", flatOutDemo(300)); });
    if (sampleFile("").empty()) return;

    compareSize("a PyTorch snapshot", [] {
        const auto path = scratchFile("converted.tenure");
        outputOf({builtProgram("tenure"), "record", "-o", path, sampleFile("torch/largest_lm_training.pickle")});
        return path;
    });
    const Comparison::Peer unpickle{
        "Python's pickle.load", running([] {
            return Words{"python3", "-c",
                         "import os,pickle,sys; kept = pickle.load(open(sys.argv[1], 'rb')); os._exit(0)",
                         pickleOf(kMillion)};
        })};
    compare({.work = "Pickle: report on 1M events",
             .subject = reportOn(kMillion),
             .peers = {unpickle},
             .goal = Comparison::Goal::Faster,
             .limit = 5,
             .runs = 5,
             .difference = "Python only unpickles. Tenure prints the whole report, with its findings."});
    compare({.work = "Pickle: memory for that report",
             .subject = reportOn(kMillion),
             .peers = {unpickle},
             .limit = 0.5,
             .measure = Bytes,
             .runs = 1});
    compare({.work = "Pickle: report on 2.3M events",
             .subject = reportOn(2'310'500),
             .peers = {{"230,000 events", reportOn(231'050)}},
             .limit = 12,
             .runs = 5});
}

} // namespace tenure::bench
