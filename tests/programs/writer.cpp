// A watched program that behaves as its argument says. Most modes fill, print "done", and empty after a line of input.

#include <tenure/feed/tenure.h>

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <bit>
#include <iostream>
#include <string>
#include <thread>
#include <vector>

namespace {

/// Block n has n bytes and the address n. Nothing is ever read there.
void allocate(tenure_allocator* heap, std::uint64_t number, const char* name = nullptr) {
    tenure_allocated(heap, std::bit_cast<const void*>(number), number, nullptr, name, TENURE_ACTIVATIONS);
}

void release(tenure_allocator* heap, std::uint64_t number) {
    tenure_freed(heap, std::bit_cast<const void*>(number));
}

void sayReady() {
    std::cout << "ready\n" << std::flush;
}

/// The calls that `slide` has completed. With WRITER_PROGRESS they are counted in that file, which outlasts a kill.
std::atomic<std::uint64_t>& completedCalls() {
    static std::atomic<std::uint64_t> unseen;
    const char* path = std::getenv("WRITER_PROGRESS");
    if (path == nullptr) return unseen;
    return *static_cast<std::atomic<std::uint64_t>*>(
        mmap(nullptr, sizeof unseen, PROT_WRITE, MAP_SHARED, open(path, O_RDWR), 0));
}

/// At any moment the live blocks are a run of `window` or one more. A rate is in events a second.
void slide(tenure_allocator* heap, std::uint64_t window, const std::stop_token& stop, double rate = 0) {
    auto& completed = completedCalls();
    const auto began = std::chrono::steady_clock::now();
    for (std::uint64_t number = 1, calls = 0; !stop.stop_requested(); ++number) {
        allocate(heap, number);
        completed.store(++calls, std::memory_order_release);
        if (number > window) {
            release(heap, number - window);
            completed.store(++calls, std::memory_order_release);
        }
        if (number == window) sayReady();
        if (rate > 0 && number % 4096 == 0)
            std::this_thread::sleep_until(began + std::chrono::duration<double>(static_cast<double>(calls) / rate));
    }
}

/// Leaves the blocks 1 to 64,000. Half the threads share an allocator, and the rest have their own.
void crowd(tenure_allocator* shared, std::uint64_t rounds) {
    std::vector<std::jthread> threads(64);
    for (std::uint64_t index = 0; index < threads.size(); ++index) {
        threads[index] = std::jthread([=] {
            auto* heap = index % 2 == 0 ? shared : tenure_allocator_open("own", TENURE_HOST, 0, 0);
            for (std::uint64_t turn = 0; turn < 1000 * rounds; ++turn) {
                const auto number = (1000 * index) + (turn % 1000) + 1;
                if (turn >= 1000) release(heap, number);
                allocate(heap, number);
            }
        });
    }
}

/// Uses each name once, for an owner, a block, a kernel and a cache key.
void coinNames(tenure_allocator* heap, std::uint64_t count) {
    auto* kernels = tenure_kernels_open(TENURE_HOST, 0);
    auto* cache = tenure_cache_open("plans", 100);
    for (std::uint64_t number = 1; number <= count; ++number) {
        const auto name = "request " + std::to_string(number);
        auto* owner = tenure_owner_open(name.c_str());
        allocate(heap, number, name.c_str());
        for (const int change : {1, -1}) tenure_referenced(kernels, name.c_str(), owner, change);
        tenure_cache_miss(cache, number, name.c_str());
        if (number < count) release(heap, number);
        tenure_owner_close(owner);
    }
}

/// Forks while another thread is in the middle of writing. The children write too, then exit cleanly.
bool forkOften(tenure_allocator* heap, std::uint64_t children) {
    const std::jthread writer([&](const std::stop_token& stop) { slide(heap, 100, stop); });
    for (std::uint64_t child = 1; child <= children; ++child) {
        if (fork() == 0) {
            alarm(60);
            allocate(heap, (1ULL << 60) + child, "from a child");
            tenure_step(child);
            tenure_owner_close(tenure_owner_open("child"));
            _exit(0);
        }
        int status = 0;
        if (wait(&status) < 0 || status != 0) return false;
    }
    return true;
}

} // namespace

int main(int argc, char** argv) {
    const std::string mode = argc > 1 ? argv[1] : "";
    const std::string argument = argc > 2 ? argv[2] : "0";
    if (mode == "small-files") {
        const rlimit limit{600'000, 600'000};
        setrlimit(RLIMIT_FSIZE, &limit);
    }
    static auto* const heap = tenure_allocator_open("numbers", TENURE_HOST, 0, 0);
    if (mode == "slide") slide(heap, std::stoull(argument), {}, argc > 3 ? std::stod(argv[3]) : 0);
    if (argument == "on-request") {
        sayReady();
        std::cin.ignore(1000, '\n');
    }
    if (mode == "crowd") crowd(heap, std::stoull(argument));
    if (mode == "coin") coinNames(heap, std::stoull(argument));
    if (mode == "fork" && !forkOften(heap, std::stoull(argument))) return 1;
    if (mode == "close-all") {
        for (int number = 3; number < 64; ++number) close(number);
        for (int number = 3; number < 64; ++number) open(argument.c_str(), O_RDWR | O_CREAT, S_IRUSR | S_IWUSR);
    }
    const std::uint64_t blocks = mode == "fork" || mode == "crowd" || mode == "coin" ? 0 : 50'000;
    for (std::uint64_t number = 1; number <= blocks; ++number)
        allocate(heap, number, mode == "names" ? (std::string(400, 'x') + std::to_string(number)).c_str() : nullptr);
    std::cout << "done\n" << std::flush;
    std::cin.ignore(1000, '\n');
    for (std::uint64_t number = 1; number <= blocks; ++number) release(heap, number);
    return 0;
}
