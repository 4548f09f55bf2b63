#include <tenure/pool/pool.h>

#include <tenure/feed/cache_ledger.h>
#include <tenure/pool/address_range.h>
#include <tenure/pool/device_sampler.h>

#include <algorithm>

namespace tenure {

static_assert(Pool::kAlignment == AddressRange::kUnitBytes);

class PoolCore {
public:
    PoolCore(std::shared_ptr<Device> device, std::string_view name)
        : m_device(std::move(device)), m_smallBytes(m_device->pageBytes() / 2),
          m_capacityBytes(std::min(m_device->description().capacityBytes, std::uint64_t{1} << 39)),
          m_ledger(m_device->description(), name, Pool::kAlignment, flag::kSegments | flag::kContiguous),
          m_reuse({.name = name, .policy = "memory pool", .device = m_ledger.device()}),
          m_ranges{AddressRange(*m_device, m_ledger), AddressRange(*m_device, m_ledger)}, m_lanes(1) {
        for (auto& range : m_ranges) range.spans.setListCount(1);
    }
    PoolCore(const PoolCore&) = delete;
    PoolCore& operator=(const PoolCore&) = delete;

    [[gnu::noinline, gnu::cold]] ~PoolCore() {
        Lock lock(m_ledger.domain());
        std::ignore = drainStreams(lock);
        for (auto& range : m_ranges) range.close();
    }

    [[gnu::flatten]] Result<Block> allocate(const OwnerRef& owner, std::uint64_t bytes, const BlockLabel& label,
                                            const std::shared_ptr<Stream>& stream) {
        Result<Block> result;
        auto& place = result->m_place;
        Lock lock(m_ledger.domain());
        auto& range = rangeFor(bytes);
        auto lane = m_lanes.begin() + m_lastLane;
        if (lane->stream != stream) [[unlikely]]
            lane = std::ranges::find(m_lanes, stream, &Lane::stream);
        if (lane != m_lanes.end() && bytes - 1 < m_capacityBytes) [[likely]] {
            place.lane = m_lastLane = static_cast<std::uint32_t>(lane - m_lanes.begin());
            place.span = range.spans.take(lane->open, unitsOf(bytes));
        }
        if (place.span != Tlsf::kNone && range.isMapped(place.span)) [[likely]] {
            m_reuse.lookedUp(true);
        } else if (!searchOrFail(result, lock, owner, bytes, label, stream)) {
            return result;
        }
        ++m_liveBlocks;
        m_liveBytes += bytes;
        place.address = range.addressOf(place.span);
        place.bytes = bytes;
        place.entry = m_ledger.allocated(place.address, bytes, owner, label, place.lane);
        result->m_core = this;
        return result;
    }

    [[gnu::flatten]] void free(const Block::Place& place) noexcept {
        auto& spans = rangeFor(place.bytes).spans;
        auto& domain = m_ledger.domain();
        domain.lock();
        const auto list = m_lanes[place.lane].open;
        spans.prefetchNeighbours(place.span);
        m_liveBytes -= place.bytes;
        const bool unused = --m_liveBlocks == 0 && m_abandoned;
        const OwnerRef last = m_ledger.freed(place.entry, place.bytes); // Let go of after unlocking.
        spans.give(place.span, list);
        domain.unlock();
        if (unused) [[unlikely]]
            delete this;
    }

    void abandon() noexcept {
        Lock lock(m_ledger.domain());
        m_abandoned = true;
        const bool unused = m_liveBlocks == 0;
        lock.unlock();
        if (unused) delete this;
    }

    Status trim() {
        Lock lock(m_ledger.domain());
        return trim(lock);
    }

    [[nodiscard]] PoolStatistics statistics() const {
        const Lock lock(m_ledger.domain());
        return {m_liveBytes, m_liveBlocks, reservedBytes()};
    }

    [[nodiscard]] const std::shared_ptr<Device>& device() const { return m_device; }

private:
    using Lock = std::unique_lock<feed::Domain>;
    /// Free spans that no pending work touches. Lane 0, for blocks without a stream, frees straight into it.
    static constexpr Tlsf::List kIdle = 0;

    /// The frees of one stream. They gather in `open`, and move to `fenced` all at once when a fence is put behind
    /// them.
    struct Lane {
        std::shared_ptr<Stream> stream;
        Tlsf::List open = kIdle;
        Tlsf::List fenced = kIdle;
        Fence fence{};
    };

    static std::uint32_t unitsOf(std::uint64_t bytes) {
        return static_cast<std::uint32_t>((bytes + Pool::kAlignment - 1) / Pool::kAlignment);
    }
    /// Small blocks are kept apart, or a few long-lived ones would pin the pages between large ones.
    AddressRange& rangeFor(std::uint64_t bytes) { return m_ranges[bytes > m_smallBytes ? 1 : 0]; }
    [[nodiscard]] std::uint64_t reservedBytes() const { return m_ranges[0].mappedBytes() + m_ranges[1].mappedBytes(); }
    [[nodiscard]] bool hasFreeSpans(Tlsf::List list) const {
        return !m_ranges[0].spans.isEmpty(list) || !m_ranges[1].spans.isEmpty(list);
    }

    [[gnu::noinline, gnu::cold]] bool searchOrFail(Result<Block>& result, Lock& lock, const OwnerRef& owner,
                                                   std::uint64_t bytes, const BlockLabel& label,
                                                   const std::shared_ptr<Stream>& stream) {
        if (auto found = search(lock, result->m_place, owner, bytes, label, stream); !found)
            result = Failure(std::move(found.error()));
        return result.has_value();
    }

    /// All that the fast path leaves out. `place` may come with a span that is not wholly mapped.
    Status search(Lock& lock, Block::Place& place, const OwnerRef& owner, std::uint64_t bytes, const BlockLabel& label,
                  const std::shared_ptr<Stream>& stream) {
        if (bytes == 0 || (stream && &stream->device() != m_device.get())) {
            lock.unlock();
            return misuse(bytes == 0 ? "a block of zero bytes was requested"
                                     : "a block was requested on another device's stream",
                          owner.id());
        }
        auto& range = rangeFor(bytes);
        if (place.span != Tlsf::kNone) range.spans.give(place.span, m_lanes[place.lane].open);
        place.lane = m_lastLane = laneOf(stream);

        auto span =
            bytes <= m_capacityBytes ? takeMapped(range, place.lane, unitsOf(bytes)) : fail(ErrorCode::OutOfMemory, {});
        const auto isFull = [&] { return !span && span.error().code == ErrorCode::OutOfMemory; };
        if (isFull() && bytes <= m_capacityBytes) {
            span = trim(lock).and_then([&] { return takeMapped(range, place.lane, unitsOf(bytes)); });
        }
        if (isFull()) {
            const auto memory = m_device->memory();
            m_ledger.outOfMemory(bytes, owner.id(), label, reservedBytes() - m_liveBytes,
                                 memory ? std::optional(memory->freeBytes) : std::nullopt);
            span.error().message = m_device->key().text() + " is out of memory: " + std::to_string(bytes) +
                                   " bytes were requested with " + std::to_string(m_liveBytes) + " in use";
        }
        TENURE_CHECK(span);
        place.span = *span;
        return {};
    }

    /// A stream that only the pool still holds gets no more work, so once it is idle its lane is handed on.
    std::uint32_t laneOf(const std::shared_ptr<Stream>& stream) {
        if (!stream) return 0;
        auto lane = std::ranges::find(m_lanes, stream, &Lane::stream);
        if (lane == m_lanes.end()) {
            lane = std::ranges::find_if(m_lanes, [&](Lane& old) {
                if (old.stream.use_count() != 1) return false;
                const auto end = old.stream->fence();
                return end && old.stream->reached(*end) && collect(old);
            });
        }
        if (lane == m_lanes.end()) {
            const auto lists = static_cast<Tlsf::List>((2 * m_lanes.size()) + 1);
            for (auto& range : m_ranges) range.spans.setListCount(lists);
            lane = m_lanes.insert(lane, {.open = lists - 2, .fenced = lists - 1});
        }
        lane->stream = stream;
        return static_cast<std::uint32_t>(lane - m_lanes.begin());
    }

    Result<Tlsf::Index> takeMapped(AddressRange& range, std::uint32_t laneIndex, std::uint32_t units) {
        const auto& lane = m_lanes[laneIndex];
        Tlsf::List source = kIdle;
        const auto take = [&] {
            for (const auto list : {lane.open, lane.fenced, kIdle}) {
                source = list;
                if (const auto span = range.spans.take(list, units, 64)) return span;
            }
            return Tlsf::kNone;
        };
        auto span = take();
        // With one stream at work, a fence could find nothing that it does not have already.
        if (span == Tlsf::kNone && (m_lanes.size() > 2 || laneIndex == 0 || hasFreeSpans(kIdle))) {
            for (auto& each : m_lanes) {
                TENURE_CHECK(collect(each));
            }
            span = take();
        }
        if (span == Tlsf::kNone) {
            source = range.spans.tailUnits(kIdle) > 0 ? kIdle : lane.open;
            TENURE_CHECK(range.grow(source, units));
            span = range.spans.take(source, units, ~0U);
        }
        const bool hit = range.isMapped(span);
        if (auto mapped = hit ? Status() : range.map(span); !mapped) {
            range.spans.give(span, source);
            return Failure(std::move(mapped.error()));
        }
        m_reuse.lookedUp(hit);
        return span;
    }

    /// Makes idle what a lane's fence has passed, and puts a new fence behind its later frees. Never waits.
    Status collect(Lane& lane) {
        for (int round = 0; round < 2 && lane.stream; ++round) {
            if (!hasFreeSpans(lane.fenced)) {
                if (!hasFreeSpans(lane.open)) break;
                TENURE_TRY(fence, lane.stream->fence());
                lane.fence = fence;
                std::swap(lane.open, lane.fenced);
            }
            if (!lane.stream->reached(lane.fence)) break;
            for (auto& range : m_ranges) range.spans.moveAll(lane.fenced, kIdle);
        }
        return {};
    }

    /// Makes every earlier free idle, and returns the first error on the way. Other threads may use the pool meanwhile.
    Status drainStreams(Lock& lock) {
        Status status;
        const auto note = [&](const Status& outcome) { status = status ? outcome : status; };
        // A lane may have frees behind an old fence and more behind none, which takes two waits.
        for (int waits = 0;; ++waits) {
            std::vector<std::shared_ptr<Stream>> busy;
            for (auto& lane : m_lanes) {
                note(collect(lane));
                if (lane.stream && (hasFreeSpans(lane.fenced) || hasFreeSpans(lane.open))) busy.push_back(lane.stream);
            }
            if (busy.empty() || waits == 2) return status;
            // A stream in `busy` has a second holder, so its lane, like the caller's, is not handed on meanwhile.
            lock.unlock();
            for (const auto& stream : busy) note(stream->synchronize());
            lock.lock();
        }
    }

    Status trim(Lock& lock) {
        auto drained = drainStreams(lock);
        for (auto& range : m_ranges) range.unmapFree(kIdle);
        return drained;
    }

    std::shared_ptr<Device> m_device;
    std::uint64_t m_smallBytes;
    std::uint64_t m_capacityBytes;
    feed::PoolLedger m_ledger;
    feed::CacheLedger m_reuse; ///< A hit is a request served without the device.
    std::array<AddressRange, 2> m_ranges;
    std::vector<Lane> m_lanes;
    std::uint32_t m_lastLane = 0;
    std::uint64_t m_liveBytes = 0;
    std::uint64_t m_liveBlocks = 0;
    bool m_abandoned = false;
    DeviceSampler m_sampler{*m_device, m_ledger};
};

void Block::release() noexcept {
    std::exchange(m_core, nullptr)->free(m_place);
}

Pool::Pool(std::shared_ptr<Device> device, std::string_view name) : m_core(new PoolCore(std::move(device), name)) {}

Pool::~Pool() {
    m_core->abandon();
}

Result<Block> Pool::allocate(const OwnerRef& owner, std::uint64_t bytes, const BlockLabel& label,
                             const std::shared_ptr<Stream>& stream) {
    return m_core->allocate(owner, bytes, label, stream);
}

Status Pool::trim() {
    return m_core->trim();
}

PoolStatistics Pool::statistics() const {
    return m_core->statistics();
}

const std::shared_ptr<Device>& Pool::device() const {
    return m_core->device();
}

} // namespace tenure
