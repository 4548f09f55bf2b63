#pragma once

#include <tenure/feed/reader.h>
#include <tenure/trace/trace.h>

#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>

namespace tenure {

/// Empties a feed on a thread of its own, so that a slow sort or copy elsewhere does not let the writer lap the reader.
class Follower {
public:
    /// `onBacklog` is called from that thread when enough has gathered to be worth folding, and at the end.
    Follower(feed::Reader reader, std::function<void()> onBacklog);

    /// Applies what has gathered. The error is that of a feed which can no longer be read.
    [[nodiscard]] Status foldInto(Trace& trace);

private:
    void follow(const std::stop_token& stop);

    feed::Reader m_reader;
    std::function<void()> m_onBacklog;
    std::mutex m_mutex;
    std::condition_variable_any m_room;
    std::vector<Batch> m_gathered;
    std::vector<Batch> m_spare;
    std::size_t m_gatheredEvents = 0;
    Status m_status;
    std::jthread m_thread;
};

} // namespace tenure
