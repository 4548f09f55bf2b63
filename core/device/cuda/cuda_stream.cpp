#include <tenure/device/cuda/cuda_stream.h>

#include <tenure/device/cuda/cuda_module.h>

namespace tenure::cuda {

Result<std::shared_ptr<Stream>> CudaStream::create(std::shared_ptr<const Device> device,
                                                   const std::shared_ptr<Context>& context) {
    auto stream = std::make_shared<CudaStream>(std::move(device), context);
    CUstream handle = nullptr;
    TENURE_CHECK(context->call(context->driver.createStream, &handle, unsigned{CU_STREAM_NON_BLOCKING}));
    stream->m_stream = handle;
    return stream;
}

CudaStream::CudaStream(std::shared_ptr<const Device> device, std::shared_ptr<Context> context)
    : m_device(std::move(device)), m_context(std::move(context)), m_driver(m_context->driver) {}

CudaStream::~CudaStream() {
    if (m_stream == nullptr) return;
    m_context->insist(m_driver.synchronizeStream, m_stream);
    for (auto* event : m_events) m_context->insist(m_driver.destroyEvent, event);
    for (auto* event : m_spareEvents) m_context->insist(m_driver.destroyEvent, event);
    m_context->insist(m_driver.destroyStream, m_stream);
}

Status CudaStream::launch(const Launch& launch) {
    const KernelCall call(launch);
    return m_context->call(m_driver.launchKernel, call.node.func, call.node.gridDimX, 1U, 1U, call.node.blockDimX, 1U,
                           1U, 0U, m_stream, call.node.kernelParams, nullptr);
}

Status CudaStream::launch(const Executable& executable) {
    return m_context->call(m_driver.launchGraph, static_cast<const CudaExecutable&>(executable).handle(), m_stream);
}

Status CudaStream::upload(Address target, std::span<const std::byte> source) {
    if (source.empty()) return {};
    std::vector staged(source.begin(), source.end());
    const std::scoped_lock lock(m_mutex);
    passReached();
    const auto& bytes = m_staged.emplace_back(m_passed + m_events.size() + 1, std::move(staged)).second;
    TENURE_CHECK(m_context->call(m_driver.upload, target, bytes.data(), bytes.size(), m_stream));
    TENURE_CHECK(record());
    return {};
}

Status CudaStream::download(std::span<std::byte> target, Address source) {
    if (!target.empty()) {
        TENURE_CHECK(m_context->call(m_driver.download, target.data(), source, target.size(), m_stream));
    }
    return synchronize();
}

Status CudaStream::copy(Address target, Address source, std::uint64_t bytes) {
    return bytes == 0 ? Status() : m_context->call(m_driver.copy, target, source, bytes, m_stream);
}

Status CudaStream::zero(Address target, std::uint64_t bytes) {
    return bytes == 0 ? Status() : m_context->call(m_driver.fill, target, std::uint8_t{0}, bytes, m_stream);
}

Result<CUevent> CudaStream::record() {
    if (m_spareEvents.empty()) {
        CUevent made = nullptr;
        TENURE_CHECK(m_context->call(m_driver.createEvent, &made, unsigned{CU_EVENT_DISABLE_TIMING}));
        m_spareEvents.push_back(made);
    }
    TENURE_CHECK(m_context->call(m_driver.recordEvent, m_spareEvents.back(), m_stream));
    m_events.push_back(m_spareEvents.back());
    m_spareEvents.pop_back();
    return m_events.back();
}

void CudaStream::passReached() {
    while (!m_events.empty() &&
           (m_context->attempt(m_driver.queryEvent, m_events.front()) == CUDA_SUCCESS || m_context->isLost())) {
        m_spareEvents.push_back(m_events.front());
        m_events.pop_front();
        ++m_passed;
    }
    while (!m_staged.empty() && m_staged.front().first <= m_passed) m_staged.pop_front();
}

Result<Fence> CudaStream::fence() {
    const std::scoped_lock lock(m_mutex);
    passReached();
    TENURE_CHECK(record());
    return Fence{m_passed + m_events.size()};
}

bool CudaStream::reached(Fence fence) {
    const std::scoped_lock lock(m_mutex);
    if (fence > Fence{m_passed}) passReached();
    return fence <= Fence{m_passed};
}

Status CudaStream::follow(Stream& other) {
    if (&other.device() != m_device.get())
        return fail(ErrorCode::Misuse, "a stream can follow only one of its own device");
    auto& leader = static_cast<CudaStream&>(other);
    // The wait is for what the event has captured by now, so recording it again later does no harm.
    const std::scoped_lock lock(leader.m_mutex);
    leader.passReached();
    TENURE_TRY(event, leader.record());
    return m_context->call(m_driver.waitForEvent, m_stream, event, 0U);
}

Status CudaStream::synchronize() {
    TENURE_CHECK(
        m_driver.check(m_driver.synchronizeStream.name, m_context->insist(m_driver.synchronizeStream, m_stream)));
    const std::scoped_lock lock(m_mutex);
    passReached();
    return {};
}

} // namespace tenure::cuda
