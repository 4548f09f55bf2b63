// What the Python half calls, through ctypes. resources/python/tenure_probe/native.py has the same list.

#include "helper.h"
#include "hooks.h"
#include "watched.h"

#include <unistd.h>

using namespace tenure;
using namespace tenure::probe;

namespace {

template <typename Get> std::uint64_t ask(Get get) {
    std::uint64_t answer = 0;
    if (Watched::exists()) Watched::with([&](Watched& watched) { answer = get(watched); });
    return answer;
}

/// A process that has allocated nothing has nothing to say.
template <typename Use> void tell(Use use) {
    if (Watched::exists()) Watched::with(use);
}

void* step(void* /*self*/, void* /*nothing*/) {
    tell([](Watched& watched) { watched.step(); });
    return PythonApi::get()->fromNumber(0);
}

void* openSpan(void* /*self*/, void* text) {
    const auto& python = *PythonApi::get();
    const char* name = python.textOf(text);
    if (name == nullptr) python.clearError();
    return python.fromNumber(ask([&](Watched& watched) {
        return watched.openSpan(name != nullptr ? name : "?", static_cast<std::uint64_t>(pthread_self()));
    }));
}

void* closeSpan(void* /*self*/, void* number) {
    const auto span = PythonApi::get()->numberOf(number);
    tell([&](Watched& watched) { watched.closeSpan(span); });
    return PythonApi::get()->fromNumber(0);
}

} // namespace

#pragma GCC visibility push(default)
extern "C" {

void tenure_probe_warn(const char* sentence) {
    tell([&](Watched& watched) { watched.note(Topic::Warning, sentence); });
}

void tenure_probe_setting(const char* name, const char* value) {
    tell([&](Watched& watched) { watched.note(Topic::Setting, name, value); });
}

/// The caller's stack, which lasts until the next call.
const char* tenure_probe_stack() {
    static auto& text = *new std::string;
    Watched::with([](Watched&) { text = PythonStacks::text(); });
    return text.c_str();
}

void tenure_probe_trust_stacks(std::uint64_t trusted) {
    PythonStacks::trust(trusted != 0);
}

/// Starts or stops counting this thread's reports in place of recording them, and gives the count.
std::uint64_t tenure_probe_count_reports(std::uint64_t on) {
    return static_cast<std::uint64_t>(std::max(std::exchange(countedReports, on != 0 ? 0 : -1), 0));
}

void tenure_probe_stop_helper(std::uint64_t forGood) {
    stopHelper(forGood != 0);
}

void tenure_probe_sample() {
    if (Watched::exists()) sampleSystem();
}

std::uint64_t tenure_probe_weights_allocated() {
    return ask([](Watched& watched) { return watched.weightsAllocated(); });
}

/// Zero if it could not be added.
std::uint64_t tenure_probe_add_name(const char* name, const char* type, const char* owner, std::uint64_t category) {
    return ask([&](Watched& watched) {
        return watched.addName(name, type, owner, static_cast<Category>(category % kCategories)) + 1;
    });
}

std::uint64_t tenure_probe_block_of(std::uint64_t storage) {
    return ask([&](Watched& watched) { return watched.blockOf(storage); });
}

void tenure_probe_apply_names(const std::uint64_t* names, const std::uint64_t* addresses, std::uint64_t count) {
    tell([&](Watched& watched) {
        for (std::uint64_t index = 0; index < count; ++index) {
            if (names[index] != 0) watched.applyName(addresses[index], names[index] - 1);
        }
    });
}

void* tenure_probe_built_in(std::uint64_t which) {
    struct PyMethodDef {
        const char* name;
        void* (*function)(void*, void*);
        int flags;
        const char* help;
    };
    constexpr int kNoArguments = 4;
    constexpr int kOneArgument = 8;
    static constexpr std::array<PyMethodDef, 3> kFunctions{
        {{"step", step, kNoArguments}, {"open_span", openSpan, kOneArgument}, {"close_span", closeSpan, kOneArgument}}};
    return PythonApi::get()->newFunction(&kFunctions[which % kFunctions.size()], nullptr, nullptr);
}

void tenure_probe_looked_up(const char* cache, std::uint64_t hit) {
    tell([&](Watched& watched) { watched.lookedUp(cache, true, hit != 0, {}, {}); });
}

void tenure_probe_compiled(const char* cache, const char* reason, std::uint64_t nanoseconds) {
    tell([&](Watched& watched) {
        watched.lookedUp(cache, false, false, reason, std::chrono::nanoseconds(nanoseconds));
    });
}

/// Changes whenever the card's segments are guessed. Zero until the card has had a block.
std::uint64_t tenure_probe_guesses(std::uint64_t card) {
    return ask([&](Watched& watched) {
        const auto* allocator = lookUp(watched.cards(), static_cast<std::uint32_t>(card));
        return allocator != nullptr ? allocator->guesses() : 0;
    });
}

std::uint64_t tenure_probe_reserved(std::uint64_t card) {
    return ask([&](Watched& watched) { return watched.card(static_cast<std::uint32_t>(card)).reservedBytes(); });
}

/// `pairs` has an address, then its bytes, and so on. They are out of date if `guesses` is, and then give zero.
std::uint64_t tenure_probe_set_segments(std::uint64_t card, std::uint64_t guesses, const Allocator::Segment* pairs,
                                        std::uint64_t words) {
    return ask([&](Watched& watched) {
        auto& allocator = watched.card(static_cast<std::uint32_t>(card));
        if (allocator.guesses() == guesses) allocator.setSegments({pairs, words / 2});
        return allocator.guesses() == guesses ? 1U : 0U;
    });
}
}
#pragma GCC visibility pop
