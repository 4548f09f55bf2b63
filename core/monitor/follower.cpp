#include <tenure/monitor/follower.h>

namespace tenure {

Follower::Follower(feed::Reader reader, std::function<void()> onBacklog)
    : m_reader(std::move(reader)), m_onBacklog(std::move(onBacklog)),
      m_thread([this](const std::stop_token& stop) { follow(stop); }) {}

void Follower::follow(const std::stop_token& stop) {
    constexpr std::size_t kWorthFolding = 16'384;
    constexpr std::size_t kMostEvents = 1 << 20; // Beyond this the feed is left to lap us, which keeps memory bounded.
    Batch batch;
    while (!stop.stop_requested()) {
        const auto polled = m_reader.poll(batch);
        const bool ended = !polled || batch.liveness != Liveness::Running;
        const bool busy = batch.events.size() > kWorthFolding / 8;
        std::unique_lock lock(m_mutex);
        m_status = polled;
        if (polled) {
            m_gatheredEvents += batch.events.size();
            m_gathered.push_back(std::exchange(batch, {}));
        }
        if (!m_spare.empty()) {
            batch = std::move(m_spare.back());
            m_spare.pop_back();
        }
        if (ended || m_gatheredEvents >= kWorthFolding) m_onBacklog();
        if (ended) return;
        m_room.wait_for(lock, stop, std::chrono::milliseconds(busy ? 2 : 20), [] { return false; });
        m_room.wait(lock, stop, [&] { return m_gatheredEvents < kMostEvents; });
    }
}

Status Follower::foldInto(Trace& trace) {
    constexpr std::size_t kSpareBatches = 8;
    constexpr std::size_t kSpareEvents = 1 << 16;
    std::unique_lock lock(m_mutex);
    auto batches = std::exchange(m_gathered, {});
    auto status = m_status;
    lock.unlock();
    std::size_t folded = 0;
    for (const auto& batch : batches) {
        trace.apply(batch);
        folded += batch.events.size();
    }
    lock.lock();
    m_gatheredEvents -= folded;
    for (auto& batch : batches) {
        if (m_spare.size() < kSpareBatches && batch.events.capacity() <= kSpareEvents)
            m_spare.push_back(std::move(batch));
    }
    m_room.notify_one();
    return status;
}

} // namespace tenure
