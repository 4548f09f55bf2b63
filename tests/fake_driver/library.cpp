// The edge of the test driver: finding calls, locking, planned failures, and the audit at exit.

#include "fake_driver/calls.h"

#include <tenure/device/cuda/driver.h>

#include <iostream>
#include <mutex>

namespace tenure::fake {
namespace {

std::mutex mutex;
std::optional<std::uint64_t> callsBeforeFailure;
CUresult plannedError = CUDA_SUCCESS;

/// What a lost context still allows: being left, and giving back memory, which belongs to the process.
bool survivesLoss(std::string_view call) {
    return call.starts_with("cuCtx") || call.starts_with("cuDevice") || call == "cuMemUnmap" ||
           call == "cuMemRelease" || call == "cuMemAddressFree";
}

template <typename Call> CUresult enter(std::string_view name, Call call) {
    const std::scoped_lock lock(mutex);
    auto& machine = Machine::get();
    if (name == "cuGetErrorName") return call();
    const bool faultsHere = plannedError != CUDA_ERROR_ILLEGAL_ADDRESS || !survivesLoss(name);
    if (callsBeforeFailure == 0U && faultsHere) {
        callsBeforeFailure.reset();
        if (plannedError == CUDA_ERROR_ILLEGAL_ADDRESS) machine.loseContexts();
        return plannedError;
    }
    if (callsBeforeFailure > 0U && faultsHere) --*callsBeforeFailure;
    try {
        const auto& stack = Machine::contextStack();
        if (!stack.empty() && machine.lost.at(static_cast<std::size_t>(stack.back())) && !survivesLoss(name))
            return CUDA_ERROR_ILLEGAL_ADDRESS;
        return call();
    } catch (const Violation& violation) {
        machine.violations.append(name).append(": ").append(violation.rule).append("\n");
        return CUDA_ERROR_INVALID_VALUE;
    }
}

template <typename Use> auto locked(Use use) {
    const std::scoped_lock lock(mutex);
    return use(Machine::get());
}

/// A program that ends with a leak or a broken rule fails.
[[gnu::destructor]] void auditAtExit() {
    const auto findings = Machine::get().audit();
    if (findings.empty()) return;
    std::cerr << "test driver: " << findings;
    std::_Exit(70);
}

} // namespace

#pragma GCC visibility push(default)

extern "C" CUresult cuGetProcAddress_v2(const char* symbol, void** pfn, int cudaVersion, cuuint64_t /*flags*/,
                                        CUdriverProcAddressQueryResult* /*outcome*/) {
    *pfn = nullptr;
#define TENURE_OFFER_CALL(member, name, version)                                                                       \
    if (std::string_view(symbol) == #name && cudaVersion == (version)) {                                               \
        const PFN_##name##_v##version entry = [](auto... parameters) {                                                 \
            return enter(#name, [&] { return calls::member(parameters...); });                                         \
        };                                                                                                             \
        *pfn = reinterpret_cast<void*>(entry);                                                                         \
    }
    TENURE_DRIVER_CALLS(TENURE_OFFER_CALL)
    TENURE_OFFER_CALL(allocateInStream, cuMemAllocAsync, 11020)
    TENURE_OFFER_CALL(freeInStream, cuMemFreeAsync, 11020)
    return CUDA_SUCCESS;
}

extern "C" const Control* fakeDriverControl() {
    static constexpr Control kControl{
        [](std::uint64_t skipped, int error) {
            const std::scoped_lock lock(mutex);
            callsBeforeFailure = skipped;
            plannedError = static_cast<CUresult>(error);
        },
        [] { return locked([](Machine&) { return !std::exchange(callsBeforeFailure, std::nullopt); }); },
        [] { return locked([](Machine& machine) { return machine.audit(); }); },
        [](std::uint64_t bytes) { locked([&](Machine& machine) { machine.foreignBytes = bytes; }); },
        [] { return Machine::contextStack().empty() ? -1 : Machine::contextStack().back(); },
        [] { return locked([](Machine& machine) { return machine.graphLaunches; }); },
    };
    return &kControl;
}

#pragma GCC visibility pop

} // namespace tenure::fake
