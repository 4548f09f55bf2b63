#pragma once

#include <tenure/analysis/scene.h>

#include <boost/json/object.hpp>

namespace tenure {

/// Who the process is, and whether it runs.
[[nodiscard]] boost::json::object processJson(const ProcessInfo& process, Liveness liveness);
/// One element of a report's "processes".
[[nodiscard]] boost::json::object reportJson(const Scene& scene, const Diagnosis& diagnosis);

} // namespace tenure
