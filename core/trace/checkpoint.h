#pragma once

#include <tenure/trace/moment.h>

#include <string>

namespace tenure {

/// A moment, packed for this process's own later use. Its bytes follow the memory layout, so no file holds them.
[[nodiscard]] std::string packMoment(const Moment& moment);
[[nodiscard]] Moment unpackMoment(std::string_view packed);

/// What packing it costs, counted in events.
[[nodiscard]] std::uint64_t weightOf(const Moment& moment);

} // namespace tenure
