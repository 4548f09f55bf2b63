#include "helper.h"

#include "system.h"
#include "watched.h"

#include <dlfcn.h>
#include <pthread.h>
#include <semaphore.h>

#include <bitset>
#include <csignal>

namespace tenure::probe {
namespace {

/// Leaves `tick` undefined while PyTorch is still being imported.
constexpr const char* kBootScript = R"(
import sys
torch = sys.modules.get("torch")
if torch is not None and not getattr(torch.__spec__, "_initializing", False):
    tick = tuple
    try:
        import importlib.util, os
        path = os.path.join(os.path.dirname(library), "tenure_probe", "__init__.py")
        spec = importlib.util.spec_from_file_location("_tenure_probe", path)
        shim = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(shim)
        tick = shim.start(library)
    except Exception as error:
        import ctypes
        sentence = f"The probe's Python half did not start, so tensors have no names and there are no steps: {error!r}."
        ctypes.PyDLL(library).tenure_probe_warn(sentence.encode(errors="replace"))
)";

enum class Stage : std::uint8_t { Waiting, Asked, Booting, Running };
enum class Thread : std::uint8_t { None, Changing, Running, Ended };

constinit std::atomic<Stage> shimStage = Stage::Waiting;
constinit void* shimTick = nullptr;
constinit bool watchesExit = false;
constinit std::atomic<Thread> helperState = Thread::None;
pthread_t helperThread;
sem_t helperStop;

/// With the GIL. An interrupt that lands in the script is the program's, and is passed on by returning -1.
int boot(void* /*unused*/) {
    constexpr int kFileInput = 257;
    auto stage = shimStage.load();
    if (stage >= Stage::Booting || !shimStage.compare_exchange_strong(stage, Stage::Booting)) return 0;
    const auto& python = *PythonApi::get();
    // After Ctrl+C, Python shuts down in order and then ends by the signal, which skips the C library's exit handlers.
    if (!std::exchange(watchesExit, true)) python.atExit(feed::markExited);
    Dl_info self{};
    dladdr(&shimStage, &self);
    void* globals = python.newDict();
    void* library = python.fromPath(self.dli_fname);
    const bool ready = globals != nullptr && library != nullptr && python.setItem(globals, "library", library) == 0;
    void* result = ready ? python.run(kBootScript, kFileInput, globals, globals, nullptr) : nullptr;
    shimTick = result != nullptr ? python.item(globals, "tick") : nullptr;
    python.release(result);
    python.release(library);
    if (shimTick == nullptr) python.release(globals);
    shimStage = shimTick != nullptr ? Stage::Running : Stage::Waiting;
    return result != nullptr ? 0 : -1;
}

/// Python ends a thread that asks for the GIL too late by unwinding it, so this has nothing to destroy.
void* attend(void* /*unused*/) {
    constexpr long kPeriodNanoseconds = 100'000'000;
    pthread_setname_np(pthread_self(), "tenure-probe");
    while (true) {
        timespec until{};
        clock_gettime(CLOCK_MONOTONIC, &until);
        until.tv_nsec += kPeriodNanoseconds;
        until = {until.tv_sec + (until.tv_nsec / kSecond), until.tv_nsec % kSecond};
        if (sem_clockwait(&helperStop, CLOCK_MONOTONIC, &until) == 0) return nullptr;
        const auto* python = PythonApi::get();
        if (python != nullptr && python->isFinalizing() != 0) return nullptr;
        if (python != nullptr) {
            const int gil = python->takeGil();
            boot(nullptr); // The main thread may be waiting for the one that allocates.
            if (shimStage == Stage::Running) python->release(python->call(shimTick));
            python->clearError();
            python->releaseGil(gil);
        }
        sampleSystem();
    }
}

} // namespace

void keepHelperRunning() noexcept {
    if (auto waiting = Stage::Waiting; shimStage.load(std::memory_order_relaxed) == waiting &&
                                       PythonApi::get() != nullptr &&
                                       shimStage.compare_exchange_strong(waiting, Stage::Asked))
        PythonApi::get()->addPendingCall(boot, nullptr);
    auto none = Thread::None;
    if (helperState.load(std::memory_order_relaxed) != none ||
        !helperState.compare_exchange_strong(none, Thread::Changing))
        return;
    // Signals are for the program's own threads.
    sigset_t all{};
    sigset_t former{};
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &former);
    sem_init(&helperStop, 0, 0);
    helperState = pthread_create(&helperThread, nullptr, attend, nullptr) == 0 ? Thread::Running : Thread::Ended;
    pthread_sigmask(SIG_SETMASK, &former, nullptr);
}

void stopHelper(bool forGood) noexcept {
    auto state = Thread::Running;
    if (pthread_equal(pthread_self(), helperThread) == 0 &&
        helperState.compare_exchange_strong(state, Thread::Changing)) {
        sem_post(&helperStop);
        pthread_join(helperThread, nullptr);
        helperState = Thread::None;
    }
    if (forGood) helperState = Thread::Ended;
}

void forgetHelper() noexcept {
    helperState = Thread::None;
}

void sampleSystem() noexcept {
    std::bitset<128> cards;
    Watched::with([&](Watched& watched) {
        watched.sampleResident(false);
        for (const auto& [index, card] : watched.cards()) cards.set(index);
    });
    for (std::uint32_t index = 0; index < cards.size(); ++index) {
        if (!cards[index]) continue;
        std::uint64_t guesses = 0;
        Watched::with([&](Watched& watched) { guesses = watched.card(index).guesses(); });
        const auto sample = sampleCard(index);
        Watched::with([&](Watched& watched) {
            // A segment that came or went meanwhile would count as outside.
            if (auto& card = watched.card(index); sample && card.guesses() == guesses) card.sampled(*sample);
        });
    }
}

bool programHasEnded() noexcept {
    return helperState.load(std::memory_order_relaxed) == Thread::Ended && PythonApi::get() != nullptr &&
           PythonApi::get()->isFinalizing() != 0;
}

} // namespace tenure::probe
