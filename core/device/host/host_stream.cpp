#include <tenure/device/host/host_stream.h>

#include <tenure/device/host/host_module.h>

namespace tenure {
namespace {

void* hostPointer(Address address) {
    return reinterpret_cast<void*>(address); // NOLINT(performance-no-int-to-ptr): on the host an address is a pointer
}

} // namespace

void HostStream::Progress::waitFor(std::uint64_t count) {
    std::unique_lock lock(mutex);
    advanced.wait(lock, [&] { return done >= count; });
}

HostStream::HostStream(std::shared_ptr<const Device> device)
    : m_device(std::move(device)), m_worker([this](const std::stop_token& stop) { work(stop); }) {}

void HostStream::work(const std::stop_token& stop) {
    const std::stop_callback wake(stop, [&] {
        const std::scoped_lock lock(m_progress->mutex);
        m_wake.notify_one();
    });
    std::vector<std::function<void()>> running;
    std::unique_lock lock(m_progress->mutex);
    while (true) {
        m_wake.wait(lock, [&] { return !m_tasks.empty() || stop.stop_requested(); });
        if (m_tasks.empty()) return;
        running.swap(m_tasks);
        for (const auto& task : running) {
            lock.unlock();
            task();
            lock.lock();
            ++m_progress->done;
            m_progress->advanced.notify_all();
        }
        running.clear();
    }
}

Status HostStream::enqueue(std::function<void()> task) {
    const std::scoped_lock lock(m_progress->mutex);
    m_tasks.push_back(std::move(task));
    ++m_progress->queued;
    m_wake.notify_one();
    return {};
}

Status HostStream::launch(const Launch& launch) {
    return enqueue([launch] { HostModule::run(launch); });
}

Status HostStream::launch(const Executable& executable) {
    return enqueue([&executable] {
        for (const auto& launch : static_cast<const HostExecutable&>(executable).launches) HostModule::run(launch);
    });
}

Status HostStream::upload(Address target, std::span<const std::byte> source) {
    if (source.empty()) return {};
    return enqueue([target, staged = std::vector(source.begin(), source.end())] {
        std::memcpy(hostPointer(target), staged.data(), staged.size());
    });
}

Status HostStream::download(std::span<std::byte> target, Address source) {
    TENURE_CHECK(copy(reinterpret_cast<Address>(target.data()), source, target.size()));
    return synchronize();
}

Status HostStream::copy(Address target, Address source, std::uint64_t bytes) {
    if (bytes == 0) return {};
    return enqueue([=] { std::memmove(hostPointer(target), hostPointer(source), bytes); });
}

Status HostStream::zero(Address target, std::uint64_t bytes) {
    if (bytes == 0) return {};
    return enqueue([=] { std::memset(hostPointer(target), 0, bytes); });
}

Result<Fence> HostStream::fence() {
    const std::scoped_lock lock(m_progress->mutex);
    return Fence{m_progress->queued};
}

bool HostStream::reached(Fence fence) {
    const std::scoped_lock lock(m_progress->mutex);
    return Fence{m_progress->done} >= fence;
}

Status HostStream::follow(Stream& other) {
    if (&other.device() != m_device.get())
        return fail(ErrorCode::Misuse, "a stream can follow only one of its own device");
    auto& leader = static_cast<HostStream&>(other);
    TENURE_TRY(point, leader.fence());
    return enqueue([progress = leader.m_progress, point] { progress->waitFor(static_cast<std::uint64_t>(point)); });
}

Status HostStream::synchronize() {
    TENURE_TRY(point, fence());
    m_progress->waitFor(static_cast<std::uint64_t>(point));
    return {};
}

} // namespace tenure
