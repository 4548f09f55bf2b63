#include "terminal_progress.h"

#include <unistd.h>

#include <condition_variable>
#include <format>
#include <iostream>

namespace tenure::cli {

TerminalProgress::TerminalProgress(std::string what) {
    if (isatty(STDERR_FILENO) == 0) return;
    m_painter = std::jthread([this, what = std::move(what)](const std::stop_token& stop) {
        std::mutex mutex;
        std::unique_lock lock(mutex);
        std::condition_variable_any never;
        bool painted = false;
        while (!never.wait_for(lock, stop, std::chrono::milliseconds(250), [&] { return stop.stop_requested(); })) {
            const auto share = fraction() > 0 ? std::format(" {:.0f}%", 100 * fraction()) : "…";
            std::cerr << std::format("\r{}{} (Ctrl+C cancels)\x1b[K", what, share);
            painted = true;
        }
        if (painted) std::cerr << "\r\x1b[K";
    });
}

} // namespace tenure::cli
