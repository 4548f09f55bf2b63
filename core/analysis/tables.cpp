#include <tenure/analysis/tables.h>

#include <tenure/analysis/events_table.h>

#include <algorithm>
#include <format>

namespace tenure {
namespace {

using S = const Scene&;
using R = const Row&;

Value knownUnlessZero(std::uint64_t number) {
    return number != 0 ? Value(number) : Value();
}
Value textUnlessEmpty(S scene, Ref ref) {
    return ref != 0 ? Value(scene.text(ref)) : Value();
}
Value labelOf(S scene, R row) {
    return row.label != 0 ? scene.text(row.label) : "(unnamed)";
}
Value detailOf(S scene, R row) {
    return textUnlessEmpty(scene, row.detail);
}
Value amountOf(S, R row) {
    return row.amount;
}
Value keyOf(S, R row) {
    return row.key;
}
Value targetOf(S, R row) {
    return row.target;
}
Value sinceOf(S scene, R row) {
    return scene.sinceOf(row) ? Value(static_cast<std::uint64_t>(row.since)) : Value();
}

Value siteNameOf(S scene, R row) {
    const auto& site = scene.trace.site(row.stack).name;
    return site.empty() ? Value() : site;
}

Value poolNameOf(S scene, R row) {
    const auto* pool = row.kind == Kind::Pool ? &row : scene.state.find(Kind::Pool, row.parent);
    return pool != nullptr ? labelOf(scene, *pool) : Value();
}

/// Known for the pools that serve one stream, and for their blocks.
Value streamOf(S scene, R row) {
    const auto* pool = row.kind == Kind::Pool ? &row : scene.state.find(Kind::Pool, row.parent);
    return pool != nullptr && pool->has(flag::kOneStream) ? Value(row.target) : Value();
}

const PoolLayout& layoutOf(S scene, R pool) {
    return scene.state.layouts().at(pool.id);
}

void eachPool(S scene, Id, const RowSink& sink) {
    for (const auto& [id, pool] : scene.state.rows(Kind::Pool)) {
        if (pool.parent == scene.device && layoutOf(scene, pool).rowCount > 1) sink(pool);
    }
}

Value ageOf(S scene, R row) {
    if (!scene.sinceOf(row)) return {};
    return static_cast<std::uint64_t>(std::max<Time>(scene.now - row.since, 0));
}
template <Metric Which> Value metricOf(S scene, R row) {
    return valueOf(scene.state.metric(row.id, Which));
}
Value lastLaunchOf(S scene, R row) {
    const auto time = scene.state.metric(row.id, Metric::LastLaunch).value_or(0);
    return time != 0 ? Value(std::max(time, static_cast<std::uint64_t>(scene.now)) - time) : Value();
}
Value targetBytes(S scene, R hold) {
    const auto* block = scene.state.find(Kind::Block, hold.target);
    return block != nullptr ? Value(block->amount) : Value();
}

Value holdersOf(S scene, R kernel) {
    std::string names;
    for (const auto& holder : scene.holdersOf(kernel.id))
        names += (names.empty() ? "" : ", ") + scene.ownerName(holder.owner);
    return names;
}

Value hitRateOf(S scene, R cache) {
    const auto lookups = scene.state.metric(cache.id, Metric::Lookups).value_or(0);
    if (lookups == 0) return {};
    return static_cast<double>(scene.hits(cache.id).value_or(0)) / static_cast<double>(lookups);
}

Value graphStateOf(S, R graph) {
    std::string state = graph.has(flag::kSaved) ? "saved" : "not saved";
    if (graph.has(flag::kClosed)) state = "removed, still held";
    return state + (graph.has(flag::kCaptured) ? ", captured" : "");
}

Value environBytesOf(S scene, R row) {
    std::uint64_t bytes = 0;
    for (const auto* hold : scene.holdsIn(Role::EnvironValue, row.id)) {
        if (const auto* block = scene.state.find(Kind::Block, hold->target)) bytes += block->amount;
    }
    return bytes;
}

template <Kind Which> void eachOfKind(S scene, Id, const RowSink& sink) {
    for (const auto& [id, row] : scene.state.rows(Which)) sink(row);
}

void eachBlock(S scene, Id, const RowSink& sink) {
    for (const auto& [id, block] : scene.state.rows(Kind::Block)) {
        if (scene.state.deviceOf(block) == scene.device) sink(block);
    }
}

/// Owners of one name count as one holder, or a thousand requests would be a thousand rows. key: blocks; amount: bytes.
void eachHolder(S scene, Id, const RowSink& sink) {
    HashMap<std::pair<std::string, std::uint8_t>, Row> holders;
    for (const auto& [holding, tally] : scene.state.holdings()) {
        if (holding.device != scene.device) continue;
        const std::pair key(scene.holderName(holding), holding.category);
        const Row first{.id = boost::hash_value(key) | 1,
                        .owner = holding.owner,
                        .stack = holding.stack,
                        .variant = holding.category,
                        .flags = holding.isOlder ? flag::kOlder : std::uint16_t{0}};
        auto& row = holders.try_emplace(key, first).first->second;
        row.owner = std::min(row.owner, holding.owner);
        row.key += tally.count;
        row.amount += tally.bytes;
    }
    for (const auto& [key, row] : holders) sink(row);
}

/// key: misses; target: evictions; amount: nanoseconds.
void eachMissedKey(S scene, Id cache, const RowSink& sink) {
    if (cache == 0) cache = scene.mainCache();
    const auto* keys = lookUp(scene.journal.missedKeys, cache);
    if (keys == nullptr) return;
    for (const auto& [hash, key] : *keys) {
        sink({.id = hash,
              .parent = cache,
              .target = key.evictions,
              .key = key.misses,
              .amount = key.buildNanoseconds,
              .label = key.text});
    }
}

Value whyMissed(S scene, R key) {
    if (key.key > 1 && key.target > 0) return "evicted earlier";
    if (const auto* study = scene.diagnosis != nullptr ? scene.diagnosis->studyOf(key.parent) : nullptr) {
        if (const auto twin = std::ranges::find(study->twins, key.id, &CacheStudy::Twin::hash);
            twin != study->twins.end())
            return "new: " + twin->difference;
    }
    return key.key > 1 ? "missed again" : "new";
}

void eachHandle(S scene, Id, const RowSink& sink) {
    for (const auto& [id, hold] : scene.state.holds(Role::Handle)) sink(hold);
}

std::vector<TableSpec> makeTableSpecs() {
    using enum Unit;
    using enum Look;
    const Column name{"name", "Name", "The name that the program gave it.", Text, Plain, labelOf};
    const Column owner{"owner", "Owner", "For whom it was taken. One that is gone should hold nothing.",
                       Text,    Muted,   [](S scene, R row) -> Value { return scene.ownerName(row.owner); }};
    const Column age{"age_ns", "Age", "How long it has been held.", Duration, Muted, ageOf};
    const Column since{"since_ns", "Since", "When it was taken, from the program's start.", Moment, Hidden, sinceOf};
    const Column device{"device", "Device", "The device that it is on.",
                        Text,     Hidden,   [](S scene, R row) { return scene.deviceName(scene.state.deviceOf(row)); }};
    const Column site{"taken_at", "Taken at", "The call that took it.", Text, Hidden, siteNameOf};
    const Column stream{"stream",    "Stream", "The stream whose requests it serves; 0x0 is the default stream.",
                        Hexadecimal, Muted,    streamOf};
    const auto shown = [](Column column, Look look) {
        column.look = look;
        return column;
    };
    return {
        {TableId::Tensors,
         "tensors",
         Kind::Block,
         {name,
          {"type", "Type", "Element type and shape.", Text, Muted, detailOf},
          {"owner", "Owner", "For whom it was taken, or the code that allocated it.", Text, Muted,
           [](S scene, R row) -> Value { return scene.holderName(Holding::of(0, row)); }},
          {"category", "Category", "What the memory is for.", Text, Muted,
           [](S, R row) -> Value { return std::string(kCategoryNames[row.category()]); }},
          age,
          {"bytes", "Size", "Bytes requested, before rounding.", Bytes, Bar, amountOf},
          device,
          {"address", "Address", "Where it starts on the device.", Hexadecimal, Hidden, keyOf},
          since,
          site,
          {"pool", "Pool", "", Text, Hidden, poolNameOf},
          shown(stream, Hidden)},
         5,
         eachBlock},
        {TableId::Holders,
         "holders",
         Kind::None,
         {{"holder", "Holder", "An owner or the code that allocated, and what the memory is for.", Text, Plain,
           [](S scene, R row) -> Value {
               return std::format("{} · {}", scene.holderName(Holding::of(0, row)), kCategoryNames[row.category()]);
           }},
          {"tensors", "Tensors", "Live blocks.", Count, Plain, keyOf},
          {"bytes", "Size", "Bytes requested, before rounding.", Bytes, Bar, amountOf}},
         2,
         eachHolder},
        {TableId::Kernels,
         "kernels",
         Kind::Kernel,
         {name,
          {"references", "References", "The kernel is unloaded when this reaches zero.", Count, Bar,
           [](S scene, R row) -> Value { return scene.state.references(row.id); }},
          {"holders", "Holders", "The owners that have references.", Text, Muted, holdersOf},
          {"trend", "Trend", "References over the time shown in the chart.", Text, Trend, [](S, R) { return Value(); }},
          {"launches", "Launches", "Since it was loaded.", Count, Plain, metricOf<Metric::Launches>},
          {"last_launch_ago_ns", "Last launch", "The time since its latest launch.", Ago, Muted, lastLaunchOf},
          device,
          {"binary_bytes", "Binary size", "", Bytes, Hidden, [](S, R row) { return knownUnlessZero(row.amount); }},
          {"since_ns", "Loaded at", "", Moment, Hidden, since.get},
          {"load_ns", "Load time", "", Duration, Hidden, [](S, R row) { return knownUnlessZero(row.key); }}},
         1,
         eachOfKind<Kind::Kernel>},
        {TableId::Caches,
         "caches",
         Kind::Cache,
         {{"name", "Name", name.help, Text, Plain,
           [](S scene, R row) -> Value { return scene.text(row.label) + (row.has(flag::kClosed) ? " (closed)" : ""); }},
          {"hit_rate", "Hit rate", "Hits as a share of all lookups since the cache began.", Fraction, Plain, hitRateOf},
          {"hits", "Hits", "Since the cache began.", Count, Plain,
           [](S scene, R row) { return valueOf(scene.hits(row.id)); }},
          {"misses", "Misses", "Since the cache began.", Count, Plain, metricOf<Metric::Misses>},
          {"evictions", "Evictions", "Entries dropped to make room.", Count, Plain, metricOf<Metric::Evictions>},
          {"entries", "Entries", "Held now.", Count, Plain, metricOf<Metric::Entries>},
          {"capacity", "Capacity", "", Count, Hidden, [](S, R row) { return knownUnlessZero(row.amount); }},
          {"bytes", "Size", "", Bytes, Hidden, metricOf<Metric::CachedBytes>},
          {"capacity_bytes", "Size limit", "", Bytes, Hidden, [](S, R row) { return knownUnlessZero(row.key); }},
          {"miss_ns", "Time on misses", "", Duration, Hidden, metricOf<Metric::MissNanoseconds>},
          {"policy", "Policy", "", Text, Hidden, detailOf}},
         2,
         eachOfKind<Kind::Cache>},
        {TableId::MissedKeys,
         "missed-keys",
         Kind::None,
         {{"key", "Key", "What was looked up.", Text, Plain,
           [](S scene, R row) -> Value {
               return row.label != 0 ? scene.text(row.label) : std::format("hash {:016x}", row.id);
           }},
          {"why", "Why", "A new key may be the near twin of a known one.", Text, Plain, whyMissed},
          {"misses", "Misses", "While the monitor was watching.", Count, Plain, keyOf},
          {"evictions", "Evictions", "While the monitor was watching.", Count, Muted, targetOf},
          {"build_ns", "Time", "Spent building this entry, over all its misses.", Duration, Plain,
           [](S, R row) { return knownUnlessZero(row.amount); }}},
         4,
         eachMissedKey},
        {TableId::Graphs,
         "graphs",
         Kind::Graph,
         {name,
          {"state", "State", "Whether it is saved in the graph session, and has an executable form.", Text, Muted,
           graphStateOf},
          {"nodes", "Nodes", "Operations and inputs.", Count, Plain,
           [](S scene, R row) -> Value { return std::uint64_t{scene.nodesOf(row.id).size()}; }},
          {"runs", "Runs", "Through the registry's runner.", Count, Plain, metricOf<Metric::Launches>},
          {"last_run_ago_ns", "Last run", "", Ago, Hidden, lastLaunchOf},
          shown(owner, Hidden),
          {"id", "Graph id", "", Number, Hidden, keyOf},
          {"options", "Options", "", Text, Hidden, detailOf},
          {"source_graph", "Source graph", "", Text, Hidden,
           [](S, R row) -> Value { return row.has(flag::kHasSource) ? "kept" : "none"; }},
          since,
          site},
         0,
         eachOfKind<Kind::Graph>},
        {TableId::Nodes,
         "nodes",
         Kind::Node,
         {name,
          {"operation", "Operation", "", Text, Plain, detailOf},
          {"graph", "Graph", "", Text, Muted,
           [](S scene, R row) {
               const auto* graph = scene.state.find(Kind::Graph, row.parent);
               return graph != nullptr ? labelOf(scene, *graph) : Value();
           }},
          {"position", "Position", "", Number, Plain, keyOf}},
         2,
         eachOfKind<Kind::Node>},
        {TableId::Services,
         "services",
         Kind::Service,
         {{"role", "Role", "What it does for the program.", Text, Plain, detailOf},
          {"name", "Name", name.help, Text, Muted, [](S scene, R row) { return textUnlessEmpty(scene, row.label); }},
          device,
          since},
         0,
         eachOfKind<Kind::Service>},
        {TableId::Environs,
         "environs",
         Kind::Environ,
         {name,
          owner,
          {"values", "Values", "Keys that have a value.", Count, Plain,
           [](S scene, R row) -> Value { return std::uint64_t{scene.holdsIn(Role::EnvironValue, row.id).size()}; }},
          {"bytes", "Size", "Of all its values.", Bytes, Plain, environBytesOf},
          {"handle", "Handle", "", Number, Hidden, keyOf},
          since,
          site},
         0,
         eachOfKind<Kind::Environ>},
        {TableId::Handles,
         "handles",
         Kind::Hold,
         {{"name", "Name", name.help, Text, Plain, detailOf},
          owner,
          {"bytes", "Size", "Known where the object is a tensor.", Bytes, Plain, targetBytes},
          age,
          {"handle", "Handle", "", Number, Hidden, keyOf},
          since,
          site},
         3,
         eachHandle},
        {TableId::Owners,
         "owners",
         Kind::Owner,
         {name,
          {"since_ns", "Opened at", "", Moment, Plain, since.get},
          {"closed_ns", "Closed at", "", Moment, Plain,
           [](S, R row) { return row.has(flag::kClosed) ? Value(row.key) : Value(); }},
          site},
         0,
         eachOfKind<Kind::Owner>},
        {TableId::Pools,
         "pools",
         Kind::Pool,
         {name,
          stream,
          {"tensors", "Tensors", "Live blocks.", Count, Muted,
           [](S scene, R row) -> Value { return layoutOf(scene, row).live.count; }},
          {"bytes", "In use", "Bytes requested, before rounding.", Bytes, Plain,
           [](S scene, R row) -> Value { return layoutOf(scene, row).live.bytes; }},
          {"reserved_bytes", "Reserved", "Taken from the device.", Bytes, Plain,
           [](S scene, R row) {
               return row.has(flag::kSegments) ? Value(layoutOf(scene, row).reservedBytes) : Value();
           }},
          device},
         4,
         eachPool},
        eventsTable(),
    };
}

} // namespace

const std::vector<TableSpec>& tableSpecs() {
    static const auto kSpecs = makeTableSpecs();
    return kSpecs;
}

std::string_view nounOf(Kind kind) {
    constexpr std::array<std::string_view, kStateKinds> kNouns{
        "",       "Device", "Pool",       "Owner",   "Cache",  "Service",    "Segment", "Tensor",
        "Kernel", "Graph",  "Graph node", "Environ", "Handle", "Annotation", "Note",    "Counter"};
    return isState(kind) ? kNouns.at(variantOf(kind)) : "";
}

} // namespace tenure
