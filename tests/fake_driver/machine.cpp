#include "fake_driver/machine.h"

namespace tenure::fake {

Machine& Machine::get() {
    static auto& machine = *new Machine;
    return machine;
}

std::vector<int>& Machine::contextStack() {
    // Built as static TLS: glibc frees the dynamic kind from other threads, under a lock that TSan cannot see.
    thread_local std::vector<int> stack;
    return stack;
}

int Machine::current() const {
    require(!contextStack().empty() && retained.at(static_cast<std::size_t>(contextStack().back())) > 0,
            "a retained context must be current");
    return contextStack().back();
}

void Machine::checkMapped(const Access& access) const {
    for (auto address = access.start; address < access.start + access.bytes;) {
        auto range = mappings.upper_bound(address);
        require(range != mappings.begin(), "memory must be mapped before it is used");
        --range;
        require(address < range->first + range->second.bytes, "memory must be mapped before it is used");
        require(range->second.accessible, "access must be set before memory is used");
        require(allocations.at(range->second.allocation).device == current(), "memory must be used on its own device");
        address = range->first + range->second.bytes;
    }
}

CUresult Machine::enqueue(CUstream stream, Work work) {
    auto& state = find<StreamState>(stream);
    for (const auto& access : work.accesses) {
        checkMapped(access);
        eachPending([&](const void* other, const Work& earlier) {
            const auto conflicts = [&](const Access& old) {
                return (old.writes || access.writes) && old.overlaps(access.start, access.bytes);
            };
            require(other == stream || std::ranges::none_of(earlier.accesses, conflicts),
                    "memory may not be reused while another stream's work on it is pending");
        });
    }
    state.pending.push_back(std::move(work));
    return CUDA_SUCCESS;
}

void Machine::runUntil(StreamState& stream, std::uint64_t position) {
    for (; stream.done < position && !stream.pending.empty(); ++stream.done) {
        stream.pending.front().run();
        stream.pending.pop_front();
    }
}

std::size_t Machine::freeBytes(int device) const {
    auto used = kContextBytes + foreignBytes;
    for (const auto& [handle, allocation] : allocations) used += allocation.device == device ? allocation.bytes : 0;
    return kCapacityBytes - std::min(used, kCapacityBytes);
}

void Machine::loseContexts() {
    for (std::size_t device = 0; device < lost.size(); ++device) lost[device] = retained[device] > 0;
    for (auto& [handle, object] : objects) {
        if (auto* stream = std::get_if<StreamState>(&object.state)) stream->pending.clear();
    }
}

std::string Machine::audit() {
    auto text = std::exchange(violations, {});
    if (!objects.empty()) text += "leaked: streams, events, modules or graphs\n";
    if (!mappings.empty() || !allocations.empty()) text += "leaked: memory\n";
    if (!reservations.empty()) text += "leaked: addresses\n";
    if (retained != decltype(retained){}) text += "leaked: a context\n";
    return text;
}

} // namespace tenure::fake
