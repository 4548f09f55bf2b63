#include <tenure/trace/snapshot_schema.h>

#include <algorithm>

namespace tenure::snapshot {
namespace {

using enum Member;

constexpr std::array<std::string_view, 2> kDeviceKinds{nameOf(DeviceKind::Host), nameOf(DeviceKind::Cuda)};
constexpr std::array<std::string_view, 6> kRoleKeys{"kernel_reference", "handle", "environ_value",
                                                    "stored",           "lease",  "link"};
constexpr std::array<std::string_view, kMetrics> kMetricKeys{"peak_live_bytes",
                                                             "peak_reserved_bytes",
                                                             "allocations",
                                                             "untracked_blocks",
                                                             "untracked_live_bytes",
                                                             "untracked_reserved_bytes",
                                                             "lookups",
                                                             "misses",
                                                             "evictions",
                                                             "entries",
                                                             "cached_bytes",
                                                             "miss_ns",
                                                             "launches",
                                                             "last_launch_ns",
                                                             "outside_bytes",
                                                             "resident_bytes"};
constexpr std::array<std::string_view, 2> kTopicKeys{"warning", "setting"};

template <typename AnyRow, typename Use> auto withMember(AnyRow& row, Member member, Use use) {
    switch (member) {
    case Id: return use(row.id);
    case Parent: return use(row.parent);
    case Owner: return use(row.owner);
    case Target: return use(row.target);
    case Since: return use(row.since);
    case Key: return use(row.key);
    case Amount: return use(row.amount);
    case Label: return use(row.label);
    case Detail: return use(row.detail);
    case Stack: return use(row.stack);
    case Variant: return use(row.variant);
    case Flags: break;
    }
    return use(row.flags);
}

} // namespace

const std::vector<Table>& stateTables() {
    constexpr Field kId{"id", Id};
    constexpr Field kName{"name", Label};
    constexpr Field kSince{"since_ns", Since};
    constexpr Field kDevice{"device", Parent};
    constexpr Field kOwner{"owner", Owner};
    constexpr Field kStack{"stack", Stack};
    constexpr Field kFlags{"flags", Flags};
    static const std::vector<Table> kTables{
        {"devices",
         Kind::Device,
         {kId, {"kind", Variant, kDeviceKinds}, {"index", Key}, kName, {"capacity_bytes", Amount}, kSince}},
        {"pools",
         Kind::Pool,
         {kId, kDevice, kName, {"granule_bytes", Amount}, kFlags, kSince, {"stream", Target, {}, 2}}},
        {"owners", Kind::Owner, {kId, kName, kFlags, kSince, {"closed_ns", Key}, kStack}},
        {"caches",
         Kind::Cache,
         {kId, kDevice, kName, {"policy", Detail}, {"capacity", Amount}, {"capacity_bytes", Key}, kFlags, kSince}},
        {"services", Kind::Service, {kId, kDevice, {"role", Detail}, kName, kSince}},
        {"segments", Kind::Segment, {kId, {"pool", Parent}, {"address", Key}, {"bytes", Amount}, kSince}},
        {"blocks",
         Kind::Block,
         {kId,
          {"pool", Parent},
          kOwner,
          kName,
          {"type", Detail},
          {"category", Variant, kCategoryKeys},
          {"address", Key},
          {"bytes", Amount},
          {"stream", Target},
          kSince,
          kStack,
          {"flags", Flags, {}, 2}}},
        {"kernels", Kind::Kernel, {kId, kDevice, kName, {"binary_bytes", Amount}, {"load_ns", Key}, kSince}},
        {"graphs", Kind::Graph, {kId, kOwner, kName, {"graph_id", Key}, {"options", Detail}, kFlags, kSince, kStack}},
        {"nodes",
         Kind::Node,
         {kId, {"graph", Parent}, kOwner, kName, {"operation", Detail}, {"position", Key}, kSince}},
        {"environs", Kind::Environ, {kId, kOwner, kName, {"handle", Key}, kSince, kStack}},
        {"holds",
         Kind::Hold,
         {kId,
          {"role", Variant, kRoleKeys},
          kOwner,
          {"owner_name", Label},
          {"container", Parent},
          {"target", Target},
          {"key", Key},
          {"name", Detail},
          {"count", Amount},
          kSince,
          kStack}},
        {"annotations", Kind::Span, {kId, kName, {"thread", Target}, kSince}, 2},
        {"notes", Kind::Note, {kId, {"topic", Variant, kTopicKeys}, {"text", Label}, {"value", Detail}, kSince}, 2},
        {"counters", Kind::Counter, {kId, {"subject", Parent}, {"metric", Variant, kMetricKeys}, {"value", Amount}}},
    };
    return kTables;
}

const Table& markTable(Kind kind) {
    constexpr Field kTime{"time_ns", Since};
    static const std::vector<Table> kTables{
        {"out_of_memory",
         Kind::OutOfMemory,
         {kTime,
          {"device", Parent},
          {"owner", Owner},
          {"name", Label},
          {"type", Detail},
          {"bytes", Amount},
          {"device_free_bytes", Key},
          {"pool_free_bytes", Target},
          {"stack", Stack},
          {"pool", Id, {}, 2}}},
        {"misuse", Kind::Misuse, {kTime, {"owner", Owner}, {"message", Label}}},
        {"gap", Kind::Gap, {kTime, {"lost_events", Amount}}},
        {"steps", Kind::Step, {kTime, {"number", Amount}}},
    };
    return *std::ranges::find(kTables, kind, &Table::kind);
}

std::span<const Field> anyRowFields() {
    static constexpr std::array<Field, 12> kFields{{{"id", Id},
                                                    {"parent", Parent},
                                                    {"owner", Owner},
                                                    {"target", Target},
                                                    {"since_ns", Since},
                                                    {"key", Key},
                                                    {"amount", Amount},
                                                    {"label", Label},
                                                    {"detail", Detail},
                                                    {"stack", Stack},
                                                    {"variant", Variant},
                                                    {"flags", Flags}}};
    return kFields;
}

std::uint64_t get(const Row& row, Member member) {
    return withMember(row, member, [](auto value) { return static_cast<std::uint64_t>(value); });
}

void set(Row& row, Member member, std::uint64_t value) {
    withMember(row, member, [&]<typename T>(T& target) { target = static_cast<T>(value); });
}

} // namespace tenure::snapshot
