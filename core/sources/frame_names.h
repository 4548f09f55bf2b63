#pragma once

#include <tenure/feed/text_reader.h>

namespace tenure {

/// Names native frames from the symbols and debugging information on this machine. It keeps the binaries open, and is
/// for one thread at a time. Tenure's own frames are left out.
[[nodiscard]] feed::FrameNamer makeFrameNamer();

} // namespace tenure
