#pragma once

// What a call stack says about a block. A stack is text: one frame to a line, innermost first, as
// "function\tfile:line".

#include <tenure/events/row.h>

#include <string>
#include <vector>

namespace tenure {

struct StackFrame {
    enum class Code : std::uint8_t {
        User,
        Library,  ///< An installed package, or the language's own library.
        Internal, ///< PyTorch itself, code that it generated, and native code beneath Python.
    };

    std::string_view function;
    std::string_view file;
    std::string_view line; ///< Empty when unknown.
    Code code = Code::User;

    /// "forward (model.py:40)".
    [[nodiscard]] std::string text(bool withLine = true) const;
};

/// Adds a frame to the outer end. A line of zero is unknown.
void appendFrame(std::string& stack, std::string_view function, std::string_view file, std::int64_t line);

/// The frames point into `stack`.
[[nodiscard]] std::vector<StackFrame> framesOf(std::string_view stack);

/// The frames that tell a user something: all but the internal ones, or where that leaves none, the most telling one.
[[nodiscard]] std::vector<StackFrame> tellingFramesOf(std::string_view stack);

/// Of telling frames, the innermost and, if that is a library's, the nearest of the user's own:
/// "einsum (_backends.py:291) ← forward (model.py:40)". Empty for an empty stack.
[[nodiscard]] std::string siteOf(const std::vector<StackFrame>& frames, bool withLines = true);

/// What a PyTorch program allocates memory for, judged by the code that does it.
[[nodiscard]] Category categoryOf(std::string_view stack);

/// The stack of a thread that runs no Python. In PyTorch those are autograd's workers.
inline constexpr std::string_view kNoPythonStack = "backward pass\tno Python frames";

} // namespace tenure
