#include <tenure/pool/device_sampler.h>

#include <condition_variable>

namespace tenure {
namespace {

/// The driver may be slow to answer, so the pool is not locked meanwhile. A sample that it changed under is dropped.
void sampleOutside(const Device& device, feed::PoolLedger& ledger) {
    const auto reserved = [&] {
        const std::scoped_lock lock(ledger.domain());
        return ledger.deviceReservedBytes();
    };
    const auto before = reserved();
    const auto memory = device.memory();
    if (!memory || reserved() != before) return;
    const auto used = memory->totalBytes - std::min(memory->freeBytes, memory->totalBytes);
    ledger.heldOutside(used - std::min(before, used));
}

} // namespace

DeviceSampler::DeviceSampler(const Device& device, feed::PoolLedger& ledger) {
    if (!feed::active()) return;
    sampleOutside(device, ledger);
    if (!device.isShared()) return;
    try {
        m_thread = std::jthread([&device, &ledger](const std::stop_token& stop) {
            std::mutex mutex;
            std::condition_variable_any never;
            std::unique_lock lock(mutex);
            while (!never.wait_for(lock, stop, std::chrono::milliseconds(500), [&] { return stop.stop_requested(); }))
                sampleOutside(device, ledger);
        });
    } catch (const std::system_error&) { // NOLINT(bugprone-empty-catch): the program matters more than a fresh figure
    }
}

} // namespace tenure
