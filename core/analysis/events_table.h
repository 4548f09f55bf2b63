#pragma once

#include <tenure/analysis/tables.h>

namespace tenure {

/// The last things that happened before the scene's moment.
[[nodiscard]] TableSpec eventsTable();

} // namespace tenure
