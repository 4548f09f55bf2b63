#pragma once

#include "widgets/controls.h"

#include <tenure/monitor/frame.h>

namespace tenure::ui {

/// Says what is out of the ordinary about the source, or hides the banner. Its action goes back to the program.
void explainSituation(const Frame& frame, Banner& banner);

/// Says what is wrong with the source, or hides the banner.
void explainWarnings(const Frame& frame, Banner& banner);
[[nodiscard]] QString statusLine(const Frame& frame);

} // namespace tenure::ui
