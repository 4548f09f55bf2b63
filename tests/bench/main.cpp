#include "comparison.h"
#include "theme/theme.h"

#include <tenure/exports/report.h>
#include <tenure/feed/writer.h>

#include <QApplication>
#include <QTemporaryDir>

#include <format>
#include <iostream>
#include <map>
#include <thread>

namespace tenure::bench {
namespace {

std::vector<Comparison> comparisons;
std::vector<std::string> omissions;
std::map<std::string, std::string> failures;

std::string textOf(double figure, Comparison::Measure measure) {
    switch (measure) {
    case Comparison::Measure::Bytes: return formatBytes(static_cast<std::uint64_t>(figure));
    case Comparison::Measure::Count: return formatCount(static_cast<std::uint64_t>(figure));
    case Comparison::Measure::Percent: return std::format("{:.1f}%", figure);
    default: return figure < 1000 ? std::format("{:.1f} ns", figure) : formatDuration(static_cast<Time>(figure));
    }
}

class RatioReporter final : public benchmark::BenchmarkReporter {
public:
    bool ReportContext(const Context& context) override {
        PrintBasicContext(&std::cerr, context);
        return true;
    }

    void ReportRuns(const std::vector<Run>& runs) override {
        for (const auto& run : runs) {
            const auto& name = run.run_name.function_name;
            if (run.aggregate_name != "median" && run.repetitions > 1) continue;
            m_figures[name] =
                run.counters.contains("figure") ? run.counters.at("figure").value : run.GetAdjustedRealTime();
            if (run.counters.contains("bytes")) m_bytes[name] = run.counters.at("bytes");
        }
    }

    void Finalize() override {
        m_lines = {{"Work", "Tenure", "Against", "Figure", "Ratio", "Goal"}};
        for (const auto& row : comparisons) add(row);
        std::cout << alignColumns(m_lines, {false, true, false, true, false, false}) << '\n';
        for (std::size_t index = 0; index < m_notes.size(); ++index)
            std::cout << std::format("[{}] {}\n", index + 1, m_notes[index]);
        for (const auto& omission : omissions) std::cout << omission << '\n';
        for (const auto& [name, why] : failures) std::cout << "FAILED: " << name << ": " << why << '\n';
    }

private:
    void add(const Comparison& row) {
        using enum Comparison::Goal;
        auto& figures = row.measure == Comparison::Measure::Bytes ? m_bytes : m_figures;
        if (!figures.contains(row.work) ||
            std::ranges::any_of(failures, [&](const auto& failure) { return failure.first.starts_with(row.work); }))
            return;
        const auto baseline = figures[row.work + " | baseline"];
        const auto subject = figures[row.work] - baseline;
        const auto peerFigure = [&](const Comparison::Peer& peer) {
            return figures[row.work + " | " + peer.name] - baseline;
        };
        auto& line = m_lines.emplace_back(
            std::vector<std::string>{row.work + markOf(row.difference), textOf(subject, row.measure), "", "", "", ""});
        const auto judge = [&](const std::string& goal, bool met) {
            line[5] += (line[5].empty() ? "" : "; ") + goal + (met ? " met" : " MISSED");
        };
        if (!row.peers.empty()) {
            const auto best = std::ranges::min_element(row.peers, {}, peerFigure);
            const auto reference = peerFigure(*best);
            auto ratio = row.goal == Faster ? reference / subject : subject / reference;
            if (row.goal == Points) ratio = subject - reference;
            line[2] = best->name;
            for (const auto& peer : row.peers) {
                if (&peer != &*best)
                    line[2] += std::format(" ({} {})", peer.name, textOf(peerFigure(peer), row.measure));
            }
            line[3] = textOf(reference, row.measure);
            line[4] = row.goal == Points ? std::format("{:+.1f} points", ratio)
                                         : std::format("{:.2f}x {}", ratio, row.goal == Faster ? "speed" : "cost");
            if (row.limit)
                judge(std::format("{}{}", *row.limit, row.goal == Points ? "" : "x"),
                      row.goal == Faster ? ratio >= row.limit : ratio <= row.limit);
        }
        if (row.ceiling) judge(textOf(*row.ceiling, row.measure), subject <= row.ceiling);
    }

    std::string markOf(const std::string& note) {
        if (note.empty()) return {};
        if (std::ranges::count(m_notes, note) == 0) m_notes.push_back(note);
        return std::format(" [{}]", std::ranges::find(m_notes, note) - m_notes.begin() + 1);
    }

    std::map<std::string, double> m_figures;
    std::map<std::string, double> m_bytes;
    std::vector<std::vector<std::string>> m_lines;
    std::vector<std::string> m_notes;
};

} // namespace

void compare(Comparison comparison) {
    const auto add = [&](const std::string& name, const Body& body) {
        auto* benchmark = benchmark::RegisterBenchmark(name.c_str(), [=](benchmark::State& state) {
                              try {
                                  body(state);
                              } catch (const std::exception& error) {
                                  state.SkipWithError(error.what());
                                  failures.emplace(name, error.what());
                              }
                          })->UseRealTime();
        if (comparison.runs > 0) benchmark->Iterations(1)->Repetitions(comparison.runs);
    };
    add(comparison.work, comparison.subject);
    for (const auto& peer : comparison.peers) add(comparison.work + " | " + peer.name, peer.body);
    if (comparison.baseline) add(comparison.work + " | baseline", comparison.baseline);
    comparisons.push_back(std::move(comparison));
}

void compareSizes(const std::string& work, std::size_t usual, const std::function<Body(std::size_t)>& body, int runs) {
    const auto count = formatCount(10 * usual);
    compare({.work = std::vformat(work, std::make_format_args(count)),
             .subject = body(10 * usual),
             .peers = {{formatCount(usual), body(usual)}},
             .runs = runs});
}

void leaveOut(const std::string& rows, const std::string& why) {
    omissions.push_back("Left out: " + rows + ", because " + why + ".");
}

} // namespace tenure::bench

int main(int argc, char** argv) try {
    const QTemporaryDir scratch;
    for (const auto* name : {"XDG_CONFIG_HOME", "XDG_RUNTIME_DIR"}) qputenv(name, scratch.path().toUtf8());
    const QTemporaryDir feeds("/dev/shm/tenure-bench-XXXXXX"); // Some programs are killed, and leave theirs.
    qputenv("TENURE_FEED_DIR", feeds.path().toUtf8());
    qputenv("QT_QPA_PLATFORM", "offscreen");
    const QApplication application(argc, argv);
    tenure::ui::applyTheme(true);
    // glibc's locks skip their atomic steps until a second thread has existed, as one has in any real ML program.
    std::jthread([] {}).join();
    if (!tenure::feed::active()) {
        std::cerr << "The benchmarks need the feed on.\n";
        return 2;
    }

    std::vector<std::string> words{argv[0], "--benchmark_repetitions=11", "--benchmark_min_time=0.1",
                                   "--benchmark_enable_random_interleaving=true"};
    words.insert(words.end(), argv + 1, argv + argc);
    std::vector<char*> arguments;
    arguments.reserve(words.size());
    for (auto& word : words) arguments.push_back(word.data());
    auto count = static_cast<int>(arguments.size());
    benchmark::Initialize(&count, arguments.data());
    if (benchmark::ReportUnrecognizedArguments(count, arguments.data())) return 2;

    using namespace tenure::bench;
    for (const auto add : {addEventComparisons, addPoolComparisons, addStoreComparisons, addCacheComparisons,
                           addAppComparisons, addFrameComparisons, addHistoryComparisons, addProbeComparisons,
                           addLibraryComparisons, addCommandComparisons, addServerComparisons})
        add();
    RatioReporter reporter;
    benchmark::RunSpecifiedBenchmarks(&reporter);
    return failures.empty() ? 0 : 1;
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 2;
}
