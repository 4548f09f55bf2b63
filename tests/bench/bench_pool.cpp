#include "best_fit_pool.h"
#include "programs.h"
#include "turns.h"

#include <tenure/analysis/format.h>
#include <tenure/device/host/host_device.h>
#include <tenure/pool/pool.h>
#include <tenure/sources/source.h>

#include <fstream>

namespace tenure::bench {
namespace {

using Turns = std::function<const std::vector<Turn>&()>;

Turns madeOnce(std::function<std::vector<Turn>()> make) {
    return [make = std::move(make), made = std::make_shared<std::vector<Turn>>()]() -> const std::vector<Turn>& {
        if (made->empty()) *made = make();
        return *made;
    };
}

/// A source's allocations and frees, and then the frees of what it leaves.
std::vector<Turn> turnsIn(const std::string& path) {
    const auto trace = openSource(path).value().traces.at(0);
    std::vector<Turn> turns;
    HashMap<Id, std::uint64_t> places;
    std::vector<std::uint64_t> spare;
    trace->history.read(0, trace->events, [&](std::uint64_t, std::span<const Event> events) {
        for (const auto& [time, op, row] : events) {
            if (row.kind != Kind::Block || (op == Op::Put) == places.contains(row.id)) continue;
            if (spare.empty()) spare.push_back(places.size());
            const auto slot = places.try_emplace(row.id, spare.back()).first->second;
            turns.push_back({slot, row.amount});
            op == Op::Put ? spare.pop_back() : spare.push_back(slot);
            if (op == Op::Drop) places.erase(row.id);
        }
        return true;
    });
    for (const auto& [id, slot] : places) turns.push_back({slot, 0});
    return turns;
}

/// The pool on a stream, for an owner, with a label, as the stores use it. Its pages are a GPU's.
struct BenchPool {
    auto worker(std::size_t places) {
        return [this, held = std::vector<Block>(places)](const Turn& turn) mutable {
            held[turn.slot].reset();
            if (turn.bytes != 0) held[turn.slot] = pool.allocate(owner, turn.bytes, label, stream).value();
        };
    }

    Pool pool{makeHostDevice({.capacityBytes = std::uint64_t{512} << 30, .pageBytes = 2 << 20})};
    std::shared_ptr<Stream> stream = *pool.device()->createStream();
    Owner owner{"bench"};
    BlockLabel label{"activation", Category::Activations};
};

Body onOurPool(const Turns& turns, unsigned threads) {
    return figureOf([=] {
        BenchPool ours;
        return timeTurns(turns(), threads, [&](unsigned) { return ours.worker(slotsOf(turns())); });
    });
}

Body onBestFit(const Turns& turns, unsigned threads) {
    return figureOf([=] {
        BestFitPool pool;
        return timeTurns(turns(), threads, [&](unsigned) {
            return AddressWorker(
                slotsOf(turns()), [&](std::uint64_t bytes) { return pool.allocate(bytes); },
                [&](std::uint64_t address) { pool.free(address); });
        });
    });
}

std::string testRuntime() {
    return builtProgram("../test-runtime/libcuda.so.1");
}

Body onPyTorch(const Turns& turns, unsigned threads) {
    return figureOf([=] {
        const auto path = scratchFile("turns");
        std::ofstream(path).write(reinterpret_cast<const char*>(turns().data()),
                                  std::ssize(std::as_bytes(std::span(turns()))));
        return std::stod(outputOf({"LARGE_TEST_CARDS=1", "LD_PRELOAD=" + testRuntime(), pythonWithTorch(),
                                   std::string(TENURE_TESTS) + "/bench/torch_replay.py",
                                   builtProgram("libbench-torch-replay.so"), path, std::to_string(threads)}));
    });
}

void compareFootprints(const std::string& path) {
    const auto ours = [=] {
        const auto turns = turnsIn(path);
        BenchPool bench;
        auto worker = bench.worker(slotsOf(turns));
        PoolStatistics peak;
        for (const auto& turn : turns) {
            worker(turn);
            const auto now = bench.pool.statistics();
            peak = {.liveBytes = std::max(peak.liveBytes, now.liveBytes),
                    .reservedBytes = std::max(peak.reservedBytes, now.reservedBytes)};
        }
        return static_cast<double>(peak.reservedBytes - peak.liveBytes);
    };
    const auto recorded = [=] {
        const auto seen = openSource(path).value().traces.at(0)->observed.begin()->second;
        return static_cast<double>(seen.peakReservedBytes - seen.peakLiveBytes);
    };
    compare({.work = "Pool: reserved beyond the live peak",
             .subject = figureOf(ours),
             .peers = {{"PyTorch, as recorded", figureOf(recorded)}},
             .limit = 0.5,
             .measure = Comparison::Measure::Bytes,
             .runs = 1});
}

} // namespace

void addPoolComparisons() {
    const auto add = [](const std::string& name, const Turns& turns, bool isPyTorch) {
        for (const unsigned threads : {1, 2}) {
            compare({.work = "Pool: " + name + onThreads(threads),
                     .subject = onOurPool(turns, threads),
                     .peers = {{isPyTorch ? "libc10_cuda.so" : "PyTorch-style best fit",
                                (isPyTorch ? onPyTorch : onBestFit)(turns, threads)}},
                     .goal = Comparison::Goal::Faster,
                     .limit = 4,
                     .runs = isPyTorch ? 5 : 11,
                     .difference = "A free and an allocation. Only Tenure reports them."});
        }
    };
    const bool hasPyTorch = !pythonWithTorch().empty() && std::filesystem::exists(testRuntime());
    if (!hasPyTorch) leaveOut("libc10_cuda.so", "that needs PyTorch and the CUDA toolkit");
    if (sampleFile("").empty()) leaveOut("the real traces", "TENURE_SAMPLES is not set");
    if (!sampleFile("").empty()) {
        for (const std::string name : {"train_from_empty_pyframes", "largest_lm_training", "expandable_midrun"})
            add(name, madeOnce([=] { return turnsIn(sampleFile("torch/" + name + ".pickle")); }), hasPyTorch);
        compareFootprints(sampleFile("torch/train_from_empty_pyframes.pickle"));
    }
    add("the demo's trace", madeOnce([] { return turnsIn(recordingOf("demo-40", flatOutDemo(40))); }), hasPyTorch);
    add("1,000 live, at random", madeOnce([] { return drawTurns(1000, 0x1p24); }), false);
    add("100,000 live, at random", madeOnce([] { return drawTurns(100'000, 0x1p19); }), false);
}

} // namespace tenure::bench
