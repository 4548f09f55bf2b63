#pragma once

// The tables of a JSON snapshot, for both its writer and its reader. docs/formats.md describes them.

#include <tenure/base/device_key.h>
#include <tenure/trace/trace.h>

namespace tenure::snapshot {

inline constexpr std::string_view kFormat = "tenure-snapshot";
inline constexpr std::int64_t kVersion = 2;

inline constexpr std::array<std::string_view, 3> kLivenessNames{"running", "exited", "died"};
inline constexpr std::array<std::string_view, kCategories> kCategoryKeys{
    "other", "weights", "optimizer", "kv_cache", "gradients", "activations", "inputs", "results"};

/// Which member of a Row a column holds.
enum class Member : std::uint8_t {
    Id,
    Parent,
    Owner,
    Target,
    Since,
    Key,
    Amount,
    Label,
    Detail,
    Stack,
    Variant,
    Flags
};

struct Field {
    std::string_view name;
    Member member;
    std::span<const std::string_view> choices; ///< For a variant: its values, by number.
    std::int64_t firstVersion = 1;
};

struct Table {
    std::string_view name;
    Kind kind;
    std::vector<Field> fields;
    std::int64_t firstVersion = 1;
};

/// In the order in which they must be put into a State.
[[nodiscard]] const std::vector<Table>& stateTables();
/// For out-of-memory, misuse, gap and step marks.
[[nodiscard]] const Table& markTable(Kind kind);

/// Every member, for a row of any kind.
[[nodiscard]] std::span<const Field> anyRowFields();

/// The member as a number; a text gives its Ref.
[[nodiscard]] std::uint64_t get(const Row& row, Member member);
void set(Row& row, Member member, std::uint64_t value);
[[nodiscard]] constexpr bool isText(Member member) {
    return member == Member::Label || member == Member::Detail || member == Member::Stack;
}

} // namespace tenure::snapshot
