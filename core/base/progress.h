#pragma once

#include <atomic>
#include <cstdint>
#include <exception>

namespace tenure {

/// Thrown out of long work by `Progress::report`, and caught by whoever started it.
struct Cancelled : std::exception {
    [[nodiscard]] const char* what() const noexcept override { return "it was cancelled"; }
};

/// Shared between long work and whoever waits for it, on any thread.
class Progress {
public:
    /// Later work is this one of so many equal parts. For the working thread, as is the next.
    void part(std::size_t index, std::size_t count) {
        m_part = static_cast<double>(index);
        m_parts = static_cast<double>(count);
        stage(0, 1);
    }
    /// Later reports fill this much of the part.
    void stage(double from, double to) {
        m_from = from;
        m_to = to;
    }
    void report(std::uint64_t done, std::uint64_t total) {
        if (m_cancelled) throw Cancelled();
        if (done <= total && total > 0)
            m_fraction =
                (m_part + m_from + ((m_to - m_from) * static_cast<double>(done) / static_cast<double>(total))) /
                m_parts;
    }

    [[nodiscard]] double fraction() const { return m_fraction; }
    void cancel() { m_cancelled = true; }

    /// For callers that neither show nor cancel.
    static Progress& ignored() {
        thread_local Progress progress;
        return progress;
    }

private:
    double m_part = 0;
    double m_parts = 1;
    double m_from = 0;
    double m_to = 1;
    std::atomic<double> m_fraction = 0;
    std::atomic<bool> m_cancelled = false;
};

} // namespace tenure
