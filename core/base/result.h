#pragma once

#include <cerrno>
#include <cstdint>
#include <expected>
#include <string>
#include <system_error>
#include <utility>

namespace tenure {

enum class ErrorCode : std::uint8_t {
    Misuse,      ///< The caller broke a contract. Nothing was changed.
    NotFound,    ///< An ordinary absence, such as a name that was never stored.
    OutOfMemory, ///< The device has no room.
    Device,      ///< The device refused or failed.
    Input,       ///< A file, feed or argument cannot be used.
    System,      ///< The operating system refused.
};

struct Error {
    ErrorCode code;
    std::string message; ///< One sentence that names the cause.
};

template <typename T> using Result = std::expected<T, Error>;
using Status = Result<void>;
using Failure = std::unexpected<Error>;

[[nodiscard]] inline Failure fail(ErrorCode code, std::string message) {
    return Failure(Error{code, std::move(message)});
}

/// "`what`: No such file or directory".
[[nodiscard]] inline Failure failSystem(const std::string& what, int number = errno) {
    return fail(ErrorCode::System, what + ": " + std::generic_category().message(number));
}

} // namespace tenure

/// Returns the error of a failed `Result` from the calling function.
#define TENURE_CHECK(expression)                                                                                       \
    if (auto&& checked = (expression); !checked) return ::tenure::Failure(checked.error())

/// Declares `name` as the value of a `Result`, or returns its error from the calling function.
#define TENURE_TRY(name, expression)                                                                                   \
    auto name##Result = (expression);                                                                                  \
    if (!name##Result) return ::tenure::Failure(std::move(name##Result.error()));                                      \
    auto& name = *name##Result // NOLINT(bugprone-macro-parentheses): a declarator
