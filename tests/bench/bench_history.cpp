#include "comparison.h"
#include "support/trace_builder.h"

#include <tenure/analysis/travel.h>
#include <tenure/sources/source.h>

#include <QProcess>

#include <malloc.h>

#include <filesystem>
#include <random>

namespace tenure::bench {
namespace {

using Words = std::vector<std::string>;

void execute(const Words& command) {

    QStringList words;
    for (const auto& word : command) words << word.c_str();
    QProcess process;
    const auto program = words.takeFirst();
    process.start(program, words);
    process.waitForFinished(-1);
}

/// A real training run's trace, repeated to about this many events.
std::string pickleOf(std::size_t events) {
    const auto path = scratchFile(std::to_string(events) + ".pickle");
    const auto samples = qgetenv("TENURE_SAMPLES").toStdString();
    const auto source = samples + "/torch/train_from_empty_pyframes.pickle";
    constexpr std::size_t kSourceEvents = 23'105;
    if (!std::filesystem::exists(path))
        execute({"python3", "-B", samples + "/../tools/make_snapshot.py", "repeat", path, "--source", source, "--times",
                 std::to_string((events + (kSourceEvents / 2)) / kSourceEvents)});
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
Body weighRecording(const std::string& name, const std::function<Words()>& what, double allowance = 0) {
    return [=](benchmark::State& state) {
        const auto path = scratchFile(name + ".tenure");
        auto command = what();
        command.insert(command.begin(), {builtProgram("tenure"), "record", "-o", path});
        if (!std::filesystem::exists(path)) execute(command);
        for ([[maybe_unused]] auto iteration : state) {
            const auto source = openSource(path);
            if (!source) return state.SkipWithError("the recording did not open");
            state.counters["bytes"] = allowance > 0 ? allowance * static_cast<double>(source->traces.at(0)->events)
                                                    : static_cast<double>(std::filesystem::file_size(path));
        }
    };
}

Body reportOnJob(int ranks) {
    return running([=] {
        const std::filesystem::path folder = scratchFile("job-" + std::to_string(ranks));
        if (create_directory(folder)) {
            execute({builtProgram("tenure"), "record", "-o", folder / "0.tenure", "--", builtProgram("tenure-demo"),
                     "--device", "host", "--steps", "100", "--flat-out"});
            for (int rank = 1; rank < ranks; ++rank)
                copy_file(folder / "0.tenure", folder / (std::to_string(rank) + ".tenure"));
        }
        return Words{builtProgram("tenure"), "report", folder};
    });
}

} // namespace

void addHistoryComparisons() {
    using enum Comparison::Goal;
    constexpr std::size_t kMillion = 1'000'000;
    const auto compareSize = [](const std::string& name, const std::function<Words()>& what) {
        compare({"Recording: size, " + name, "8 bytes an event", Within, 1, weighRecording(name, what),
                 weighRecording(name, what, 8), true, true});
    };
    compare({"Seek: in 100M events", "1M events", Within, 3, seekIn(100 * kMillion), seekIn(kMillion)});
    compare({"Monitor's memory: after 100M events", "10M events", Within, std::nullopt, seekIn(100 * kMillion),
             seekIn(10 * kMillion), true, true});
    compare({"Job: report on 64 recordings", "8 recordings", Within, 10, reportOnJob(64), reportOnJob(8), false, true});
    compareSize("the demo", [] {
        return Words{"--", builtProgram("tenure-demo"), "--device", "host", "--steps", "300", "--flat-out"};
    });
    if (qEnvironmentVariableIsEmpty("TENURE_SAMPLES")) return;

    compareSize("a PyTorch snapshot",
                [] { return Words{qgetenv("TENURE_SAMPLES").toStdString() + "/torch/largest_lm_training.pickle"}; });
    const auto unpickle = running([] {
        return Words{"python3", "-c", "import os,pickle,sys; kept = pickle.load(open(sys.argv[1], 'rb')); os._exit(0)",
                     pickleOf(kMillion)};
    });
    compare(
        {"Pickle: report on 1M events", "Python's pickle.load", Faster, 5, reportOn(kMillion), unpickle, false, true});
    compare({"Pickle: memory for that report", "Python's pickle.load", Within, 0.5, reportOn(kMillion), unpickle, true,
             true});
    compare({"Pickle: ten times the events (2.3M)", "230,000 events", Within, 12, reportOn(2'310'500),
             reportOn(231'050), false, true});
}

} // namespace tenure::bench
