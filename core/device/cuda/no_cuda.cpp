// Takes the place of the CUDA device in a build without the toolkit.

#include <tenure/device/cuda/cuda_device.h>

namespace tenure {

Result<std::shared_ptr<Device>> makeCudaDevice(std::uint32_t /*index*/) {
    return fail(ErrorCode::Device, "this Tenure was built without the CUDA toolkit");
}

} // namespace tenure
