#pragma once

#include <tenure/device/device.h>
#include <tenure/feed/pool_ledger.h>

#include <thread>

namespace tenure {

/// Tells the monitor how much of a device is held outside the process's pools, so that it never needs a driver of its
/// own. A device that others use too is sampled twice a second, on a thread.
class DeviceSampler {
public:
    DeviceSampler(const Device& device, feed::PoolLedger& ledger);

private:
    std::jthread m_thread;
};

} // namespace tenure
