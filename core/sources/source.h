#pragma once

#include <tenure/feed/reader.h>
#include <tenure/trace/trace.h>

namespace tenure {

struct Source {
    Trace trace;
    std::optional<feed::Reader> feed; ///< Set while the program runs. Its batches continue the trace.
};

[[nodiscard]] Result<Source> openFeed(feed::Reader reader);

/// `name` is a process id, or the path of a snapshot or a feed. Digits alone are always a process id.
[[nodiscard]] Result<Source> openSource(const std::string& name);

} // namespace tenure
