#pragma once

#include <tenure/device/cuda/context.h>
#include <tenure/device/device.h>

namespace tenure::cuda {

class CudaModule final : public Module {
public:
    [[nodiscard]] static Result<std::unique_ptr<Module>> load(const std::shared_ptr<Context>& context,
                                                              const KernelBinary& binary);
    explicit CudaModule(std::shared_ptr<Context> context) : m_context(std::move(context)) {}
    CudaModule(const CudaModule&) = delete;
    CudaModule& operator=(const CudaModule&) = delete;
    ~CudaModule() override;

    [[nodiscard]] CUfunction function() const { return m_function; }

private:
    std::shared_ptr<Context> m_context;
    CUmodule m_module = nullptr;
    CUfunction m_function = nullptr;
};

/// A launch as the driver wants it. It points into the launch and into itself.
struct KernelCall {
    explicit KernelCall(const Launch& launch);
    KernelCall(const KernelCall&) = delete;
    KernelCall& operator=(const KernelCall&) = delete;
    ~KernelCall() = default;

    std::array<void*, 2> parameters;
    CUDA_KERNEL_NODE_PARAMS_v2 node{};
};

class CudaExecutable final : public Executable {
public:
    /// Built node by node, since stream capture would restrict what other threads may do meanwhile.
    [[nodiscard]] static Result<std::unique_ptr<Executable>> build(const std::shared_ptr<Context>& context,
                                                                   std::span<const Launch> launches);
    explicit CudaExecutable(std::shared_ptr<Context> context) : m_context(std::move(context)) {}
    CudaExecutable(const CudaExecutable&) = delete;
    CudaExecutable& operator=(const CudaExecutable&) = delete;
    ~CudaExecutable() override;

    [[nodiscard]] CUgraphExec handle() const { return m_executable; }

private:
    std::shared_ptr<Context> m_context;
    CUgraph m_graph = nullptr;
    CUgraphExec m_executable = nullptr;
};

} // namespace tenure::cuda
