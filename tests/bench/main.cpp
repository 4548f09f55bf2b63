#include "comparison.h"
#include "theme/theme.h"

#include <tenure/feed/writer.h>

#include <QApplication>
#include <QTemporaryDir>
#include <fmt/core.h>

#include <iostream>
#include <map>
#include <thread>

namespace tenure::bench {
namespace {

std::vector<Comparison> comparisons;

class RatioReporter final : public benchmark::BenchmarkReporter {
public:
    bool ReportContext(const Context& context) override {
        PrintBasicContext(&std::cerr, context);
        return true;
    }

    void ReportRuns(const std::vector<Run>& runs) override {
        for (const auto& run : runs) {
            if (run.aggregate_name != "median") continue;
            m_nanoseconds[run.run_name.function_name] = run.GetAdjustedRealTime();
            if (run.counters.contains("seconds"))
                m_nanoseconds[run.run_name.function_name] = 1e9 * run.counters.at("seconds");
            if (run.counters.contains("bytes")) m_bytes[run.run_name.function_name] = run.counters.at("bytes");
        }
    }

    void Finalize() override {
        const auto line = [](auto... cells) { fmt::print("{:<52} {:>9}  {:<24} {:>9}  {:<14} {}\n", cells...); };
        line("Work", "Figure", "Against", "Figure", "Ratio", "Goal");
        for (const auto& row : comparisons) {
            auto& figures = row.weighs ? m_bytes : m_nanoseconds;
            const auto text = [&](double figure) {
                return row.weighs ? formatBytes(static_cast<std::uint64_t>(figure)) : timeText(figure);
            };
            const auto baseline = figures[row.work + " | baseline"];
            const auto subject = figures[row.work] - baseline;
            const auto reference = figures[row.work + " | " + row.against] - baseline;
            if (subject == 0 || reference == 0) continue;
            const bool faster = row.goal == Comparison::Goal::Faster;
            const auto ratio = faster ? reference / subject : subject / reference;
            const bool met = faster ? ratio >= row.ratio : ratio <= row.ratio;
            line(row.work, text(subject), row.against, text(reference),
                 fmt::format("{:.2f}x {}", ratio, faster ? "speed" : "cost"),
                 row.ratio ? fmt::format("{}x {}", *row.ratio, met ? "met" : "MISSED") : "");
        }
    }

private:
    static std::string timeText(double nanoseconds) {
        return nanoseconds < 1000 ? fmt::format("{:.1f} ns", nanoseconds)
                                  : formatDuration(static_cast<Time>(nanoseconds));
    }

    std::map<std::string, double> m_nanoseconds;
    std::map<std::string, double> m_bytes;
};

} // namespace

void compare(Comparison comparison) {
    const auto add = [&](const std::string& name, const Body& body) {
        auto* benchmark = benchmark::RegisterBenchmark(name.c_str(), body)->UseRealTime();
        if (comparison.isSlow) benchmark->Iterations(1)->Repetitions(7);
    };
    add(comparison.work, comparison.subject);
    add(comparison.work + " | " + comparison.against, comparison.reference);
    if (comparison.baseline) add(comparison.work + " | baseline", comparison.baseline);
    comparisons.push_back(std::move(comparison));
}

} // namespace tenure::bench

int main(int argc, char** argv) {
    const QTemporaryDir scratch;
    for (const auto* name : {"XDG_CONFIG_HOME", "XDG_RUNTIME_DIR"}) qputenv(name, scratch.path().toUtf8());
    qputenv("QT_QPA_PLATFORM", "offscreen");
    const QApplication application(argc, argv);
    tenure::ui::applyTheme(true);
    // glibc's locks skip their atomic steps until a second thread has existed, as one has in any real ML program.
    std::jthread([] {}).join();
    if (!tenure::feed::active()) {
        std::cerr << "The benchmarks need the feed on.\n";
        return 2;
    }

    std::vector<std::string> words{argv[0], "--benchmark_repetitions=11", "--benchmark_min_time=0.2",
                                   "--benchmark_enable_random_interleaving=true"};
    words.insert(words.end(), argv + 1, argv + argc);
    std::vector<char*> arguments;
    arguments.reserve(words.size());
    for (auto& word : words) arguments.push_back(word.data());
    auto count = static_cast<int>(arguments.size());
    benchmark::Initialize(&count, arguments.data());
    if (benchmark::ReportUnrecognizedArguments(count, arguments.data())) return 2;

    tenure::bench::addPoolComparisons();
    tenure::bench::addStoreComparisons();
    tenure::bench::addMonitorComparisons();
    tenure::bench::addHistoryComparisons();
    tenure::bench::addProbeComparisons();
    tenure::bench::RatioReporter reporter;
    benchmark::RunSpecifiedBenchmarks(&reporter);
    return 0;
}
