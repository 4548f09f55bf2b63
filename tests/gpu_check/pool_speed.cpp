#include "gpu_check/checks.h"

#include <tenure/device/cuda/context.h>
#include <tenure/pool/pool.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <random>

namespace tenure::test {
namespace {

constexpr std::size_t kLive = 1000;

/// The median time of freeing one of 1,000 blocks at random and allocating one of 512 B to 1 MiB.
template <typename Replace> Result<double> timeChurn(Replace replace) {
    std::mt19937 random(1);
    std::uniform_real_distribution<double> exponent(9, 20);
    std::vector<std::pair<std::size_t, std::uint64_t>> turns(20'000);
    for (auto& turn : turns) turn = {random() % kLive, static_cast<std::uint64_t>(std::exp2(exponent(random)))};
    std::array<double, 7> times{};
    for (auto& time : times) {
        const auto start = std::chrono::steady_clock::now();
        for (const auto& [slot, bytes] : turns) {
            if (!replace(slot, bytes)) return fail(ErrorCode::Device, "an allocation failed");
        }
        time = std::chrono::duration<double, std::nano>(std::chrono::steady_clock::now() - start).count() /
               static_cast<double>(turns.size());
    }
    std::ranges::sort(times);
    return times[times.size() / 2];
}

Result<double> timeDriver(CUdevice device) {
    TENURE_TRY(driver, cuda::Driver::get());
    cuda::DriverCall<PFN_cuMemAllocAsync_v11020> allocate;
    cuda::DriverCall<PFN_cuMemFreeAsync_v11020> free;
    TENURE_CHECK(driver->find(allocate, "cuMemAllocAsync", 11020));
    TENURE_CHECK(driver->find(free, "cuMemFreeAsync", 11020));
    // The context stays current throughout, as it is under the runtime. Nothing synchronises meanwhile, so the driver's
    // pool keeps all its memory.
    CUcontext context = nullptr;
    CUstream stream = nullptr;
    TENURE_CHECK(driver->call(driver->retainContext, &context, device));
    TENURE_CHECK(driver->call(driver->pushContext, context));
    TENURE_CHECK(driver->call(driver->createStream, &stream, unsigned{CU_STREAM_NON_BLOCKING}));
    std::vector<CUdeviceptr> held(kLive);
    auto time = timeChurn([&](std::size_t slot, std::uint64_t bytes) {
        if (held[slot] != 0) free.function(std::exchange(held[slot], 0), stream);
        return allocate.function(&held[slot], bytes, stream) == CUDA_SUCCESS;
    });
    for (const auto address : held) {
        if (address != 0) free.function(address, stream);
    }
    TENURE_CHECK(driver->call(driver->synchronizeStream, stream));
    TENURE_CHECK(driver->call(driver->destroyStream, stream));
    TENURE_CHECK(driver->call(driver->popContext, &context));
    TENURE_CHECK(driver->call(driver->releaseContext, device));
    return time;
}

} // namespace

Result<PoolSpeed> measurePoolSpeed(const std::shared_ptr<Device>& device) {
    TENURE_TRY(stream, device->createStream());
    const Owner owner("speed");
    const BlockLabel label("block");
    Pool pool(device);
    std::vector<Block> held(kLive);
    TENURE_TRY(ours, timeChurn([&](std::size_t slot, std::uint64_t bytes) {
                   held[slot].reset();
                   auto block = pool.allocate(owner, bytes, label, stream);
                   if (block) held[slot] = std::move(*block);
                   return block.has_value();
               }));
    TENURE_TRY(theirs, timeDriver(static_cast<CUdevice>(device->key().index)));
    return PoolSpeed{ours, theirs};
}

} // namespace tenure::test
