#include <tenure/base/short_lock.h>

#include <chrono>
#include <thread>

namespace tenure {

void ShortLock::wait() noexcept {
    constexpr unsigned kSpinRounds = 7;
    constexpr unsigned kYieldRounds = 24;
    for (unsigned round = 0;; ++round) {
        if (round < kSpinRounds) {
            for (unsigned spin = 0; spin < 2U << round; ++spin) {
#ifdef __x86_64__
                __builtin_ia32_pause();
#else
                std::atomic_signal_fence(std::memory_order_seq_cst);
#endif
            }
        } else if (round < kYieldRounds) {
            std::this_thread::yield();
        } else {
            std::this_thread::sleep_for(std::chrono::microseconds(50));
        }
        if (!m_held.load(std::memory_order_relaxed) && !m_held.exchange(true, std::memory_order_acquire)) return;
    }
}

} // namespace tenure
