#pragma once

#include <tenure/sources/feeds.h>

#include <condition_variable>
#include <mutex>
#include <thread>

namespace tenure {

/// Empties feeds on a thread of its own, so that a slow sort, copy or disk elsewhere does not let a writer lap its
/// reader.
class Follower {
public:
    explicit Follower(Feeds feeds);

    /// `wake` is called from that thread when enough has gathered to be worth taking, and at the end.
    void setWaker(std::function<void()> wake);

    /// Gives `use` what has gathered, having waited up to `patience` for something. False once nothing more will come.
    bool take(const std::function<void(const Batch&)>& use, std::chrono::milliseconds patience = {});
    /// As Feeds::status.
    [[nodiscard]] Status status();

private:
    void follow(const std::stop_token& stop);

    Feeds m_feeds;
    std::mutex m_mutex;
    std::function<void()> m_wake;
    std::condition_variable_any m_changed;
    std::vector<Batch> m_gathered;
    std::vector<Batch> m_spare;
    std::size_t m_gatheredEvents = 0;
    bool m_ended = false;
    Status m_status;
    std::jthread m_thread;
};

} // namespace tenure
