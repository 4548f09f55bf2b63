#include "gpu_check/checks.h"

#include "contract/device_contract.h"
#include "demo/server.h"

#include <tenure/feed/reader.h>
#include <tenure/trace/capacity.h>
#include <tenure/trace/trace.h>

#include <cmath>

namespace tenure::test {
namespace {

Result<demo::ServerTotals> runDemo(const std::shared_ptr<Device>& device) {
    TENURE_TRY(engine, demo::Engine::create(device, 3, 500));
    demo::Server server(*engine, {.stepTime = {}});
    // Far enough for the ranker's graph to be captured, invalidated and captured again.
    for (int step = 0; step < 14; ++step) {
        TENURE_CHECK(server.step());
    }
    TENURE_CHECK(server.shutDown());
    if (engine->pool.statistics().liveBlocks + engine->kernels.size() + server.totals().outOfMemory > 0) {
        return fail(ErrorCode::Device,
                    "the demo ran out of memory or left something behind on " + device->key().text());
    }
    return server.totals();
}

std::string mebibytes(std::uint64_t bytes) {
    return std::to_string(bytes >> 20) + " MiB";
}

} // namespace

Result<std::string> checkContract(const std::shared_ptr<Device>& device) {
    for (const auto& clause : deviceContract()) {
        if (const auto kept = clause.check(device); !kept)
            return fail(ErrorCode::Device, clause.name + (": " + kept.error().message));
    }
    return std::to_string(deviceContract().size()) + " clauses";
}

Result<std::string> checkDemoAgainstHost(const std::shared_ptr<Device>& device) {
    TENURE_TRY(host, runDemo(makeHostDevice()));
    TENURE_TRY(gpu, runDemo(device));
    const auto differs = [](double left, double right, double share) {
        return !(std::abs(left - right) <= share * std::abs(left));
    };
    auto detail = "checksum " + std::to_string(gpu.checksum) + " (host " + std::to_string(host.checksum) +
                  "), last loss " + std::to_string(gpu.losses.back()) + " (host " + std::to_string(host.losses.back()) +
                  ")";
    // Sums are rounded in another order on the GPU, and training compounds the difference.
    if (gpu.answered != host.answered || differs(host.checksum, gpu.checksum, 1e-4) ||
        differs(host.losses.front(), gpu.losses.front(), 1e-4) ||
        differs(host.losses.back(), gpu.losses.back(), 1e-2)) {
        return fail(ErrorCode::Device, detail);
    }
    return detail;
}

/// Takes memory inside the pool and beside it, and waits for a monitor's view to agree with the driver's own figure.
Result<std::string> checkReconciliation(const std::shared_ptr<Device>& device) {
    constexpr std::uint64_t kBytes = 64 << 20;
    Pool pool(device);
    TENURE_TRY(live, pool.allocate({}, kBytes, {}));
    TENURE_CHECK(pool.allocate({}, kBytes / 2, {}));
    TENURE_TRY(beside, device->reserve(kBytes));
    std::uint64_t mapped = 0;
    while (mapped < kBytes && device->mapPage(beside + mapped)) mapped += device->pageBytes();
    const auto giveBack = [&](void*) {
        while (mapped > 0) device->unmapPage(beside + (mapped -= device->pageBytes()));
        device->unreserve(beside, kBytes);
    };
    const std::unique_ptr<void, decltype(giveBack)> held(&mapped, giveBack);

    TENURE_TRY(reader, feed::Reader::open(feed::feedsOpenIn(getpid()).at(0)));
    const auto id = feed::publishDevice(device->description());
    Trace trace;
    Batch batch;
    std::string detail = "the pool never sampled the driver";
    for (int look = 0; look < 100; ++look) {
        std::this_thread::sleep_for(std::chrono::milliseconds(100));
        TENURE_CHECK(reader.poll(batch));
        trace.apply(batch);
        TENURE_TRY(memory, device->memory());
        const auto shares = sharesOfCapacity(trace.state, id);
        if (!shares) continue;
        detail = mebibytes(shares->liveBytes) + " live + " + mebibytes(shares->cachedBytes) + " cached + " +
                 mebibytes(shares->outsideBytes) + " outside + " + mebibytes(shares->freeBytes) +
                 " free; the driver says " + mebibytes(memory.freeBytes) + " free of " + mebibytes(memory.totalBytes);
        if (shares->liveBytes == live.bytes() && shares->cachedBytes == kBytes / 2 && shares->outsideBytes >= kBytes &&
            shares->freeBytes == memory.freeBytes && shares->total() == memory.totalBytes) {
            return detail;
        }
    }
    return fail(ErrorCode::Device, detail);
}

} // namespace tenure::test
