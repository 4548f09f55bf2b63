#pragma once

#include "opened.h"

namespace tenure::cli {

struct CheckOptions {
    std::optional<std::string> maxPeak;
    std::vector<std::string> minHitRates; ///< Each "CACHE=PERCENT".
    std::vector<std::string> failOn;      ///< Keys of findings.
};

/// Gives 0 if all pass and 1 if one fails. It is an error if none fails and one cannot be answered.
[[nodiscard]] Result<int> check(const SourceOptions& source, const CheckOptions& options);

} // namespace tenure::cli
