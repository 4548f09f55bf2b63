#pragma once

#include <tenure/sources/supply.h>

#include <condition_variable>
#include <mutex>
#include <thread>

namespace tenure {

/// Empties feeds on a thread of its own, so that a slow sort, copy or disk elsewhere does not let a writer lap its
/// reader.
class Follower {
public:
    explicit Follower(std::unique_ptr<Supply> supply);

    /// `wake` is called from that thread when enough has gathered to be worth taking, and at the end.
    void setWaker(std::function<void()> wake);

    /// Gives `use` what has gathered, having waited up to `patience` for something. False once nothing more will come.
    bool take(const std::function<void(Batch&)>& use, std::chrono::milliseconds patience = {});
    /// As in Supply.
    [[nodiscard]] Status status();
    [[nodiscard]] std::string interruption();

private:
    void follow(const std::stop_token& stop);

    std::unique_ptr<Supply> m_supply;
    std::mutex m_mutex;
    std::function<void()> m_wake;
    std::condition_variable_any m_changed;
    std::vector<Batch> m_gathered;
    std::vector<Batch> m_spare;
    std::size_t m_gatheredEvents = 0;
    bool m_ended = false;
    Status m_status;
    std::string m_interruption;
    std::jthread m_thread;
};

} // namespace tenure
