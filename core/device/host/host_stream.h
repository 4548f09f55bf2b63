#pragma once

#include <tenure/device/device.h>

#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>

namespace tenure {

class HostStream final : public Stream {
public:
    explicit HostStream(std::shared_ptr<const Device> device);

    [[nodiscard]] const Device& device() const override { return *m_device; }
    Status launch(const Launch& launch) override;
    Status launch(const Executable& executable) override;
    Status upload(Address target, std::span<const std::byte> source) override;
    Status download(std::span<std::byte> target, Address source) override;
    Status copy(Address target, Address source, std::uint64_t bytes) override;
    Status zero(Address target, std::uint64_t bytes) override;
    Result<Fence> fence() override;
    bool reached(Fence fence) override;
    Status follow(Stream& other) override;
    Status synchronize() override;

private:
    /// Shared with streams that follow this one, and may outlive it.
    struct Progress {
        void waitFor(std::uint64_t count);

        std::mutex mutex;
        std::condition_variable advanced;
        std::uint64_t queued = 0;
        std::uint64_t done = 0;
    };

    Status enqueue(std::function<void()> task);
    void work(const std::stop_token& stop);

    std::shared_ptr<const Device> m_device;
    std::shared_ptr<Progress> m_progress = std::make_shared<Progress>();
    std::condition_variable m_wake;
    std::vector<std::function<void()>> m_tasks; ///< Guarded by the progress's mutex.
    std::jthread m_worker;
};

} // namespace tenure
