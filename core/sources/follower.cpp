#include <tenure/sources/follower.h>

namespace tenure {

Follower::Follower(std::unique_ptr<Supply> supply)
    : m_supply(std::move(supply)), m_thread([this](const std::stop_token& stop) { follow(stop); }) {}

void Follower::setWaker(std::function<void()> wake) {
    const std::scoped_lock lock(m_mutex);
    m_wake = std::move(wake);
}

Status Follower::status() {
    const std::scoped_lock lock(m_mutex);
    return m_status;
}

std::string Follower::interruption() {
    const std::scoped_lock lock(m_mutex);
    return m_interruption;
}

void Follower::follow(const std::stop_token& stop) {
    constexpr std::size_t kWorthTaking = 16'384;
    constexpr std::size_t kMostEvents = 1
                                        << 20; // Beyond this the feeds are left to lap us, which keeps memory bounded.
    std::vector<Batch> polled;
    while (!stop.stop_requested()) {
        std::size_t events = 0;
        m_supply->poll([&](Batch& batch) {
            events += batch.events.size() + 1;
            polled.push_back(std::exchange(batch, {}));
            const std::scoped_lock lock(m_mutex);
            if (m_spare.empty()) return;
            batch = std::move(m_spare.back());
            m_spare.pop_back();
        });

        std::unique_lock lock(m_mutex);
        std::ranges::move(polled, std::back_inserter(m_gathered));
        polled.clear();
        m_gatheredEvents += events;
        m_status = m_supply->status();
        m_interruption = m_supply->interruption();
        m_ended = m_supply->ended();
        m_changed.notify_all();
        if (m_wake && (m_ended || m_gatheredEvents >= kWorthTaking)) m_wake();
        if (m_ended) return;
        m_changed.wait(lock, stop, [&] { return m_gatheredEvents < kMostEvents; });
        lock.unlock();
        if (events < 4 * kWorthTaking) m_supply->sleep(std::chrono::milliseconds(events > kWorthTaking / 8 ? 2 : 20));
    }
}

bool Follower::take(const std::function<void(Batch&)>& use, std::chrono::milliseconds patience) {
    constexpr std::size_t kSpareBatches = 8;
    constexpr std::size_t kSpareEvents = 1 << 16;
    std::unique_lock lock(m_mutex);
    if (patience.count() > 0) m_changed.wait_for(lock, patience, [&] { return m_ended || !m_gathered.empty(); });
    auto batches = std::exchange(m_gathered, {});
    const bool ended = m_ended;
    lock.unlock();
    for (auto& batch : batches) use(batch);

    lock.lock();
    for (auto& batch : batches) {
        m_gatheredEvents -= batch.events.size() + 1;
        if (m_spare.size() < kSpareBatches && batch.events.capacity() <= kSpareEvents)
            m_spare.push_back(std::move(batch));
    }
    m_changed.notify_all();
    return !ended;
}

} // namespace tenure
