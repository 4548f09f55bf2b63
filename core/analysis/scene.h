#pragma once

#include <tenure/analysis/format.h>
#include <tenure/base/device_key.h>
#include <tenure/base/result.h>
#include <tenure/trace/trace.h>

namespace tenure {

/// A trace, seen at one moment and on one device, with the relations between its rows. Every view is computed from one.
/// It lives for one frame or report, on one thread, and works out each relation the first time that it is needed.
class Scene {
public:
    /// A device that the trace lacks gives the one with the highest peak.
    explicit Scene(const Trace& whole, Id onDevice = 0) : Scene(whole, whole, onDevice) {}
    Scene(const Trace& whole, const Moment& at, Id onDevice = 0);

    const Trace& trace;
    const Moment& moment;
    const State& state;
    const Journal& journal;
    Time now;
    Id device;
    const Diagnosis* diagnosis = nullptr; ///< If one is at hand.

    [[nodiscard]] std::string text(Ref ref) const { return std::string(trace.texts[ref]); }
    [[nodiscard]] bool isLatest() const { return &moment == &trace; }
    /// "3:57.2", or in a file without times, "event 1,204".
    [[nodiscard]] std::string when(Time time) const;
    /// Unknown for a block that is older than the history, and in a file without times.
    [[nodiscard]] std::optional<Time> sinceOf(const Row& row) const;
    /// What is wrong with the source, a sentence each.
    [[nodiscard]] std::vector<std::string> warnings() const;

    /// In order of kind and index.
    [[nodiscard]] RowList devices() const;
    [[nodiscard]] static DeviceKey keyOf(const Row& device);
    /// "host:0", or unknown.
    [[nodiscard]] Value deviceName(Id id) const;
    /// Unknown where no allocator has ever reported what it reserves.
    [[nodiscard]] std::optional<std::uint64_t> reservedBytes(Id id) const;

    /// The peak in use, the peak reserved or the allocations, up to this moment.
    [[nodiscard]] std::optional<std::uint64_t> total(Id id, Metric metric) const;

    /// What the device had left at the peak, if its capacity is known.
    [[nodiscard]] std::optional<std::uint64_t> headroomBytes() const;

    /// Its owner, or for blocks that have none, the code that allocated them.
    [[nodiscard]] std::string holderName(const Holding& holding, bool withLines = true) const;
    [[nodiscard]] bool isGone(Id owner) const;
    /// "summariser", or once closed, "summariser (gone)".
    [[nodiscard]] std::string ownerName(Id owner) const;
    /// Whether what the owner still holds is a leak. A closed owner gets a moment to let go.
    [[nodiscard]] bool isLeaking(Id owner) const;
    /// A block outlives its maker rightly while someone else holds it.
    [[nodiscard]] bool isLeaked(const Row& block) const;

    /// The references to a kernel; and below, the holds of a role in one container. Oldest first.
    [[nodiscard]] const RowList& referencesTo(Id kernel) const;
    [[nodiscard]] const RowList& holdsIn(Role role, Id container) const;
    /// A kernel's holds, summed over owners of one name into the oldest of them. Those that are gone come first.
    [[nodiscard]] std::vector<Row> holdersOf(Id kernel) const;
    /// In order of position.
    [[nodiscard]] const RowList& nodesOf(Id graph) const;
    /// The block stored under a node's key, preferably on this device.
    [[nodiscard]] const Row* storedBlock(std::uint64_t key) const;

    /// To all kernels.
    [[nodiscard]] std::uint64_t references() const;
    /// The host device, where the process reports its resident memory; otherwise zero.
    [[nodiscard]] Id residentHost() const;

    [[nodiscard]] std::optional<std::uint64_t> hits(Id cache) const;
    /// The cache that headlines show: the busiest open one with a capacity, or else the busiest.
    [[nodiscard]] Id mainCache() const;

private:
    using Groups = HashMap<Id, RowList>;
    [[nodiscard]] const RowList& grouped(const Rows& rows, Id Row::* by, Id key) const;

    mutable std::vector<std::pair<std::pair<const Rows*, Id Row::*>, std::unique_ptr<Groups>>> m_groups;
};

/// The device called "cuda:1", or "cuda" for the first of that kind. An empty name gives zero.
[[nodiscard]] Result<Id> findDevice(const Trace& trace, std::string_view name);

/// The rows of a table in the order in which they came to be.
[[nodiscard]] RowList oldestFirst(const Rows& rows);

} // namespace tenure
