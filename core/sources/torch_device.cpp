#include <tenure/sources/torch_device.h>

#include <tenure/base/device_key.h>
#include <tenure/events/stack.h>

#include <format>

namespace tenure::torch {
namespace {

using Action = Importer::Action;
constexpr std::uint64_t kGranuleBytes = 512;

} // namespace

Device::PoolKey Device::poolOf(pickle::Value id, std::uint64_t stream, bool expandable) const {
    const auto& document = m_importer->document;
    PoolKey key{.stream = stream, .expandable = expandable};
    if (const auto pair = document.items(id); pair.size() == 2)
        key.id = {document.integer(pair[0]), document.integer(pair[1])};
    return key;
}

void Device::addSegment(pickle::Value segment) {
    const auto& document = m_importer->document;
    const auto number = [&](pickle::Value value, const char* name) {
        if (!value.isInteger())
            throw NotASnapshot{std::format("is a damaged memory snapshot: a segment or block has no \"{}\"", name)};
        return document.integer(value);
    };
    auto address = number(document.get(segment, "address"), "address");
    const auto stream = document.integer(document.get(segment, "stream"));
    const auto pool =
        poolOf(document.get(segment, "segment_pool_id"), stream, document.get(segment, "is_expandable").payload() != 0);
    m_faults +=
        reserve(m_finalRanges, address, number(document.get(segment, "total_size"), "total_size"), pool) != 0 ? 1 : 0;

    pickle::Fields<5> fields(document, {"size", "state", "requested_size", "frames", "history"});
    for (const auto entry : m_importer->itemsOnce(document.get(segment, "blocks"))) {
        auto [size, state, requested, frames, history] = fields(entry);
        if (const auto occupants = document.items(history); !occupants.empty()) {
            if (!requested) requested = document.get(occupants.front(), "real_size");
            if (!frames) frames = document.get(occupants.front(), "frames");
        }
        const auto bytes = number(size, "size");
        if (document.text(state) != "inactive")
            m_finalBlocks[address] = {document.integer(requested, bytes), stream, frames,
                                      document.text(state) != "active_allocated"};
        address += bytes;
    }
}

Id Device::rowOf(const PoolKey& pool) {
    auto& row = m_pools[pool];
    if (row != 0) return row;
    const bool isPrivate = pool.id != decltype(pool.id)();
    const auto name = (isPrivate ? std::format("private ({}, {})", pool.id.first, pool.id.second) : "default") +
                      (pool.expandable ? ", expandable" : "");
    const auto flags = flag::kSegments | flag::kOneStream | (isPrivate ? flag::kPrivate : 0) |
                       (pool.expandable ? flag::kContiguous : 0);
    return row = m_importer->put({.parent = m_row,
                                  .target = pool.stream,
                                  .amount = kGranuleBytes,
                                  .label = m_importer->intern(name),
                                  .kind = Kind::Pool,
                                  .flags = static_cast<std::uint16_t>(flags)});
}

void Device::publish(Ranges& ranges, Ranges::iterator range) {
    if (&ranges != &m_ranges) return;
    auto& [start, extent] = *range;
    extent.row = m_importer->put({.id = extent.row,
                                  .parent = rowOf(extent.pool),
                                  .key = start,
                                  .amount = extent.end - start,
                                  .kind = Kind::Segment});
}

std::uint64_t Device::carve(Ranges& ranges, std::uint64_t start, std::uint64_t bytes) {
    const auto end = start + std::min(bytes, ~start);
    std::uint64_t removed = 0;
    auto range = ranges.upper_bound(start);
    if (range != ranges.begin() && std::prev(range)->second.end > start) --range;
    while (range != ranges.end() && range->first < end && start < end) {
        const auto [from, former] = *range;
        removed += std::min(former.end, end) - std::max(from, start);
        if (from < start) {
            range->second.end = start;
            publish(ranges, range++);
        } else {
            if (former.row != 0) m_importer->drop(Kind::Segment, former.row);
            range = ranges.erase(range);
        }
        if (former.end > end) publish(ranges, ranges.emplace(end, Range{former.end, former.pool}).first);
    }
    return removed;
}

std::uint64_t Device::reserve(Ranges& ranges, std::uint64_t start, std::uint64_t bytes, const PoolKey& pool) {
    const auto had = carve(ranges, start, bytes);
    if (const auto end = start + std::min(bytes, ~start); end > start)
        publish(ranges, ranges.emplace(start, Range{end, pool}).first);
    return had;
}

void Device::allocate(std::uint64_t address, const Block& block, Importer::Stack stack, std::uint16_t flags) {
    const auto [place, isNew] = m_blocks.try_emplace(address);
    if (!isNew) {
        ++m_faults;
        return;
    }
    const auto after = m_ranges.upper_bound(address);
    const bool reserved = after != m_ranges.begin() && std::prev(after)->second.end > address;
    m_faults += reserved ? 0 : 1;
    place->second =
        m_importer->put({.parent = rowOf(reserved ? std::prev(after)->second.pool : PoolKey{.stream = block.stream}),
                         .target = block.stream,
                         .key = address,
                         .amount = block.bytes,
                         .stack = stack.text,
                         .kind = Kind::Block,
                         .variant = variantOf(stack.category),
                         .flags = static_cast<std::uint16_t>(flags | (block.freeing ? flag::kFreeing : 0))});
}

/// Adds the blocks that are not there yet, in address order.
void Device::adopt(const Ranges& ranges, const Blocks& blocks, std::uint16_t flags) {
    for (const auto& [start, range] : ranges) reserve(m_ranges, start, range.end - start, range.pool);
    std::vector<std::uint64_t> addresses;
    for (const auto& [address, block] : blocks) {
        if (!m_blocks.contains(address)) addresses.push_back(address);
    }
    std::ranges::sort(addresses);
    for (const auto address : addresses)
        allocate(address, blocks.at(address), m_importer->stackOf(blocks.at(address).frames), flags);
}

void Device::begin(Progress& progress) {
    auto ranges = m_finalRanges;
    auto blocks = m_finalBlocks;
    for (auto left = m_events.size(); left > 0; --left) {
        if (left % 65536 == 0) progress.report(0, 0);
        const auto entry = m_importer->entryOf(m_events[left - 1]);
        switch (entry.action) {
        case Action::Alloc:
            blocks.erase(entry.address);
            m_importer->hasStacks |= !m_importer->document.items(entry.frames).empty();
            break;
        case Action::FreeRequested:
            if (auto* block = lookUp(blocks, entry.address)) block->freeing = false;
            break;
        // The stack of a free says where the block was let go, which is no name for it.
        case Action::Freed: blocks[entry.address] = {entry.bytes, entry.stream, {}, true}; break;
        case Action::Grow:
        case Action::Map: carve(ranges, entry.address, entry.bytes); break;
        case Action::Shrink:
        case Action::Unmap:
            reserve(ranges, entry.address, entry.bytes,
                    poolOf(entry.pool, entry.stream, entry.action == Action::Unmap));
            break;
        default: break;
        }
    }
    m_row = m_importer->put({.key = m_index, .kind = Kind::Device, .variant = variantOf(DeviceKind::Cuda)});
    adopt(ranges, blocks, flag::kOlder);
    countTotals();
    if (!m_events.empty()) m_next = m_importer->entryOf(m_events.front());
}

std::optional<Category> Device::advance() {
    const auto entry = m_next;
    if (++m_done < m_events.size()) m_next = m_importer->entryOf(m_events[m_done]);
    switch (entry.action) {
    case Action::Alloc: {
        auto stack = m_importer->stackOf(entry.frames);
        if (stack.text == 0 && m_importer->hasStacks)
            stack = {m_importer->intern(kNoPythonStack), categoryOf(kNoPythonStack)};
        ++m_allocations;
        allocate(entry.address, {entry.bytes, entry.stream}, stack, 0);
        return stack.category;
    }
    case Action::FreeRequested:
    case Action::Freed: {
        // Nearly always both come together.
        if (entry.action == Action::FreeRequested && next() != nullptr && m_next.action == Action::Freed &&
            m_next.address == entry.address)
            break;
        const auto place = m_blocks.find(entry.address);
        const auto* block =
            place != m_blocks.end() ? m_importer->trace.state.find(Kind::Block, place->second) : nullptr;
        m_faults += block == nullptr || block->amount != entry.bytes ? 1 : 0;
        if (block == nullptr) break;
        if (entry.action == Action::Freed) {
            m_importer->drop(Kind::Block, place->second);
            m_blocks.erase(place);
        } else {
            auto waiting = *block;
            waiting.flags |= flag::kFreeing;
            m_importer->put(waiting);
        }
        break;
    }
    case Action::Grow:
    case Action::Map: {
        // Older files name a segment's pool only in their final state.
        auto pool = poolOf(entry.pool, entry.stream, entry.action == Action::Map);
        const auto after = m_finalRanges.upper_bound(entry.address);
        if (!entry.pool && after != m_finalRanges.begin()) {
            const auto& [start, range] = *std::prev(after);
            const bool same = pool.expandable ? range.end > entry.address
                                              : start == entry.address && range.end - start == entry.bytes;
            if (same && range.pool.stream == pool.stream) pool.id = range.pool.id;
        }
        m_faults += reserve(m_ranges, entry.address, entry.bytes, pool) != 0 ? 1 : 0;
        break;
    }
    case Action::Shrink:
    case Action::Unmap: m_faults += carve(m_ranges, entry.address, entry.bytes) != entry.bytes ? 1 : 0; break;
    case Action::OutOfMemory: outOfMemory(entry); break;
    case Action::Other: break;
    }
    return std::nullopt;
}

void Device::outOfMemory(const Importer::Entry& entry) {
    const auto wanted = poolOf(entry.pool, entry.stream, false);
    Row mark{.parent = m_row,
             .key = m_importer->document.integer(entry.deviceFree, kUnknown),
             .amount = entry.bytes,
             .stack = m_importer->stackOf(entry.frames).text,
             .kind = Kind::OutOfMemory};
    for (const auto& [pool, row] : m_pools) {
        if (pool.id != wanted.id || pool.stream != wanted.stream) continue;
        const auto& layout = m_importer->trace.state.layouts().at(row);
        mark.id = row;
        mark.target += layout.reservedBytes - std::min(layout.reservedBytes, layout.live.bytes);
    }
    m_importer->mark(mark);
}

void Device::countTotals() {
    const auto seen = m_importer->trace.observedOn(m_row);
    const std::array totals{std::pair(Metric::PeakLiveBytes, seen.peakLiveBytes),
                            std::pair(Metric::PeakReservedBytes, seen.peakReservedBytes),
                            std::pair(Metric::Allocations, m_allocations)};
    for (std::size_t index = 0; index < totals.size(); ++index) {
        m_counters[index] = m_importer->put({.id = m_counters[index],
                                             .parent = m_row,
                                             .amount = totals[index].second,
                                             .kind = Kind::Counter,
                                             .variant = variantOf(totals[index].first)});
    }
}

void Device::end() {
    const auto& state = m_importer->trace.state;
    std::vector<std::pair<Id, std::uint64_t>> strays;
    for (const auto& [address, id] : m_blocks) {
        const auto* block = lookUp(m_finalBlocks, address);
        if (block == nullptr || block->bytes != state.find(Kind::Block, id)->amount) strays.emplace_back(id, address);
    }
    std::ranges::sort(strays);
    std::uint64_t finalReserved = 0;
    for (const auto& [start, range] : m_finalRanges) finalReserved += range.end - start;
    const auto missing = m_finalBlocks.size() - (m_blocks.size() - strays.size());
    const auto faults =
        m_faults + strays.size() + missing + (finalReserved != state.usage(m_row).reservedBytes ? 1 : 0);
    if (faults > 0) {
        const auto warning = std::format("The events of cuda:{} do not agree with its final state in {} place{}, so "
                                         "the file was cut, edited or recorded without some actions. "
                                         "The final figures are the file's own; earlier ones may be wrong.",
                                         m_index, faults, faults == 1 ? "" : "s");
        m_importer->put({.label = m_importer->intern(warning), .kind = Kind::Note});
        for (const auto& [id, address] : strays) {
            m_importer->drop(Kind::Block, id);
            m_blocks.erase(address);
        }
        carve(m_ranges, 0, ~std::uint64_t{0});
        adopt(m_finalRanges, m_finalBlocks, 0);
    }
    countTotals();
}

} // namespace tenure::torch
