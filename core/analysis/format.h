#pragma once

// How figures are written for people. No locale changes it.

#include <tenure/events/event.h>

#include <optional>
#include <string>
#include <variant>

namespace tenure {

/// A cell. The first alternative is "unknown", which is never the same as zero.
using Value = std::variant<std::monostate, std::uint64_t, double, std::string>;

enum class Unit : std::uint8_t {
    Text,
    Count,
    Number, ///< An identifier: no separators.
    Bytes,
    BytesChange, ///< Signed, in two's complement.
    Hexadecimal,
    Fraction,
    Duration, ///< Nanoseconds, as are the next three.
    Moment,
    Ago,
    Instant, ///< A moment, to the microsecond.
};

[[nodiscard]] inline Value valueOf(std::optional<std::uint64_t> known) {
    return known ? Value(*known) : Value();
}

inline constexpr std::string_view kUnknownText = "–";

[[nodiscard]] std::string format(const Value& value, Unit unit);
/// "1.21 GiB": three significant digits.
[[nodiscard]] std::string formatBytes(std::uint64_t bytes);
/// "+1.2 GiB", "-3", "0".
[[nodiscard]] std::string formatChange(std::int64_t change, Unit unit);
/// "2,418".
[[nodiscard]] std::string formatCount(std::uint64_t count);
/// "3 kernels", "1 kernel".
[[nodiscard]] std::string formatCount(std::uint64_t count, std::string_view noun);
/// "93.1%". Only a true 0 or 1 reads as 0% or 100%.
[[nodiscard]] std::string formatFraction(double fraction);
/// "21 ms", "4 min 12 s".
[[nodiscard]] std::string formatDuration(Time nanoseconds);
/// "3:57", or with `decimals`, "3:57.25".
[[nodiscard]] std::string formatMoment(Time time, int decimals = 0);
/// "event 1,204", for a time in a file that has none.
[[nodiscard]] std::string formatEvent(Time time, std::string_view noun = "event");
/// "train.py · pid 4242", or the name alone where the id is unknown.
[[nodiscard]] std::string formatProcess(const ProcessInfo& process);
[[nodiscard]] std::string quote(std::string_view name);

/// Users' text on one line, with control characters and direction overrides spelt out, so that it can neither drive a
/// terminal nor rearrange what is around it.
[[nodiscard]] std::string printable(std::string_view text);

} // namespace tenure
