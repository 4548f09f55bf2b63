#include <tenure/sources/feeds.h>

#include <tenure/feed/handover.h>
#include <tenure/sources/frame_names.h>

#include <poll.h>

namespace tenure {

Feeds::Feeds() : m_namer(makeFrameNamer()) {}

Status Feeds::add(const std::filesystem::path& path) {
    TENURE_TRY(reader, feed::Reader::open(path, m_namer));
    m_readers.push_back({std::move(reader), std::nullopt});
    return {};
}

void Feeds::receiveOn(Descriptor socket, std::function<bool()> commandRuns) {
    m_socket = std::move(socket);
    m_commandRuns = std::move(commandRuns);
}

void Feeds::note(const Status& status) {
    if (m_status) m_status = status;
}

void Feeds::poll(const std::function<void(Batch&)>& take) {
    // This is asked first: a command found ended has handed over all that it ever will.
    if (m_commandRuns && !m_commandRuns()) m_commandRuns = nullptr;
    while (const auto file = m_socket ? feed::receiveFeed(m_socket.get()) : Descriptor())
        note(add("/proc/self/fd/" + std::to_string(file.get())));
    m_readers.remove_if([&](Followed& followed) {
        const auto polled = followed.reader.poll(m_batch);
        note(polled);
        if (!polled) return true;
        if (!followed.process) followed.process = m_processes++;
        m_batch.process = *followed.process;
        const bool over = m_batch.liveness != Liveness::Running;
        take(m_batch);
        return over;
    });
}

void Feeds::sleep(std::chrono::milliseconds time) const {
    pollfd waiting{m_socket.get(), POLLIN, 0};
    ::poll(&waiting, 1, static_cast<int>(time.count()));
}

} // namespace tenure
