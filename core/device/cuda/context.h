#pragma once

#include <tenure/device/cuda/driver.h>

#include <atomic>
#include <memory>

namespace tenure::cuda {

/// A device's primary context. Each call is made with it current, and leaves the thread's own as it was.
class Context {
public:
    [[nodiscard]] static Result<std::shared_ptr<Context>> retain(const Driver& driver, CUdevice device);
    Context(const Driver& of, CUdevice device) : driver(of), m_device(device) {}
    Context(const Context&) = delete;
    Context& operator=(const Context&) = delete;
    ~Context();

    template <typename Function, typename... Parameters>
    [[nodiscard]] CUresult attempt(const DriverCall<Function>& entry, Parameters... parameters) noexcept {
        auto result = driver.pushContext.function(m_context);
        if (result == CUDA_SUCCESS) {
            result = entry.function(parameters...);
            CUcontext popped = nullptr;
            persist([&] { return driver.popContext.function(&popped); });
        }
        if (isSticky(result)) m_lost = true;
        return result;
    }

    template <typename Function, typename... Parameters>
    [[nodiscard]] Status call(const DriverCall<Function>& entry, Parameters... parameters) {
        return driver.check(entry.name, attempt(entry, parameters...));
    }

    /// For calls that wait or give something back. One that failed has done nothing, and giving up on it would leak, or
    /// free what is still in use.
    template <typename Function, typename... Parameters>
    CUresult insist(const DriverCall<Function>& entry, Parameters... parameters) noexcept {
        return persist([&] { return attempt(entry, parameters...); });
    }

    /// After a fault on the device, no pending work will ever run, and no fence will ever be reached.
    [[nodiscard]] bool isLost() const { return m_lost; }

    const Driver& driver;

private:
    [[nodiscard]] static bool isSticky(CUresult result) noexcept;

    template <typename Try> static CUresult persist(Try once) noexcept {
        auto result = once();
        for (int retries = 0; retries < 2 && result != CUDA_SUCCESS && !isSticky(result); ++retries) result = once();
        return result;
    }

    CUdevice m_device;
    CUcontext m_context = nullptr;
    std::atomic<bool> m_lost = false;
};

} // namespace tenure::cuda
