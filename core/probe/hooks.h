#pragma once

namespace tenure::probe {

/// While this is not negative, the thread's reports are counted in it and not recorded. For the start-up check.
inline thread_local constinit int countedReports = -1;

} // namespace tenure::probe
