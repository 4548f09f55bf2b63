#pragma once

#include <tenure/base/short_lock.h>
#include <tenure/device/device.h>

#include <algorithm>

namespace tenure {

/// The streams on which something has been launched. Destroying the set waits for them, so declare it after what the
/// launches use. Thread-safe.
class StreamSet {
public:
    StreamSet() = default;
    StreamSet(const StreamSet&) = delete;
    StreamSet& operator=(const StreamSet&) = delete;
    ~StreamSet() {
        for (const auto& stream : m_streams) std::ignore = stream->synchronize();
    }

    /// Call it after the launch. An idle stream is then known to be done with it, and can be let go, so that a program
    /// which makes a stream for each request does not have them all kept alive here.
    void add(const std::shared_ptr<Stream>& stream) {
        const std::scoped_lock lock(m_lock);
        if (std::ranges::find(m_streams, stream) != m_streams.end()) return;
        if (m_streams.size() >= m_sweepAt) {
            std::erase_if(m_streams, [](const auto& old) {
                const auto fence = old->fence();
                return fence && old->reached(*fence);
            });
            m_sweepAt = (2 * m_streams.size()) + kFewStreams;
        }
        m_streams.push_back(stream);
    }

private:
    static constexpr std::size_t kFewStreams = 16;

    ShortLock m_lock;
    std::vector<std::shared_ptr<Stream>> m_streams;
    std::size_t m_sweepAt = kFewStreams;
};

} // namespace tenure
