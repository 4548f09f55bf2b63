#include <tenure/analysis/format.h>

#include <tenure/trace/texts.h>

#include <utf8.h>

#include <algorithm>
#include <format>

namespace tenure {
namespace {

std::string threeDigits(double value) {
    auto text = std::format("{:.{}f}", value, (value < 99.95 ? 1 : 0) + (value < 9.995 ? 1 : 0));
    if (text.contains('.')) text.erase(text.find_last_not_of('0') + 1);
    if (text.ends_with('.')) text.pop_back();
    return text;
}

} // namespace

std::string formatBytes(std::uint64_t bytes) {
    constexpr std::array kUnits{"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    auto value = static_cast<double>(bytes);
    std::size_t unit = 0;
    for (; value >= 1023.5; ++unit) value /= 1024;
    return threeDigits(value) + " " + kUnits.at(unit);
}

std::string formatCount(std::uint64_t count) {
    auto text = std::to_string(count);
    for (auto end = text.size(); end > 3;) text.insert(end -= 3, 1, ',');
    return text;
}

std::string formatCount(std::uint64_t count, std::string_view noun) {
    return std::format("{} {}{}", formatCount(count), noun, count == 1 ? "" : "s");
}

std::string formatFraction(double fraction) {
    if (fraction <= 0 || fraction >= 1) return fraction <= 0 ? "0%" : "100%";
    return std::format("{:.1f}%", std::clamp(100 * fraction, 0.1, 99.9));
}

std::string formatDuration(Time nanoseconds) {
    const auto seconds = nanoseconds / kSecond;
    if (seconds >= 3600) return std::format("{} h {} min", seconds / 3600, seconds / 60 % 60);
    if (seconds >= 60) return std::format("{} min {} s", seconds / 60, seconds % 60);
    constexpr std::array kUnits{"ns", "µs", "ms", "s"};
    auto value = static_cast<double>(nanoseconds);
    std::size_t unit = 0;
    for (; value >= 999.5; ++unit) value /= 1000;
    return threeDigits(value) + " " + kUnits.at(unit);
}

std::string formatMoment(Time time, int decimals) {
    time = std::max<Time>(time, 0);
    const auto seconds = time / kSecond;
    auto text = seconds >= 3600 ? std::format("{}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60)
                                : std::format("{}:{:02}", seconds / 60, seconds % 60);
    if (decimals > 0) text += std::format(".{:09}", time % kSecond).substr(0, static_cast<std::size_t>(decimals) + 1);
    return text;
}

std::string format(const Value& value, Unit unit) {
    if (const auto* text = std::get_if<std::string>(&value)) return printable(*text);
    if (const auto* fraction = std::get_if<double>(&value)) return formatFraction(*fraction);
    const auto* number = std::get_if<std::uint64_t>(&value);
    if (number == nullptr) return std::string(kUnknownText);
    const auto time = static_cast<Time>(*number);
    switch (unit) {
    case Unit::Bytes: return formatBytes(*number);
    case Unit::BytesChange: return formatChange(time, Unit::Bytes);
    case Unit::Hexadecimal: return std::format("{:#x}", *number);
    case Unit::Number: return std::to_string(*number);
    case Unit::Duration: return formatDuration(time);
    case Unit::Moment: return formatMoment(time, 1);
    case Unit::Instant: return formatMoment(time, 6);
    case Unit::Ago:
        if (time >= 60 * kSecond && time < 3600 * kSecond) return std::format("{} min ago", time / kSecond / 60);
        return time < kSecond ? "now" : formatDuration(time / kSecond * kSecond) + " ago";
    default: return formatCount(*number);
    }
}

std::string formatChange(std::int64_t change, Unit unit) {
    const auto size = change < 0 ? -static_cast<std::uint64_t>(change) : static_cast<std::uint64_t>(change);
    return std::string(change != 0 ? 1 : 0, change < 0 ? '-' : '+') + format(size, unit);
}

std::string formatEvent(Time time, std::string_view noun) {
    return std::string(noun) + " " + formatCount(static_cast<std::uint64_t>(std::max<Time>(time, 0) / kUntimedEvent));
}

std::string formatProcess(const ProcessInfo& process) {
    return (process.rank ? std::format("rank {} · ", *process.rank) : "") + printable(process.name) +
           (process.pid != 0 ? std::format(" · pid {}", process.pid) : "");
}

std::string quote(std::string_view name) {
    return std::format("“{}”", name);
}

std::string printable(std::string_view text) {
    if (std::ranges::all_of(text, [](char byte) { return byte >= ' ' && byte <= '~'; })) return std::string(text);
    const auto valid = validUtf8(text);
    std::string result;
    for (auto next = valid.begin(); next != valid.end();) {
        const auto start = next;
        const std::uint32_t code = utf8::unchecked::next(next);
        const bool control = code < 0x20 || (code >= 0x7F && code < 0xA0);
        const bool reorders = (code >= 0x2028 && code <= 0x202E) || (code >= 0x2066 && code <= 0x2069);
        if (control || reorders) {
            result += code == '\n' ? "\\n" : std::format("\\u{:04x}", code);
        } else {
            result.append(start, next);
        }
    }
    return result;
}

} // namespace tenure
