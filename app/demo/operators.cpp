#include "operators.h"

#include "kernels/arithmetic.h"

namespace tenure::demo {
namespace {

struct Extent {
    std::int64_t rows = 0;
    std::int64_t columns = 0;
    bool operator==(const Extent&) const = default;
};

enum class Split : std::uint8_t { ByRow, ByTile, ByColumnTile };

struct Layout {
    bool valid = false;
    Extent output;
    Split split = Split::ByRow;
    std::int64_t inner = 0;
};

/// A vector counts as one row.
Extent extentOf(const OperatorKey& key, std::size_t operand) {
    if (operand >= key.inputs.size() || key.inputs[operand].shape.empty()) return {};
    const auto& shape = key.inputs[operand].shape;
    return {shape.size() > 1 ? shape.front() : 1, shape.back()};
}

Layout layOut(const OperatorKey& key) {
    const auto& name = key.operation;
    const auto a = extentOf(key, 0);
    const auto b = extentOf(key, 1);
    const auto c = extentOf(key, 2);
    if (name == "embedding") return {a.rows == 1, {a.columns, b.columns}};
    if (name == "embedding_grad")
        return {a.columns == b.rows && b.columns == c.columns, c, Split::ByColumnTile, b.rows};
    if (name == "matmul") return {a.columns == b.rows, {a.rows, b.columns}, Split::ByTile, b.rows};
    if (name == "matmul_tn") return {a.rows == b.rows, {a.columns, b.columns}, Split::ByTile, b.rows};
    if (name == "transpose") return {true, {a.columns, a.rows}};
    if (name == "add") return {a == b, a};
    if (name == "bias_squareplus") return {a.columns == b.columns, a};
    if (name == "squareplus_grad") return {a == b && a.columns == c.columns, a};
    if (name == "layer_norm" || name == "softmax") return {true, a};
    if (name == "attention")
        return {a == b && a == c && a.columns == kHeadWidth, a, Split::ByRow, extentOf(key, 3).rows};
    if (name == "column_sum" || name == "mean_pool") return {true, {1, a.columns}, Split::ByColumnTile, a.rows};
    if (name == "cross_entropy") return {a.rows == b.columns, {a.rows, 1}, Split::ByRow, a.columns};
    if (name == "cross_entropy_grad") return {a.rows == b.columns, a};
    if (name == "adam_step") return {a == b && a == c, a, Split::ByTile};
    return {};
}

} // namespace

Result<OperatorPlan> planOperator(const OperatorKey& key) {
    const auto layout = layOut(key);
    const auto [rows, columns] = layout.output;
    if (!layout.valid || rows * columns == 0 || (layout.split != Split::ByRow && columns % kTile != 0)) {
        return fail(ErrorCode::Input, "there is no kernel for " + key.text());
    }
    OperatorPlan plan{.kernel = kernelName(key.operation), .parameters = {rows, columns, layout.inner}};
    if (key.operation != "adam_step") plan.outputs.push_back({DataType::F32, {rows, columns}});
    const auto tiles = (layout.split == Split::ByTile ? rows : 1) * columns / kTile;
    plan.items = static_cast<std::uint64_t>(layout.split == Split::ByRow ? rows : tiles);
    return plan;
}

Arguments argumentsFor(const OperatorPlan& plan, std::span<const Tensor* const> operands, Address output, float scale) {
    KernelArguments arguments{.out = std::bit_cast<float*>(output),
                              .rows = plan.parameters[0],
                              .columns = plan.parameters[1],
                              .inner = plan.parameters[2],
                              .scale = scale};
    for (std::size_t index = 0; index < operands.size(); ++index) {
        arguments.in[index] = std::bit_cast<float*>(operands[index]->address());
    }
    return arguments;
}

} // namespace tenure::demo
