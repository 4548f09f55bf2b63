#include <tenure/analysis/diagnosis/detectors.h>

#include <tenure/analysis/table_query.h>

#include <format>

namespace tenure {
namespace {

constexpr std::size_t kHoldersListed = 5;

/// The free stretches of the pools that could have served the request.
struct Holes {
    std::optional<std::uint64_t> largestBytes;
    std::uint64_t otherStreamsBytes = 0;
    std::uint64_t privatePoolsBytes = 0;
    struct Pin {
        Tally blocks;
        std::uint64_t besideBytes = 0;
    };
    std::map<std::string, Pin> pins; ///< The blocks next to holes, by holder.
};

void findHolesOf(const Scene& then, const Row& pool, Holes& holes) {
    RowList blocks;
    for (const auto& [id, block] : then.state.rows(Kind::Block)) {
        if (block.parent == pool.id) blocks.push_back(&block);
    }
    std::ranges::sort(blocks, {}, &Row::key);
    std::vector<std::pair<std::uint64_t, std::uint64_t>> ranges;
    for (const auto& [place, bytes] : then.state.layouts().at(pool.id).segments) {
        if (ranges.empty() || ranges.back().second != place.first || !pool.has(flag::kContiguous))
            ranges.emplace_back(place.first, place.first);
        ranges.back().second += bytes;
    }
    const auto granule = std::max<std::uint64_t>(pool.amount, 1);
    for (const auto& [start, end] : ranges) {
        auto cursor = start;
        const auto holeUpTo = [&](std::uint64_t address) {
            const auto bytes = address - std::min(address, cursor);
            holes.largestBytes = std::max(holes.largestBytes.value_or(0), bytes);
            return bytes;
        };
        auto block = std::ranges::lower_bound(blocks, start, {}, &Row::key);
        const auto isInside = [&, last = end] { return block != blocks.end() && (*block)->key < last; };
        auto before = holeUpTo(isInside() ? (*block)->key : end);
        while (isInside()) {
            const auto& pin = **block++;
            cursor = pin.key + ((pin.amount + granule - 1) / granule * granule);
            const auto after = holeUpTo(isInside() ? (*block)->key : end);
            if (const auto beside = std::exchange(before, after) + after; beside > 0) {
                auto& sum = holes.pins[then.holderName(Holding::of(then.device, pin))];
                sum.blocks += {1, pin.amount};
                sum.besideBytes += beside;
            }
        }
    }
}

Holes findHoles(const Scene& then, const Row& mark) {
    Holes holes;
    const auto* own = then.state.find(Kind::Pool, mark.id);
    for (const auto& [id, pool] : then.state.rows(Kind::Pool)) {
        if (pool.parent != then.device || !pool.has(flag::kSegments)) continue;
        const bool isPrivate = pool.has(flag::kPrivate);
        const bool serves = !pool.has(flag::kOneStream) || id == mark.id ||
                            (own != nullptr && !isPrivate && !own->has(flag::kPrivate) && pool.target == own->target);
        const auto& layout = then.state.layouts().at(id);
        if (serves) findHolesOf(then, pool, holes);
        if (!serves)
            (isPrivate ? holes.privatePoolsBytes : holes.otherStreamsBytes) +=
                layout.reservedBytes - std::min(layout.reservedBytes, layout.live.bytes);
    }
    return holes;
}

bool hasExpandableSegments(const Scene& scene) {
    return std::ranges::any_of(scene.trace.state.rows(Kind::Pool),
                               [](const auto& pool) { return pool.second.has(flag::kContiguous); }) ||
           std::ranges::any_of(scene.trace.state.rows(Kind::Note), [&](const auto& note) {
               auto setting = scene.text(note.second.label) + ":" + scene.text(note.second.detail);
               std::erase(setting, ' ');
               return note.second.is(Topic::Setting) && setting.contains("expandable_segments:True");
           });
}

std::string adviceFor(const Scene& then, std::string_view verdict, std::uint64_t requestBytes) {
    const bool isTorch = then.trace.process.origin != Origin::Library;
    if (verdict == "outside_pool")
        return "See with nvidia-smi what else is on the device: other processes, or libraries with allocators of their "
               "own.";
    if (verdict == "fragmented") {
        return isTorch && !hasExpandableSegments(then)
                   ? "Set PYTORCH_CUDA_ALLOC_CONF=expandable_segments:True, which lets free pages be joined."
                   : "Allocate the blocks that pin the holes before the short-lived ones, or free them sooner.";
    }
    const auto& usage = then.state.usage(then.device);
    if (requestBytes > usage.live.bytes)
        return "The request is larger than all that was in use, so check the shape that it was computed from.";
    switch (static_cast<Category>(std::ranges::max_element(usage.bytesByCategory) - usage.bytesByCategory.begin())) {
    case Category::Activations:
        return "Activations are the largest part: use smaller batches, or recompute them in the backward pass.";
    case Category::KvCache: return "The KV cache is the largest part: allow fewer or shorter sequences.";
    case Category::Weights:
    case Category::Gradients:
    case Category::Optimizer:
        return "The model's own state is the largest part: shard or offload it, or keep it in a narrower type.";
    default: return {};
    }
}

} // namespace

/// Free or outside bytes that could have covered the request count only above 5% of the capacity: every full device has
/// a few.
Finding explainOutOfMemory(const Scene& scene, const Journal::Incident& incident) {
    const auto& mark = incident.mark;
    const auto& history = scene.trace.history;
    const auto moment = !history.empty() && incident.moment > history.first()
                            ? std::optional(momentOf(scene.trace, incident.moment))
                            : std::nullopt;
    const Scene then(scene.trace, moment ? *moment : scene.moment, mark.parent);
    Finding finding{.kind = FindingKind::OutOfMemory, .device = mark.parent, .moment = incident.moment};
    const auto note = [&](const char* name, std::optional<std::uint64_t> bytes) {
        if (bytes && *bytes != kUnknown) finding.evidence.push_back({"The device", name, formatBytes(*bytes)});
    };
    const auto holes = moment ? findHoles(then, mark) : Holes();
    const auto apart = holes.otherStreamsBytes + holes.privatePoolsBytes;
    note("Requested", mark.amount);
    note("In use", incident.liveBytes);
    note("Free in the pool", mark.target);
    note("Largest hole", holes.largestBytes);
    note("Free on the device", mark.key);
    if (holes.otherStreamsBytes > 0) note("Free for other streams only", holes.otherStreamsBytes);
    if (holes.privatePoolsBytes > 0) note("Free in private pools", holes.privatePoolsBytes);

    std::string cause;
    if (mark.target != kUnknown && mark.key != kUnknown) {
        const auto* device = scene.state.find(Kind::Device, mark.parent);
        const auto freeBytes = mark.target + mark.key;
        const auto obtainable = std::max(incident.liveBytes + mark.target + apart,
                                         moment ? then.state.usage(mark.parent).reservedBytes : 0) +
                                mark.key;
        const auto capacity = device != nullptr && device->amount != 0 ? device->amount : obtainable;
        const auto outside = capacity - std::min(capacity, obtainable);
        if (outside > 0) note("Held outside the pool", outside);
        finding.verdict = "full";
        cause = std::format(" and only {} free", formatBytes(freeBytes));
        if (freeBytes >= mark.amount && freeBytes > capacity / 20) {
            finding.verdict = "fragmented";
            cause = std::format(" and {} free, but not in one piece", formatBytes(freeBytes));
        } else if (freeBytes + outside >= mark.amount && outside > capacity / 20) {
            finding.verdict = "outside_pool";
            cause += ", because " + formatBytes(outside) + " were held outside the pool";
        }
    }
    if (moment) {
        for (const auto& row : runQuery(then, {.table = TableId::Holders, .count = kHoldersListed}).rows) {
            finding.evidence.push_back({"Largest holders then", std::get<std::string>(row.cells.front()),
                                        format(row.cells.back(), Unit::Bytes)});
            if (finding.culprit.empty()) finding.culprit = finding.evidence.back().name;
        }
        finding.advice = adviceFor(then, finding.verdict, mark.amount);
    }
    if (finding.verdict == "fragmented") {
        std::vector<std::pair<std::string, Holes::Pin>> pins(holes.pins.begin(), holes.pins.end());
        std::ranges::stable_sort(pins, std::greater(), [](const auto& pin) { return pin.second.besideBytes; });
        pins.resize(std::min(pins.size(), kHoldersListed));
        for (const auto& [holder, pin] : pins)
            finding.evidence.push_back(
                {"Blocks that pin the holes", holder,
                 formatCount(pin.blocks.count, "tensor") + ", " + formatBytes(pin.blocks.bytes)});
        if (!pins.empty()) finding.culprit = pins.front().first;
    }

    auto asker = incident.ownerName != 0 ? quote(scene.text(incident.ownerName)) : scene.trace.site(mark.stack).name;
    if (finding.verdict != "fragmented" && mark.amount > incident.liveBytes)
        finding.culprit = incident.ownerName != 0 ? scene.text(incident.ownerName) : asker;
    finding.summary =
        std::format("At {}, {} asked {} for {}{}, with {} in use{}.{}", scene.when(mark.since),
                    asker.empty() ? "the program" : asker, format(scene.deviceName(mark.parent), Unit::Text),
                    formatBytes(mark.amount), mark.label != 0 ? " for " + quote(scene.text(mark.label)) : "",
                    formatBytes(incident.liveBytes), cause, repeatsOf(scene, incident));
    return finding;
}

} // namespace tenure
