#pragma once

#include <tenure/feed/reader.h>
#include <tenure/sources/supply.h>

#include <chrono>
#include <list>

namespace tenure {

/// The feeds of one program or command, each of them a process.
class Feeds final : public Supply {
public:
    Feeds();

    [[nodiscard]] Status add(const std::filesystem::path& path);
    /// Takes in the feeds that are handed over on `socket`, for as long as `commandRuns` or any of them lives.
    void receiveOn(Descriptor socket, std::function<bool()> commandRuns);

    void poll(const std::function<void(Batch&)>& take) override;
    void sleep(std::chrono::milliseconds time) const override;
    [[nodiscard]] bool ended() const override { return m_readers.empty() && !m_commandRuns; }
    /// The other feeds are still followed.
    [[nodiscard]] Status status() const override { return m_status; }

private:
    struct Followed {
        feed::Reader reader;
        std::optional<std::size_t> process;
    };

    void note(const Status& status);

    feed::FrameNamer m_namer;
    std::list<Followed> m_readers;
    std::size_t m_processes = 0;
    Descriptor m_socket;
    std::function<bool()> m_commandRuns;
    Batch m_batch;
    Status m_status;
};

} // namespace tenure
