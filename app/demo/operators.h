#pragma once

#include <tenure/stores/operator_cache.h>
#include <tenure/stores/tensor.h>

namespace tenure::demo {

/// Checks an operator's shapes, infers its output and splits it into items. The inputs are followed by the weights.
[[nodiscard]] Result<OperatorPlan> planOperator(const OperatorKey& key);

/// `output` is zero for an operator that works in place.
[[nodiscard]] Arguments argumentsFor(const OperatorPlan& plan, std::span<const Tensor* const> operands, Address output,
                                     float scale);

[[nodiscard]] inline std::string kernelName(std::string_view operation) {
    return std::string(operation) + "_f32";
}

} // namespace tenure::demo
