#include <tenure/stores/tensor_spec.h>

#include <array>

namespace tenure {
namespace {

struct TypeFacts {
    const char* name;
    std::uint64_t bytes;
};

const TypeFacts& factsOf(DataType type) {
    static constexpr std::array<TypeFacts, 10> kFacts{{{"f32", 4},
                                                       {"f64", 8},
                                                       {"f16", 2},
                                                       {"bf16", 2},
                                                       {"i8", 1},
                                                       {"u8", 1},
                                                       {"i16", 2},
                                                       {"i32", 4},
                                                       {"i64", 8},
                                                       {"bool", 1}}};
    return kFacts.at(static_cast<std::size_t>(type));
}

} // namespace

std::optional<std::uint64_t> TensorSpec::bytes() const {
    auto total = factsOf(type).bytes;
    for (const auto extent : shape) {
        if (extent < 0 || __builtin_mul_overflow(total, extent, &total)) return std::nullopt;
    }
    return total;
}

std::string TensorSpec::text() const {
    std::string text = factsOf(type).name;
    text += '[';
    for (const auto extent : shape) {
        if (text.back() != '[') text += ", ";
        text += std::to_string(extent);
    }
    return text += ']';
}

} // namespace tenure
