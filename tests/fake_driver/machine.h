#pragma once

#include "demo/kernels/arithmetic.h"
#include "fake_driver/control.h"

#include <cuda.h>

#include <algorithm>
#include <array>
#include <bit>
#include <deque>
#include <functional>
#include <map>
#include <optional>
#include <utility>
#include <variant>
#include <vector>

namespace tenure::fake {

inline constexpr int kDevices = 3;
/// Not a real card's, so that only code which asks gets it right.
inline constexpr std::size_t kGranularity = 128 << 10;

/// Thrown by `require`, and turned into an error code and a note at the edge of the library.
struct Violation {
    const char* rule;
};
inline void require(bool holds, const char* rule) {
    if (!holds) throw Violation{rule};
}

struct Access {
    CUdeviceptr start = 0;
    std::size_t bytes = 0;
    bool writes = false;

    [[nodiscard]] bool overlaps(CUdeviceptr from, std::size_t count) const {
        return start < from + count && from < start + bytes;
    }
};

struct Work {
    std::function<void()> run;
    std::vector<Access> accesses;
    std::vector<const void*> uses; ///< Modules and executable graphs.
};

struct StreamState {
    std::deque<Work> pending;
    std::uint64_t done = 0;
};
struct EventState {
    CUstream stream = nullptr;
    std::uint64_t position = 0;
    int queries = 0;
};
struct ModuleState {
    void (*entry)(const void*, std::uint64_t) = nullptr;
};
struct GraphState {
    std::vector<Work> nodes;
    bool executable = false;
};

/// What belongs to a context. A handle is a number that is never used again, so a stale one is always noticed.
struct Object {
    int device = 0;
    std::variant<StreamState, EventState, ModuleState, GraphState, std::size_t> state;
};

struct Allocation {
    int device = 0;
    std::size_t bytes = 0;
    bool released = false;
    int mappings = 0;
};
struct MappedRange {
    CUmemGenericAllocationHandle allocation = 0;
    std::size_t bytes = 0;
    bool accessible = false;
};

/// All the test driver's state. One lock, taken at the edge of the library, guards it.
class Machine {
public:
    static Machine& get();

    /// The device of the current context, which there must be.
    [[nodiscard]] int current() const;
    [[nodiscard]] static std::vector<int>& contextStack();

    template <typename Handle, typename State> CUresult create(Handle* handle, State state) {
        *handle = std::bit_cast<Handle>(++m_lastHandle);
        objects.emplace(*handle, Object{current(), std::move(state)});
        return CUDA_SUCCESS;
    }
    template <typename State> State& find(const void* handle) {
        const auto object = objects.find(handle);
        require(object != objects.end() && std::holds_alternative<State>(object->second.state),
                "a handle must be live");
        require(object->second.device == current(), "a handle must be used in its own context");
        return std::get<State>(object->second.state);
    }
    template <typename State> CUresult destroy(const void* handle) {
        find<State>(handle);
        eachPending([&](const void*, const Work& work) {
            require(std::ranges::count(work.uses, handle) == 0,
                    "nothing may be unloaded while work that uses it is pending");
        });
        objects.erase(handle);
        return CUDA_SUCCESS;
    }

    template <typename Use> void eachPending(Use use) const {
        for (const auto& [handle, object] : objects) {
            const auto* stream = std::get_if<StreamState>(&object.state);
            for (std::size_t index = 0; stream != nullptr && index < stream->pending.size(); ++index)
                use(handle, stream->pending[index]);
        }
    }

    CUresult enqueue(CUstream stream, Work work);
    /// Runs a stream's work until `position` pieces are done.
    static void runUntil(StreamState& stream, std::uint64_t position);
    [[nodiscard]] std::size_t freeBytes(int device) const;
    void loseContexts();
    [[nodiscard]] std::string audit();

    bool initialised = false;
    std::array<int, kDevices> retained{};
    std::array<bool, kDevices> lost{};
    std::map<const void*, Object> objects;
    std::map<CUdeviceptr, std::size_t> reservations;
    std::map<CUmemGenericAllocationHandle, Allocation> allocations;
    std::map<CUdeviceptr, MappedRange> mappings;
    CUmemGenericAllocationHandle lastAllocation = 0;
    std::uint64_t foreignBytes = 0;
    std::uint64_t graphLaunches = 0;
    std::string violations;

private:
    void checkMapped(const Access& access) const;

    std::uintptr_t m_lastHandle = 0x1000;
};

} // namespace tenure::fake
