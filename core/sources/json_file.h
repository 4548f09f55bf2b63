#pragma once

#include <tenure/sources/input_file.h>

#include <boost/json/value.hpp>

namespace tenure {

/// A whole number keeps all its 64 bits, also where a tool has rewritten it as 5.0 or 1e9.
[[nodiscard]] Result<boost::json::value> readJson(InputFile& file, std::uint64_t mostBytes);

} // namespace tenure
