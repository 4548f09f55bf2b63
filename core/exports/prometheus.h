#pragma once

#include <tenure/analysis/scene.h>

namespace tenure {

/// Prometheus's text format. Each scene needs its diagnosis. Of processes whose labels would be the same, the first is
/// given.
[[nodiscard]] std::string prometheusText(std::span<const Scene> scenes);

} // namespace tenure
