#include <tenure/exports/prometheus.h>

#include <tenure/trace/snapshot_schema.h>

#include <format>
#include <set>

namespace tenure {
namespace {

/// Prometheus wants all the samples of one name together.
class MetricFamilies {
public:
    /// What is unknown is left out.
    void add(std::string_view name, std::string_view help, const std::string& labels,
             std::optional<std::uint64_t> value) {
        if (!value) return;
        auto& text = m_texts[name];
        if (text.empty())
            text = std::format("# HELP tenure_{0} {1}\n# TYPE tenure_{0} {2}\n", name, help,
                               name.ends_with("_total") ? "counter" : "gauge");
        text += std::format("tenure_{}{{{}}} {}\n", name, labels, *value);
    }

    [[nodiscard]] std::string text() const {
        std::string all;
        for (const auto& [name, family] : m_texts) all += family;
        return all;
    }

private:
    std::map<std::string_view, std::string> m_texts;
};

std::string metricLabel(std::string_view name, std::string_view value) {
    constexpr std::size_t kLongest = 100;
    auto text = "," + std::string(name) + "=\"";
    for (const char letter : printable(value.substr(0, kLongest)))
        text.append(letter == '"' || letter == '\\' ? 1 : 0, '\\') += letter;
    return text + '"';
}

void addDevice(MetricFamilies& families, const Scene& scene, const Row& device, const std::string& process) {
    const auto labels = process + metricLabel("device", Scene::keyOf(device).text());
    const auto& usage = scene.state.usage(device.id);
    families.add("live_bytes", "Bytes in use.", labels, usage.live.bytes);
    families.add("live_blocks", "Blocks in use.", labels, usage.live.count);
    families.add("peak_live_bytes", "The most bytes that have been in use.", labels,
                 scene.total(device.id, Metric::PeakLiveBytes));
    families.add("reserved_bytes", "Bytes that the allocators hold from the device.", labels,
                 scene.reservedBytes(device.id));
    families.add("peak_reserved_bytes", "The most bytes that have been reserved.", labels,
                 scene.total(device.id, Metric::PeakReservedBytes));
    families.add("allocations_total", "Blocks allocated.", labels, scene.total(device.id, Metric::Allocations));
    families.add("capacity_bytes", "The size of the device.", labels,
                 device.amount != 0 ? std::optional(device.amount) : std::nullopt);
    families.add("headroom_bytes", "The capacity, less the peak and what is held outside the pool.", labels,
                 Scene(scene.trace, device.id).headroomBytes());
    families.add("outside_pool_bytes", "Held on the device by anything but the process's pools.", labels,
                 scene.state.metric(device.id, Metric::OutsideBytes));
    families.add("resident_outside_tensors_bytes", "Private resident memory, less CPU tensors.", labels,
                 scene.state.metric(device.id, Metric::ResidentBytes));
    for (std::size_t category = 0; category < kCategories; ++category)
        families.add("category_live_bytes", "Bytes in use, by what they are for.",
                     labels + metricLabel("category", snapshot::kCategoryKeys.at(category)),
                     usage.bytesByCategory.at(category));
}

/// The oldest open cache of each name, so that a counter never mixes two.
void addCaches(MetricFamilies& families, const Scene& scene, const std::string& process) {
    constexpr std::size_t kMostCaches = 16;
    std::set<std::string> seen;
    for (const auto* cache : oldestFirst(scene.state.rows(Kind::Cache))) {
        const auto labels = process + metricLabel("cache", scene.trace.texts[cache->label]);
        if (cache->has(flag::kClosed) || seen.size() == kMostCaches || !seen.insert(labels).second) continue;
        families.add("cache_hits_total", "Lookups that hit.", labels, scene.hits(cache->id));
        families.add("cache_misses_total", "Lookups that missed.", labels,
                     scene.state.metric(cache->id, Metric::Misses));
        families.add("cache_evictions_total", "Entries dropped to make room.", labels,
                     scene.state.metric(cache->id, Metric::Evictions));
    }
}

} // namespace

std::string prometheusText(std::span<const Scene> scenes) {
    constexpr std::size_t kMostDevices = 32;
    MetricFamilies families;
    std::set<std::string> seen;
    for (const auto& scene : scenes) {
        const auto& process = scene.trace.process;
        const auto labels = std::format("pid=\"{}\"", process.pid) + metricLabel("program", process.name) +
                            metricLabel("origin", kOriginKeys.at(variantOf(process.origin))) +
                            (process.rank ? metricLabel("rank", std::to_string(*process.rank)) : "");
        if (!seen.insert(labels).second) continue;
        const bool runs = scene.trace.liveness == Liveness::Running;
        families.add("process_up", "1 while the program runs, and 0 if it was killed or crashed.", labels,
                     runs ? 1 : 0);
        for (std::size_t number = 0; number < kFindingKeys.size(); ++number) {
            const auto kind = static_cast<FindingKind>(number);
            if (std::ranges::count(scene.diagnosis->unanswered, kind, &Unanswered::kind) == 0)
                families.add("findings", "Findings of a kind, where it can be judged.",
                             labels + metricLabel("kind", kFindingKeys.at(number)),
                             std::ranges::count(scene.diagnosis->findings, kind, &Finding::kind));
        }
        if (!runs) continue;
        families.add("lost_events_total", "Events that the exporter could not follow.", labels,
                     scene.journal.lostEvents);
        if (process.origin == Origin::Library) {
            families.add("kernels_loaded", "Kernels that are loaded.", labels, scene.state.rows(Kind::Kernel).size());
            families.add("kernel_references", "References to all kernels.", labels, scene.references());
        }
        const auto devices = scene.devices();
        for (const auto* device : std::span(devices).first(std::min(devices.size(), kMostDevices)))
            addDevice(families, scene, *device, labels);
        addCaches(families, scene, labels);
    }
    return families.text();
}

} // namespace tenure
