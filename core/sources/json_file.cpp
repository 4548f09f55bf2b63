#include <tenure/sources/json_file.h>

#include <boost/json/basic_parser_impl.hpp>
#include <boost/json/monotonic_resource.hpp>
#include <boost/json/value_stack.hpp>

#include <charconv>
#include <cmath>
#include <format>

namespace tenure {
namespace {

namespace json = boost::json;

/// Builds what json::stream_parser would, which rounds every number with a point or an exponent to a double.
// NOLINTBEGIN(readability-identifier-naming): the parser sets these names.
struct ExactValues {
    using Error = boost::system::error_code;
    static constexpr std::size_t max_object_size = json::object::max_size();
    static constexpr std::size_t max_array_size = json::array::max_size();
    static constexpr std::size_t max_key_size = json::string::max_size();
    static constexpr std::size_t max_string_size = json::string::max_size();

    json::value_stack stack;
    std::string digits; ///< Of a number that began in an earlier piece of the file.

    static bool on_document_begin(Error&) { return true; }
    static bool on_document_end(Error&) { return true; }
    static bool on_object_begin(Error&) { return true; }
    static bool on_array_begin(Error&) { return true; }
    static bool on_comment_part(json::string_view, Error&) { return true; }
    static bool on_comment(json::string_view, Error&) { return true; }
    bool on_object_end(std::size_t size, Error&) { return stack.push_object(size), true; }
    bool on_array_end(std::size_t size, Error&) { return stack.push_array(size), true; }
    bool on_key_part(json::string_view text, std::size_t, Error&) { return stack.push_chars(text), true; }
    bool on_key(json::string_view text, std::size_t, Error&) { return stack.push_key(text), true; }
    bool on_string_part(json::string_view text, std::size_t, Error&) { return stack.push_chars(text), true; }
    bool on_string(json::string_view text, std::size_t, Error&) { return stack.push_string(text), true; }
    bool on_bool(bool value, Error&) { return stack.push_bool(value), true; }
    bool on_null(Error&) { return stack.push_null(), true; }
    bool on_number_part(json::string_view text, Error&) { return digits += text, true; }
    bool on_int64(std::int64_t value, json::string_view, Error&) {
        return digits.clear(), stack.push_int64(value), true;
    }
    bool on_uint64(std::uint64_t value, json::string_view, Error&) {
        return digits.clear(), stack.push_uint64(value), true;
    }

    bool on_double(double rounded, json::string_view text, Error&) {
        static_assert(std::numeric_limits<long double>::digits >= 64);
        digits += text;
        long double exact = rounded;
        std::from_chars(digits.data(), digits.data() + digits.size(), exact);
        digits.clear();
        if (exact >= 0 && exact < 0x1p64L && exact == std::floor(exact)) {
            stack.push_uint64(static_cast<std::uint64_t>(exact));
        } else {
            stack.push_double(static_cast<double>(exact));
        }
        return true;
    }
};
// NOLINTEND(readability-identifier-naming)

} // namespace

Result<json::value> readJson(InputFile& file, std::uint64_t mostBytes) {
    const auto tooLarge = std::format("is larger than the {} GiB that a snapshot may be", mostBytes >> 30);
    if (file.sizeBytes() > mostBytes) return file.refuse(tooLarge);

    json::basic_parser<ExactValues> parser(json::parse_options{});
    parser.handler().stack.reset(json::make_shared_resource<json::monotonic_resource>());
    boost::system::error_code error;
    std::string buffer(std::size_t{1} << 20, '\0');
    std::uint64_t offset = 0;
    while (const auto count = file.read(buffer)) {
        std::string_view piece(buffer.data(), count);
        if (offset == 0 && piece.starts_with("\xEF\xBB\xBF")) piece.remove_prefix(offset = 3);
        const auto used = parser.write_some(true, piece.data(), piece.size(), error);
        offset += used;
        if (!error && used < piece.size()) error = json::error::extra_data;
        if (error) return file.refuse(std::format("is not valid UTF-8 JSON: {} at byte {}", error.message(), offset));
        if (offset > mostBytes) return file.refuse(tooLarge);
    }

    parser.write_some(false, nullptr, 0, error);
    if (error)
        return file.refuse(std::format("is cut short: it ends after {} bytes, in the middle of its JSON", offset));
    return parser.handler().stack.release();
}

} // namespace tenure
