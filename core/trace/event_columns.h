#pragma once

#include <tenure/events/event.h>
#include <tenure/trace/bytes.h>

#include <memory>

namespace tenure {

/// A run of events in a few bytes each: the one encoding of the monitor's history and of recordings. An event is
/// written as its difference from the last one like it. docs/formats.md has the layout.
class EventColumns {
public:
    static constexpr std::size_t kMostEvents = 1 << 16;
    static constexpr std::size_t kMostUnpackedBytes = 64 << 20;
    static constexpr Time kLatestTime = Time{3} << 60;

    /// Times must not decrease.
    void append(const Event& event);
    void clear();
    [[nodiscard]] std::size_t size() const { return m_count; }

    /// One checksummed zstd frame that holds `extra` and the events.
    [[nodiscard]] std::string pack(std::string_view extra = {}) const;
    /// Each replaces `events`. `unpack` returns the extra bytes, and throws Undecodable.
    static std::string unpack(std::string_view packed, std::vector<Event>& events);
    void decode(std::vector<Event>& events) const { decode(m_count, m_times, m_ids, m_fields, events); }

private:
    static constexpr std::size_t kFields = 10;
    using Fields = std::array<std::uint64_t, kFields>;

    /// What the next event is compared with.
    struct Context {
        Time time = 0;
        std::array<Id, 32> lastPut{};
        std::vector<Fields> last = std::vector<Fields>(std::size_t{32} * 8); ///< By kind and variant.
    };

    static void decode(std::size_t count, std::string_view times, std::string_view ids, std::string_view fields,
                       std::vector<Event>& events);

    Context m_context;
    std::size_t m_count = 0;
    std::string m_times;
    std::string m_ids;
    std::string m_fields;
};

} // namespace tenure
