#pragma once

#include <tenure/stores/node_key.h>
#include <tenure/stores/tensor.h>

#include <atomic>
#include <optional>
#include <thread>

namespace tenure {

/// Views by node and device. Reading writes nothing, so threads that read do not slow each other: a reader checks that
/// no change came in between, and otherwise reads again. Changes must exclude each other.
class ViewTable {
public:
    /// Its top bits are the caller's, to choose among tables.
    static constexpr unsigned kCallersBits = 6;
    [[nodiscard]] static std::uint64_t hashOf(NodeKey node) {
        return static_cast<std::uint64_t>(node) * 0x9E3779B97F4A7C15;
    }

    ViewTable() { grow(); }

    [[nodiscard]] std::optional<TensorView> find(NodeKey node, DeviceKey device) const {
        for (;; std::this_thread::yield()) {
            const auto version = m_version.load(std::memory_order_acquire);
            const auto entry = placeOf(node, device).load();
            if (version % 2 != 0 || version != m_version.load(std::memory_order_relaxed)) [[unlikely]]
                continue;
            if (entry.node == NodeKey{}) return std::nullopt;
            return TensorView{entry.id, entry.address, entry.bytes, device, static_cast<DataType>(entry.deviceAndType)};
        }
    }

    /// Makes sure that `set` will not fail.
    void reserveOne();
    void set(NodeKey node, const TensorView& view) noexcept;
    void erase(NodeKey node, DeviceKey device) noexcept;

private:
    struct Entry {
        NodeKey node{}; ///< None in a free place.
        std::uint64_t deviceAndType = 0;
        Id id = 0;
        Address address = 0;
        std::uint64_t bytes = 0;
    };
    /// The orders keep a reader's second look at the version after its loads, and a change after its announcement.
    struct Place {
        [[nodiscard]] Entry load() const {
            constexpr auto kOrder = std::memory_order_acquire;
            return {node.load(kOrder), deviceAndType.load(kOrder), id.load(kOrder), address.load(kOrder),
                    bytes.load(kOrder)};
        }
        void store(const Entry& entry);

        std::atomic<NodeKey> node;
        std::atomic<std::uint64_t> deviceAndType;
        std::atomic<Id> id;
        std::atomic<Address> address;
        std::atomic<std::uint64_t> bytes;
    };

    static std::uint64_t numberOf(DeviceKey device) {
        return (std::uint64_t{device.index} << 8) | variantOf(device.kind);
    }
    static std::size_t homeOf(NodeKey node, unsigned bits) { return hashOf(node) << kCallersBits >> (64 - bits); }

    /// The key's place, or the free one that it would take. During a change it may be any.
    [[nodiscard]] Place& placeOf(NodeKey node, DeviceKey device) const {
        const auto bits = m_bits.load(std::memory_order_acquire); // A larger array is announced before its size.
        auto* places = m_places.load(std::memory_order_acquire);
        const auto mask = (std::size_t{1} << bits) - 1;
        auto index = homeOf(node, bits);
        for (auto left = mask; left > 0; --left, index = (index + 1) & mask) {
            const auto held = places[index].node.load(std::memory_order_acquire);
            if (held == node ? places[index].deviceAndType.load(std::memory_order_acquire) >> 8 == numberOf(device)
                             : held == NodeKey{})
                break;
        }
        return places[index];
    }

    void grow();

    std::atomic<std::uint64_t> m_version = 0; ///< Odd during a change.
    std::atomic<Place*> m_places = nullptr;
    std::atomic<unsigned> m_bits = 0;
    std::size_t m_count = 0;
    /// A reader may still be in an outgrown one. Together those are smaller than the last.
    std::vector<std::vector<Place>> m_arrays;
};

} // namespace tenure
