#include "check.h"

#include <tenure/analysis/diagnosis/diagnose.h>
#include <tenure/exports/report.h>

#include <CLI/CLI.hpp>

#include <charconv>
#include <format>

namespace tenure::cli {
namespace {

/// The number at the start, and in lower case what follows it.
std::optional<std::pair<double, std::string>> numberAndUnit(std::string text) {
    std::erase(text, ' ');
    double number = 0;
    const auto [rest, error] = std::from_chars(text.data(), text.data() + text.size(), number);
    if (error != std::errc() || !std::isfinite(number) || number < 0) return std::nullopt;
    return std::pair(number, CLI::detail::to_lower(rest));
}

/// "2GiB", "2 gb", "1.5G". Only kB, MB, GB and TB count in thousands.
Result<std::uint64_t> parseSize(const std::string& text) {
    const auto size = numberAndUnit(text);
    const auto unit = size ? size->second : "?";
    const auto power = unit.empty() || unit == "b" ? 0 : std::string_view("kmgt").find(unit.front()) + 1;
    const auto suffix = unit.substr(power > 0 ? 1 : 0);
    const auto bytes = size ? size->first * std::pow(power > 0 && suffix == "b" ? 1000 : 1024, power) : 0;
    if ((!suffix.empty() && suffix != "b" && (power == 0 || (suffix != "i" && suffix != "ib"))) || bytes >= 0x1p63)
        return fail(ErrorCode::Input, "--max-peak takes a size such as 2GiB, 2 GB or 1.5G, not " + text);
    return static_cast<std::uint64_t>(std::llround(bytes));
}

Result<std::pair<std::string, double>> parseHitRate(const std::string& text) {
    const auto equals = text.rfind('=');
    const auto rate = numberAndUnit(text.substr(equals + 1));
    if (equals == std::string::npos || !rate || rate->first > 100 || (!rate->second.empty() && rate->second != "%"))
        return fail(ErrorCode::Input,
                    "--min-hit-rate takes a cache and a percentage, such as operators=90, not " + text);
    return std::pair(text.substr(0, equals), rate->first / 100);
}

class Checker {
public:
    Checker(const Opened& opened, bool onOneDevice) : m_onOneDevice(onOneDevice), m_scenes(opened.scenes()) {

        m_diagnoses.resize(m_scenes.size());
        for (const auto& scene : m_scenes) {
            for (const auto& warning : scene.warnings()) doubt(scene, "the source is not whole. " + warning);
        }
        m_isWhole = m_doubts.empty();
    }

    void checkPeak(std::uint64_t limit) {
        const auto before = mark();
        std::uint64_t highest = 0;
        for (const auto& scene : m_scenes) {
            if (scene.trace.process.isTorchSnapshot() && scene.trace.now == scene.trace.watchedFrom)
                doubt(scene, "the peak is unknown, because the snapshot has no history");
            for (const auto* device : scene.devices()) {
                const auto peak = m_onOneDevice && device->id != scene.device
                                      ? 0
                                      : scene.total(device->id, Metric::PeakLiveBytes).value_or(0);
                highest = std::max(highest, peak);
                if (peak <= limit) continue;
                auto text = std::format("the peak on {} is {}, which is {} over {}", Scene::keyOf(*device).text(),
                                        formatBytes(peak), formatBytes(peak - limit), formatBytes(limit));
                if (const auto* parts = diagnosisOf(scene).peakOf(device->id);
                    parts != nullptr && !parts->parts.empty()) {
                    const auto& part = parts->parts.front();
                    text += std::format("; the largest part is {} of {} from {}", formatBytes(part.bytes),
                                        part.category, part.holder());
                }
                failed(scene, printable(text) + "\n");
            }
        }
        passedUnless(before, std::format("the peak is {}, within {}", formatBytes(highest), formatBytes(limit)));
    }

    void checkHitRate(const std::string& name, double least) {
        const auto before = mark();
        std::optional<double> lowest;
        std::set<std::string> known;
        for (const auto& scene : m_scenes) {
            std::uint64_t hits = 0;
            std::uint64_t lookups = 0;
            std::string advice;
            for (const auto& [id, cache] : scene.state.rows(Kind::Cache)) {
                if (*known.insert(scene.text(cache.label)).first != name) continue;
                hits += scene.hits(id).value_or(0);
                lookups += scene.state.metric(id, Metric::Lookups).value_or(0);
                if (const auto* study = diagnosisOf(scene).studyOf(id);
                    study != nullptr && study->recommendedCapacity > cache.amount)
                    advice = ". " + adviceOn(*study, cache.amount);
            }
            if (lookups == 0) continue;
            const auto rate = static_cast<double>(hits) / static_cast<double>(lookups);
            lowest = std::min(lowest.value_or(1), rate);
            if (rate < least)
                failed(scene, std::format("the hit rate of {} is {}, under {}{}\n", quote(printable(name)),
                                          formatFraction(rate), formatFraction(least), advice));
        }
        if (!lowest && known.contains(name)) m_doubts.push_back("the hit rate of " + quote(name) + " is unknown");
        if (!known.contains(name))
            m_doubts.push_back("there is no cache " + quote(name) + "; the source has " +
                               (known.empty() ? "none" : CLI::detail::join(known, ", ")));
        passedUnless(before, std::format("the hit rate of {} is {}", quote(printable(name)),
                                         formatFraction(lowest.value_or(0))));
    }

    void checkFindings(FindingKind kind) {
        const auto before = mark();
        const std::string key(kFindingKeys.at(variantOf(kind)));

        for (const auto& scene : m_scenes) {
            for (const auto& finding : diagnosisOf(scene).findings) {
                if (finding.kind == kind) failed(scene, findingText(finding));
            }
            for (const auto& each : diagnosisOf(scene).unanswered) {
                // A helper process that has held next to nothing has no run of its own to judge.
                const bool isMinor = kind == FindingKind::Growth &&
                                     highestPeakOf(scene.trace) <= highestPeakOf(m_scenes.front().trace) / 10 &&
                                     &scene != m_scenes.data();
                if (each.kind == kind && !isMinor) doubt(scene, key + " cannot be ruled out: " + each.why);
            }
        }
        passedUnless(before, "no " + key);
    }

    [[nodiscard]] Result<int> finish() const {
        TENURE_CHECK(writeFile("-", [&](const Sink& sink) { sink(m_text); }));
        if (m_failures == 0 && !m_doubts.empty()) return fail(ErrorCode::Input, m_doubts.front());
        return m_failures > 0 ? 1 : 0;
    }

private:
    const Diagnosis& diagnosisOf(const Scene& scene) {
        auto& diagnosis = m_diagnoses[static_cast<std::size_t>(&scene - m_scenes.data())];
        return diagnosis ? *diagnosis : diagnosis.emplace(diagnose(scene));
    }
    [[nodiscard]] std::string where(const Scene& scene) const {
        return m_scenes.size() > 1 ? formatProcess(scene.trace.process) + ": " : "";
    }
    [[nodiscard]] std::size_t mark() const { return m_failures + m_doubts.size(); }
    void doubt(const Scene& scene, const std::string& why) { m_doubts.push_back(where(scene) + why); }
    void failed(const Scene& scene, const std::string& text) {
        ++m_failures;
        m_text += "FAILED  " + where(scene) + text;
    }
    void passedUnless(std::size_t before, const std::string& text) {
        if (mark() == before && m_isWhole) m_text += "passed  " + text + "\n";
    }

    bool m_onOneDevice;
    bool m_isWhole = true;
    std::vector<Scene> m_scenes;
    std::vector<std::optional<Diagnosis>> m_diagnoses;
    std::string m_text;
    std::size_t m_failures = 0;
    std::vector<std::string> m_doubts;
};

} // namespace

Result<int> check(const SourceOptions& source, const CheckOptions& options) {
    if (!options.maxPeak && options.minHitRates.empty() && options.failOn.empty())
        return fail(ErrorCode::Input, "give --max-peak, --min-hit-rate or --fail-on (see --help)");
    TENURE_TRY(limit, parseSize(options.maxPeak.value_or("0")));
    std::vector<std::pair<std::string, double>> rates;
    for (const auto& text : options.minHitRates) {
        TENURE_TRY(rate, parseHitRate(text));
        rates.push_back(rate);
    }
    TENURE_TRY(opened, Opened::from(source));
    Checker checker(opened, !source.device.empty());
    if (options.maxPeak) checker.checkPeak(limit);
    for (const auto& [name, least] : rates) checker.checkHitRate(name, least);
    for (const auto& key : options.failOn)
        checker.checkFindings(static_cast<FindingKind>(std::ranges::find(kFindingKeys, key) - kFindingKeys.begin()));
    return checker.finish();
}

} // namespace tenure::cli
