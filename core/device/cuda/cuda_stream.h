#pragma once

#include <tenure/device/cuda/context.h>
#include <tenure/device/device.h>

#include <deque>
#include <mutex>

namespace tenure::cuda {

class CudaStream final : public Stream {
public:
    [[nodiscard]] static Result<std::shared_ptr<Stream>> create(std::shared_ptr<const Device> device,
                                                                const std::shared_ptr<Context>& context);
    CudaStream(std::shared_ptr<const Device> device, std::shared_ptr<Context> context);
    CudaStream(const CudaStream&) = delete;
    CudaStream& operator=(const CudaStream&) = delete;
    ~CudaStream() override;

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
    /// These need the mutex.
    Result<CUevent> record();
    void passReached();

    std::shared_ptr<const Device> m_device;
    std::shared_ptr<Context> m_context;
    const Driver& m_driver;
    CUstream m_stream = nullptr;

    std::mutex m_mutex;
    std::uint64_t m_passed = 0;   ///< Fences are numbered from one.
    std::deque<CUevent> m_events; ///< Those of the fences after that.
    std::vector<CUevent> m_spareEvents;
    /// Copies of what is being uploaded, each with the fence that follows it. The driver may read them at any time
    /// until then.
    std::deque<std::pair<std::uint64_t, std::vector<std::byte>>> m_staged;
};

} // namespace tenure::cuda
