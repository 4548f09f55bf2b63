// gpu-check CHECK [INDEX] runs one check, and prints its outcome, a tab, and a line of detail. run.sh makes the table.

#include "gpu_check/checks.h"

#include <tenure/device/cuda/cuda_device.h>

#include <iomanip>
#include <iostream>
#include <sstream>

namespace tenure::test {
namespace {

Result<std::string> runCheck(std::string_view name, std::uint32_t index) {
    TENURE_TRY(device, makeCudaDevice(index));
    const auto passed = [](const std::string& detail) { return "passed\t" + detail; };
    if (name == "device")
        return passed(device->description().name + ", " + std::to_string(device->description().capacityBytes >> 20) +
                      " MiB");
    if (name == "contract") return checkContract(device).transform(passed);
    if (name == "demo") return checkDemoAgainstHost(device).transform(passed);
    if (name == "reconciliation") return checkReconciliation(device).transform(passed);
    if (name != "speed")
        return fail(ErrorCode::Input, "the checks are device, contract, demo, reconciliation and speed");

    TENURE_TRY(speed, measurePoolSpeed(device));
    const auto ratio = speed.driverNanoseconds / speed.poolNanoseconds;
    std::ostringstream line;
    line << (ratio >= 4 ? "goal met\t" : "goal missed\t") << std::fixed << std::setprecision(1) << ratio
         << "x the speed of cuMemAllocAsync (" << speed.poolNanoseconds << " ns against " << speed.driverNanoseconds
         << " ns; the goal is 4x)";
    return line.str();
}

} // namespace
} // namespace tenure::test

int main(int argc, char** argv) {
    const auto outcome = tenure::test::runCheck(
        argc > 1 ? argv[1] : "", argc > 2 ? static_cast<std::uint32_t>(std::strtoul(argv[2], nullptr, 10)) : 0);
    std::cout << (outcome ? *outcome : "FAILED\t" + outcome.error().message) << '\n';
    return outcome ? 0 : 1;
}
