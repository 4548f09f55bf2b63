#pragma once

#include <tenure/trace/journal.h>
#include <tenure/trace/texts.h>
#include <tenure/trace/timeline.h>

namespace tenure {

/// All that is known of one process, whatever the source. A copy is a snapshot.
struct Trace {
    void apply(const Batch& batch);
    void apply(const Event& event);

    ProcessInfo process;
    std::string snapshotName; ///< Empty unless this is a snapshot.
    Liveness liveness = Liveness::Running;
    Time watchedFrom = 0; ///< Nothing is known of earlier times.
    Time now = 0;
    std::uint64_t writtenEvents = 0;
    std::uint64_t untrackedRows = 0;

    Texts texts;
    State state;
    Timeline timeline;
    Journal journal;

private:
    bool m_hasEvents = false;
};

} // namespace tenure
