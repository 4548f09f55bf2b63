#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace tenure {

enum class DataType : std::uint8_t { F32, F64, F16, BF16, I8, U8, I16, I32, I64, Bool };

using Shape = std::vector<std::int64_t>;

/// A tensor's type and shape, with no claim on any memory.
struct TensorSpec {
    DataType type = DataType::F32;
    Shape shape;

    bool operator==(const TensorSpec&) const = default;

    /// Empty if a dimension is negative or the size overflows.
    [[nodiscard]] std::optional<std::uint64_t> bytes() const;
    /// "f32[8, 256]".
    [[nodiscard]] std::string text() const;
};

} // namespace tenure
