#include <tenure/device/cuda/context.h>

namespace tenure::cuda {

Result<std::shared_ptr<Context>> Context::retain(const Driver& driver, CUdevice device) {
    auto context = std::make_shared<Context>(driver, device);
    CUcontext retained = nullptr;
    TENURE_CHECK(driver.call(driver.retainContext, &retained, device));
    context->m_context = retained;
    return context;
}

Context::~Context() {
    if (m_context != nullptr) persist([&] { return driver.releaseContext.function(m_device); });
}

bool Context::isSticky(CUresult result) noexcept {
    // Those that older toolkits have no name for: CONTAINED, TENSOR_MEMORY_LEAK and MPS_CLIENT_TERMINATED.
    if (const int number = result; number == 226 || number == 721 || number == 810) return true;
    switch (result) {
    case CUDA_ERROR_DEINITIALIZED: // The process is exiting.
    case CUDA_ERROR_CONTEXT_IS_DESTROYED:
    case CUDA_ERROR_ECC_UNCORRECTABLE:
    case CUDA_ERROR_ILLEGAL_ADDRESS:
    case CUDA_ERROR_LAUNCH_TIMEOUT:
    case CUDA_ERROR_ASSERT:
    case CUDA_ERROR_HARDWARE_STACK_ERROR:
    case CUDA_ERROR_ILLEGAL_INSTRUCTION:
    case CUDA_ERROR_MISALIGNED_ADDRESS:
    case CUDA_ERROR_INVALID_ADDRESS_SPACE:
    case CUDA_ERROR_INVALID_PC:
    case CUDA_ERROR_LAUNCH_FAILED:
    case CUDA_ERROR_EXTERNAL_DEVICE: return true;
    default: return false;
    }
}

} // namespace tenure::cuda
