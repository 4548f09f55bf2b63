#pragma once

#include <tenure/base/result.h>
#include <tenure/events/event.h>

#include <chrono>
#include <functional>

namespace tenure {

/// Where the batches of running processes come from: feeds here, or a link to another machine. For one thread.
class Supply {
public:
    Supply() = default;
    Supply(const Supply&) = delete;
    Supply& operator=(const Supply&) = delete;
    virtual ~Supply() = default;

    /// Gives `take` what has come, without waiting. It may swap a batch for another.
    virtual void poll(const std::function<void(Batch&)>& take) = 0;
    /// Returns early when there is something new.
    virtual void sleep(std::chrono::milliseconds time) const = 0;
    [[nodiscard]] virtual bool ended() const = 0;
    /// The first thing that could not be read, and never will be.
    [[nodiscard]] virtual Status status() const = 0;
    /// A sentence for as long as the supply is interrupted.
    [[nodiscard]] virtual std::string interruption() const { return {}; }
};

} // namespace tenure
