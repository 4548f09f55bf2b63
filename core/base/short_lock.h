#pragma once

#include <atomic>
#include <mutex>

namespace tenure {

/// A lock for sections of a few nanoseconds. Unlocking is a plain store, so a waiter polls: it spins, yields, then
/// naps.
class ShortLock {
public:
    void lock() noexcept {
        if (m_held.exchange(true, std::memory_order_acquire)) [[unlikely]]
            wait();
    }
    void unlock() noexcept { m_held.store(false, std::memory_order_release); }

private:
    [[gnu::cold]] void wait() noexcept;

    std::atomic<bool> m_held = false;
};

} // namespace tenure
