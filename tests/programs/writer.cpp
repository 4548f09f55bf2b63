// A watched program that behaves as its argument says. Most modes fill, print "done", and empty after a line of input.

#include <tenure/feed/tenure.h>

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <bit>
#include <iostream>
#include <string>
#include <thread>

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

/// At any moment the live blocks are a run of `window` or one more.
void slide(tenure_allocator* heap, std::uint64_t window, const std::stop_token& stop) {
    for (std::uint64_t number = 1; !stop.stop_requested(); ++number) {
        allocate(heap, number);
        if (number > window) release(heap, number - window);
        if (number == window) sayReady();
    }
}

/// Forks while another thread is in the middle of writing. The children write too, then exit cleanly.
bool forkOften(tenure_allocator* heap) {
    const std::jthread writer([&](const std::stop_token& stop) { slide(heap, 100, stop); });
    for (std::uint64_t child = 1; child <= 20; ++child) {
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
    if (mode == "slide") slide(heap, std::stoull(argument), {});
    if (mode == "fork" && !forkOften(heap)) return 1;
    if (mode == "close-all") {
        for (int number = 3; number < 64; ++number) close(number);
        for (int number = 3; number < 64; ++number) open(argument.c_str(), O_RDWR | O_CREAT, S_IRUSR | S_IWUSR);
    }
    if (mode != "fork") {
        for (std::uint64_t number = 1; number <= 50'000; ++number) {
            allocate(heap, number,
                     mode == "names" ? (std::string(400, 'x') + std::to_string(number)).c_str() : nullptr);
        }
    }
    std::cout << "done\n" << std::flush;
    std::cin.ignore(1000, '\n');
    for (std::uint64_t number = 1; number <= 50'000 && mode != "fork"; ++number) release(heap, number);
    return 0;
}
