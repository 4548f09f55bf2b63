// Loaded by torch_replay.py, so that PyTorch's allocator is timed with no Python in the loop.

#include "turns.h"

extern "C" [[gnu::visibility("default")]] double replay(const tenure::bench::Turn* first, std::size_t count,
                                                        unsigned threads, int (*allocate)(std::uint64_t, void**),
                                                        int (*free)(void*)) {
    using namespace tenure::bench;
    const std::span turns(first, count);
    return timeTurns(turns, threads, [&](unsigned) {
        return AddressWorker(
            slotsOf(turns),
            [=](std::uint64_t bytes) {
                void* address = nullptr;
                if (allocate(bytes, &address) != 0) std::abort();
                return std::bit_cast<std::uint64_t>(address);
            },
            [=](std::uint64_t address) { free(std::bit_cast<void*>(address)); });
    });
}
