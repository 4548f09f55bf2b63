#include <tenure/device/cuda/cuda_module.h>

#include <algorithm>

namespace tenure::cuda {

// A call that fails may still have written to its output, so handles are taken only after success.

Result<std::unique_ptr<Module>> CudaModule::load(const std::shared_ptr<Context>& context, const KernelBinary& binary) {
    const auto& driver = context->driver;
    auto image = binary.image;
    image.resize(image.size() + 16); // PTX must end in a zero, and the driver reads a header without being told a size.
    auto module = std::make_unique<CudaModule>(context);
    CUmodule handle = nullptr;
    auto loaded = context->call(driver.loadModule, &handle, image.data());
    if (loaded) {
        module->m_module = handle;
        loaded = context->call(driver.findFunction, &module->m_function, handle, binary.entry.c_str());
    }
    if (!loaded)
        return fail(loaded.error().code, "cannot load the kernel " + binary.entry + ": " + loaded.error().message);
    return module;
}

CudaModule::~CudaModule() {
    if (m_module != nullptr) m_context->insist(m_context->driver.unloadModule, m_module);
}

KernelCall::KernelCall(const Launch& launch)
    : parameters{const_cast<void*>(launch.arguments.data()), const_cast<std::uint64_t*>(&launch.items)} {
    constexpr unsigned kThreads = 128;
    constexpr std::uint64_t kMostBlocks = 65'535;
    node.func = static_cast<const CudaModule*>(launch.module)->function();
    node.gridDimX =
        static_cast<unsigned>(std::clamp<std::uint64_t>((launch.items + kThreads - 1) / kThreads, 1, kMostBlocks));
    node.blockDimX = kThreads;
    node.gridDimY = node.gridDimZ = node.blockDimY = node.blockDimZ = 1;
    node.kernelParams = parameters.data();
}

Result<std::unique_ptr<Executable>> CudaExecutable::build(const std::shared_ptr<Context>& context,
                                                          std::span<const Launch> launches) {
    const auto& driver = context->driver;
    auto executable = std::make_unique<CudaExecutable>(context);
    CUgraph graph = nullptr;
    TENURE_CHECK(context->call(driver.createGraph, &graph, 0U));
    executable->m_graph = graph;
    CUgraphNode previous = nullptr;
    for (const auto& launch : launches) {
        const KernelCall call(launch);
        CUgraphNode node = nullptr;
        const bool isFirst = previous == nullptr;
        TENURE_CHECK(context->call(driver.addKernelNode, &node, graph, isFirst ? nullptr : &previous, isFirst ? 0U : 1U,
                                   &call.node));
        previous = node;
    }
    CUgraphExec handle = nullptr;
    TENURE_CHECK(context->call(driver.instantiateGraph, &handle, graph, 0U));
    executable->m_executable = handle;
    return executable;
}

CudaExecutable::~CudaExecutable() {
    if (m_executable != nullptr) m_context->insist(m_context->driver.destroyExecutable, m_executable);
    if (m_graph != nullptr) m_context->insist(m_context->driver.destroyGraph, m_graph);
}

} // namespace tenure::cuda
