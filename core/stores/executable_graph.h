#pragma once

#include <tenure/stores/kernel_store.h>
#include <tenure/stores/stream_set.h>
#include <tenure/stores/tensor.h>

namespace tenure {

/// Launches fixed in advance. Their addresses and kernels are baked in, so it holds leases on them, and its destructor
/// waits for its last launch. Thread-safe.
class ExecutableGraph {
public:
    struct Step {
        KernelLease kernel;
        std::uint64_t items = 0;
        Arguments arguments;
    };

    /// `tensors` must cover every address in the steps' arguments.
    [[nodiscard]] static Result<std::shared_ptr<ExecutableGraph>> create(Device& device, std::vector<Step> steps,
                                                                         std::vector<Tensor> tensors);

    /// False once the tensor store has replaced or removed one of its tensors.
    [[nodiscard]] bool isValid() const;
    /// Refuses a graph that is not valid, since it would compute with the old values.
    [[nodiscard]] Status launch(const std::shared_ptr<Stream>& stream);

    [[nodiscard]] const std::vector<Tensor>& tensors() const { return m_tensors; }

private:
    std::vector<Tensor> m_tensors;
    std::vector<Step> m_steps;
    std::unique_ptr<Executable> m_executable;
    StreamSet m_streams;
};

} // namespace tenure
