#pragma once

#include <tenure/device/device.h>
#include <tenure/feed/pool_ledger.h>

namespace tenure {

class PoolCore;

/// A lease on device memory. It may outlive its Pool.
///
/// Work on the block's own stream may still be pending when the lease ends. Work on any other stream must be done by
/// then.
class Block {
public:
    Block() = default;
    Block(Block&& other) noexcept { take(other); }
    Block& operator=(Block&& other) noexcept {
        if (this != &other) {
            reset();
            take(other);
        }
        return *this;
    }
    ~Block() { reset(); }

    void reset() noexcept {
        if (m_core != nullptr) release();
    }

    explicit operator bool() const { return m_core != nullptr; }
    [[nodiscard]] Address address() const { return m_place.address; }
    [[nodiscard]] std::uint64_t bytes() const { return m_place.bytes; }
    [[nodiscard]] Id id() const { return m_place.entry.id; }

private:
    friend class PoolCore;
    struct Place {
        Address address = 0;
        std::uint32_t span = 0;
        std::uint64_t bytes = 0;
        std::uint32_t lane = 0;
        feed::PoolLedger::Entry entry;
    };

    void take(Block& other) noexcept {
        m_core = std::exchange(other.m_core, nullptr);
        // Field by field: a wide copy of fields that have only just been written stalls the processor.
        const auto& [address, span, bytes, lane, entry] = other.m_place;
        m_place = {address, span, bytes, lane, {entry.id, entry.slot, entry.owner}};
    }
    void release() noexcept;

    Place m_place;
    PoolCore* m_core = nullptr;
};

struct PoolStatistics {
    std::uint64_t liveBytes = 0; ///< As requested, not rounded.
    std::uint64_t liveBlocks = 0;
    std::uint64_t reservedBytes = 0;
};

/// A caching allocator for one device. Thread-safe.
///
/// A freed block is reused at once by its own stream, and by others once a fence behind it has been reached. When the
/// device is full, the pool waits for its streams and gives back its free pages before it fails.
class Pool {
public:
    static constexpr std::uint64_t kAlignment = 256;

    explicit Pool(std::shared_ptr<Device> device, std::string_view name = "pool");
    Pool(const Pool&) = delete;
    Pool& operator=(const Pool&) = delete;
    ~Pool();

    /// Without a stream, the block is ready for any, and all work on it must be done before it is freed.
    [[nodiscard]] Result<Block> allocate(const OwnerRef& owner, std::uint64_t bytes, const BlockLabel& label,
                                         const std::shared_ptr<Stream>& stream = {});

    /// Waits for the streams, and gives every free page back to the device.
    [[nodiscard]] Status trim();

    [[nodiscard]] PoolStatistics statistics() const;
    [[nodiscard]] const std::shared_ptr<Device>& device() const;

private:
    PoolCore* m_core; ///< Deletes itself once this and every block are gone.
};

} // namespace tenure
