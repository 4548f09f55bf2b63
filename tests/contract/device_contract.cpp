#include "contract/device_contract.h"

#include "demo/engine.h"
#include "demo/kernels/arithmetic.h"

#include <algorithm>
#include <thread>

#define EXPECT(condition)                                                                                              \
    if (const bool expected = (condition); !expected)                                                                  \
    return ::tenure::fail(::tenure::ErrorCode::Misuse, "line " + std::to_string(__LINE__) + ": expected " #condition)

namespace tenure::test {
namespace {

using DevicePointer = const std::shared_ptr<Device>&;

constexpr std::int64_t kFloats = 1000;
constexpr std::int64_t kSlow = 500'000;

/// A pool, two streams and a kernel that adds to a tensor.
struct Rig {
    explicit Rig(DevicePointer on) : device(on), pool(on) {}

    Status setUp() {
        for (auto* stream : {&first, &second}) {
            TENURE_TRY(made, device->createStream());
            *stream = made;
        }
        TENURE_TRY(lease, kernels.acquire(owner, device, "slow_add",
                                          [&] { return demo::readKernel("slow_add", device->key().kind); }));
        adder = std::move(lease);
        return {};
    }

    Result<Tensor> zeros(const std::shared_ptr<Stream>& stream, std::int64_t floats = kFloats) {
        TENURE_TRY(tensor, Tensor::create(pool, owner, "values", {DataType::F32, {floats}}, Category::Other, stream));
        TENURE_CHECK(stream->zero(tensor.address(), tensor.view().bytes));
        return std::move(tensor);
    }

    static demo::KernelArguments adding(const Tensor& tensor, float amount, std::int64_t delay = 0) {
        return {.out = std::bit_cast<float*>(tensor.address()), .inner = delay, .scale = amount};
    }

    static Status holds(Stream& stream, const Tensor& tensor, float value) {
        TENURE_TRY(values, demo::download(stream, tensor));
        EXPECT(std::ranges::count(values, value) == std::ssize(values));
        return {};
    }

    std::shared_ptr<Device> device;
    Owner owner{"contract"};
    Pool pool;
    KernelStore kernels;
    std::shared_ptr<Stream> first;
    std::shared_ptr<Stream> second;
    KernelLease adder;
};

Status describesItself(DevicePointer device) {
    TENURE_TRY(memory, device->memory());
    EXPECT(!device->description().name.empty());
    EXPECT(memory.totalBytes == device->description().capacityBytes && memory.freeBytes <= memory.totalBytes);
    EXPECT(std::has_single_bit(device->pageBytes()) && device->pageBytes() >= 4096);
    return {};
}

Status bytesSurviveTheRoundTrip(DevicePointer device) {
    Rig rig(device);
    TENURE_CHECK(rig.setUp());
    const auto floats = static_cast<std::int64_t>(device->pageBytes() / 2) + 3; // Over two page borders.
    TENURE_TRY(source, rig.zeros(rig.first, floats));
    TENURE_TRY(target, rig.zeros(rig.first, floats));
    std::vector<float> values(static_cast<std::size_t>(floats));
    std::ranges::generate(values, [next = 1.0F] mutable { return next++; });
    auto staged = values;
    TENURE_CHECK(rig.adder.launch(rig.first, 1, Rig::adding(target, 1, kSlow)));
    TENURE_CHECK(rig.first->upload(source.address(), std::as_bytes(std::span(staged))));
    std::ranges::fill(staged, 0.0F);
    TENURE_CHECK(rig.first->copy(target.address(), source.address(), source.view().bytes));
    TENURE_TRY(back, demo::download(*rig.first, target));
    EXPECT(back == values);
    return {};
}

Status aStreamRunsInOrder(DevicePointer device) {
    Rig rig(device);
    TENURE_CHECK(rig.setUp());
    TENURE_TRY(tensor, rig.zeros(rig.first));
    TENURE_CHECK(rig.adder.launch(rig.first, kFloats, Rig::adding(tensor, 5, kSlow)));
    TENURE_CHECK(rig.first->zero(tensor.address(), tensor.view().bytes));
    TENURE_CHECK(rig.adder.launch(rig.first, 0, Rig::adding(tensor, 100)));
    TENURE_CHECK(rig.adder.launch(rig.first, kFloats, Rig::adding(tensor, 2)));
    TENURE_TRY(fence, rig.first->fence());
    TENURE_CHECK(rig.first->synchronize());
    EXPECT(rig.first->reached(fence));
    return Rig::holds(*rig.second, tensor, 2);
}

Status aStreamCanFollowAnother(DevicePointer device) {
    Rig rig(device);
    TENURE_CHECK(rig.setUp());
    TENURE_TRY(tensor, rig.zeros(rig.first));
    TENURE_CHECK(rig.adder.launch(rig.first, kFloats, Rig::adding(tensor, 3, kSlow)));
    TENURE_CHECK(rig.second->follow(*rig.first));
    return Rig::holds(*rig.second, tensor, 3);
}

Status aBlockFreedWithWorkPendingIsSafeFromOtherStreams(DevicePointer device) {
    Rig rig(device);
    TENURE_CHECK(rig.setUp());
    for (int round = 0; round < 3; ++round) {
        TENURE_TRY(dropped, rig.zeros(rig.first));
        TENURE_CHECK(rig.adder.launch(rig.first, kFloats, Rig::adding(dropped, 7, kSlow)));
        dropped = {};
        TENURE_TRY(next, rig.zeros(rig.second));
        TENURE_CHECK(rig.second->synchronize());
        TENURE_CHECK(rig.first->synchronize());
        TENURE_CHECK(Rig::holds(*rig.second, next, 0));
    }
    return {};
}

Status thePoolGrowsAndShrinks(DevicePointer device) {
    Rig rig(device);
    TENURE_CHECK(rig.setUp());
    const auto floats = static_cast<std::int64_t>(device->pageBytes());
    TENURE_TRY(large, rig.zeros(rig.first, floats));
    TENURE_TRY(kept, rig.zeros(rig.first, floats / 4));
    TENURE_CHECK(rig.adder.launch(rig.first, static_cast<std::uint64_t>(floats), Rig::adding(large, 1, kSlow)));
    EXPECT(rig.pool.statistics().reservedBytes == 5 * device->pageBytes());
    large = {};
    TENURE_CHECK(rig.pool.trim());
    EXPECT(rig.pool.statistics().reservedBytes == device->pageBytes());
    TENURE_TRY(again, rig.zeros(rig.second, floats));
    TENURE_CHECK(Rig::holds(*rig.second, again, 0));
    return Rig::holds(*rig.first, kept, 0);
}

Status tooLargeARequestFailsAndLeavesNothing(DevicePointer device) {
    Pool pool(device);
    const auto block = pool.allocate({}, device->description().capacityBytes + 1, {});
    EXPECT(!block && block.error().code == ErrorCode::OutOfMemory);
    EXPECT(pool.statistics().reservedBytes == 0);
    return {};
}

Status aKernelOutlivesItsLaunches(DevicePointer device) {
    Rig rig(device);
    TENURE_CHECK(rig.setUp());
    TENURE_TRY(tensor, rig.zeros(rig.first));
    TENURE_CHECK(rig.adder.launch(rig.first, kFloats, Rig::adding(tensor, 4, kSlow)));
    rig.adder = {};
    EXPECT(rig.kernels.size() == 0);
    return Rig::holds(*rig.second, tensor, 4);
}

Status aBadBinaryIsRefused(DevicePointer device) {
    TENURE_TRY(binary, demo::readKernel("slow_add", device->key().kind));
    EXPECT(!device->load({binary.image, "no_such_entry"}));
    EXPECT(!device->load({std::vector(256, std::byte{'?'}), binary.entry}));
    EXPECT(!device->load({{}, binary.entry}));
    return {};
}

Status anExecutableGraphReplaysUntilItsTensorIsReplaced(DevicePointer device) {
    Rig rig(device);
    TENURE_CHECK(rig.setUp());
    TensorStore store;
    const auto node = newNodeKey();
    TENURE_TRY(tensor, rig.zeros(rig.first));
    std::vector<ExecutableGraph::Step> steps;
    for (const float amount : {1.0F, 10.0F}) {
        TENURE_TRY(kernel, rig.adder.share(rig.owner));
        steps.push_back({std::move(kernel), kFloats, Rig::adding(tensor, amount, kSlow)});
    }
    std::vector<Tensor> held;
    held.push_back(tensor.share(rig.owner));
    TENURE_CHECK(store.insert(node, tensor.share(rig.owner)));
    TENURE_TRY(graph, ExecutableGraph::create(*device, std::move(steps), std::move(held)));
    rig.adder = {};
    TENURE_CHECK(graph->launch(rig.first));
    TENURE_CHECK(graph->launch(rig.first));

    TENURE_TRY(replacement, rig.zeros(rig.second));
    TENURE_CHECK(store.insert(node, std::move(replacement)));
    EXPECT(!graph->isValid() && !graph->launch(rig.first));
    EXPECT(rig.kernels.size() == 1);
    graph.reset();
    EXPECT(rig.kernels.size() == 0);
    return Rig::holds(*rig.second, tensor, 22);
}

Status threadsShareOnePool(DevicePointer device) {
    Rig rig(device);
    TENURE_CHECK(rig.setUp());
    const auto work = [&](const std::shared_ptr<Stream>& stream, float amount) -> Status {
        for (std::int64_t round = 1; round <= 6; ++round) {
            TENURE_TRY(tensor, rig.zeros(stream, round * kFloats));
            TENURE_CHECK(
                rig.adder.launch(stream, static_cast<std::uint64_t>(round * kFloats), Rig::adding(tensor, amount)));
            if (round % 2 == 0) TENURE_CHECK(Rig::holds(*stream, tensor, amount));
        }
        return {};
    };
    Status other;
    std::jthread thread([&] { other = work(rig.second, 2); });
    auto own = work(rig.first, 1);
    thread.join();
    return own ? other : own;
}

} // namespace

std::span<const Clause> deviceContract() {
    static constexpr std::array kClauses{
        Clause{"describes itself", describesItself},
        Clause{"bytes survive the round trip", bytesSurviveTheRoundTrip},
        Clause{"a stream runs in order", aStreamRunsInOrder},
        Clause{"a stream can follow another", aStreamCanFollowAnother},
        Clause{"a block freed with work pending is safe from other streams",
               aBlockFreedWithWorkPendingIsSafeFromOtherStreams},
        Clause{"the pool grows and shrinks", thePoolGrowsAndShrinks},
        Clause{"too large a request fails and leaves nothing", tooLargeARequestFailsAndLeavesNothing},
        Clause{"a kernel outlives its launches", aKernelOutlivesItsLaunches},
        Clause{"a bad binary is refused", aBadBinaryIsRefused},
        Clause{"an executable graph replays until its tensor is replaced",
               anExecutableGraphReplaysUntilItsTensorIsReplaced},
        Clause{"threads share one pool", threadsShareOnePool},
    };
    return kClauses;
}

} // namespace tenure::test
