// usage: bench-event-cost THREADS LIVE_BLOCKS [TRACY_LIBRARY]. Prints a thread's processor time for one event of a pool
// of its own, in nanoseconds. Whatever is reported, to the feed or to Tracy, is read and thrown away.

#include "turns.h"

#include <tenure/device/host/host_device.h>
#include <tenure/feed/folder.h>
#include <tenure/feed/reader.h>
#include <tenure/pool/pool.h>

#include <dlfcn.h>
#include <net/if.h>
#include <netinet/in.h>
#include <sys/ioctl.h>

#include <iostream>

namespace tenure::bench {
namespace {

struct Tracy {
    void (*allocated)(const void*, std::size_t, std::int32_t) = nullptr;
    void (*freed)(const void*, std::int32_t) = nullptr;
};

void require(bool done, const char* what) {
    if (!done) throw std::runtime_error(std::string("cannot ") + what);
}

/// Tracy listens and broadcasts, so it gets a network that has only loopback.
Tracy startTracy(const char* path) {
    require(unshare(CLONE_NEWNET) == 0 || unshare(CLONE_NEWUSER | CLONE_NEWNET) == 0, "make a private network");
    const int link = socket(AF_INET, SOCK_STREAM, 0);
    ifreq loopback{{"lo"}, {.ifru_flags = IFF_UP}};
    require(ioctl(link, SIOCSIFFLAGS, &loopback) == 0, "bring up its loopback");
    for (const char* name :
         {"TRACY_ONLY_LOCALHOST", "TRACY_ONLY_IPV4", "TRACY_NO_SYS_TRACE", "TRACY_NO_INVARIANT_CHECK"})
        setenv(name, "1", 1);
    setenv("TRACY_PORT", "8086", 1);
    void* library = dlopen(path, RTLD_NOW);
    require(library != nullptr, "load Tracy");

    const sockaddr_in address{AF_INET, htons(8086), {htonl(INADDR_LOOPBACK)}};
    for (int attempt = 0; connect(link, reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0; ++attempt) {
        require(attempt < 1000, "reach Tracy");
        std::this_thread::sleep_for(std::chrono::milliseconds(10));
    }
    constexpr std::string_view kGreeting("TracyPrf\x4C\0\0\0", 12); // Protocol 76.
    char answer = 0;
    require(write(link, kGreeting.data(), kGreeting.size()) > 0 && read(link, &answer, 1) == 1 && answer == 1,
            "talk to this Tracy, which is not 0.13");
    std::thread([link] {
        std::vector<char> bytes(1 << 20);
        while (read(link, bytes.data(), bytes.size()) > 0) {
        }
    }).detach();
    return {reinterpret_cast<decltype(Tracy::allocated)>(dlsym(library, "___tracy_emit_memory_alloc")),
            reinterpret_cast<decltype(Tracy::freed)>(dlsym(library, "___tracy_emit_memory_free"))};
}

void startReader() {
    std::thread([reader = *feed::Reader::open(feed::feedsOpenIn(getpid()).at(0))]() mutable {
        for (Batch batch; reader.poll(batch);) std::this_thread::sleep_for(std::chrono::microseconds(200));
    }).detach();
}

class PoolWorker {
public:
    PoolWorker(unsigned index, std::size_t live, Tracy tracy)
        : m_pool(makeHostDevice({index, std::uint64_t{64} << 30})), m_held(live), m_tracy(tracy) {}

    void operator()(const Turn& turn) {
        auto& block = m_held[turn.slot];
        if (m_tracy.freed != nullptr && block) m_tracy.freed(std::bit_cast<const void*>(block.address()), 0);
        block.reset();
        block = std::move(*m_pool.allocate(m_owner, turn.bytes, m_label));
        if (m_tracy.allocated != nullptr) m_tracy.allocated(std::bit_cast<const void*>(block.address()), turn.bytes, 0);
    }

private:
    Pool m_pool;
    Owner m_owner{"bench"};
    BlockLabel m_label{"activation", Category::Activations};
    std::vector<Block> m_held;
    Tracy m_tracy;
};

} // namespace
} // namespace tenure::bench

int main(int argc, char** argv) try {
    using namespace tenure::bench;
    require(argc > 2, "run without the numbers of threads and blocks");
    const auto tracy = argc > 3 ? startTracy(argv[3]) : Tracy();
    if (tenure::feed::active()) startReader();
    const auto live = std::stoul(argv[2]);
    auto turns = drawTurns(250'000, 1 << 16); // A million turns, so that rings and queues are at their full size.
    for (auto& turn : turns) turn.slot %= live;
    const auto makeWorker = [&](unsigned index) { return PoolWorker(index, live, tracy); };
    std::cout << timeTurns(turns, std::stoul(argv[1]), makeWorker, CLOCK_THREAD_CPUTIME_ID) / 2 << '\n' << std::flush;
    tenure::feed::markExited();
    _exit(0); // Tracy would wait to be asked about all that it has sent.
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 2;
}
