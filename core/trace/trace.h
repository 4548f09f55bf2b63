#pragma once

#include <tenure/trace/diagnosis.h>
#include <tenure/trace/history.h>
#include <tenure/trace/sites.h>
#include <tenure/trace/timeline.h>

namespace tenure {

/// All that is known of one process, whatever the source: its latest moment, and what led to it. A copy stands still.
struct Trace : Moment {
    void apply(const Batch& batch);
    void apply(const Event& event);
    /// Adds a warning that is about the source, and so no part of the history.
    void warn(std::string_view sentence);

    /// The earliest moment of the history whose state is whole.
    [[nodiscard]] std::uint64_t firstMoment() const { return std::max(history.first(), m_opening); }
    /// A snapshot of one of its moments, with no history.
    [[nodiscard]] Trace snapshotAt(const Moment& moment) const;

    [[nodiscard]] const CallSite& site(Ref stack) const { return m_sites->of(stack, texts); }

    ProcessInfo process;
    std::string snapshotName; ///< Empty unless this is a snapshot.
    Liveness liveness = Liveness::Running;
    Time watchedFrom = 0; ///< Nothing is known of earlier times.
    std::uint64_t writtenEvents = 0;
    std::uint64_t untrackedRows = 0;
    Texts texts;
    Timeline timeline;
    History history;
    std::vector<std::string> warnings;
    std::optional<Diagnosis> diagnosis; ///< Of a snapshot.

private:
    std::shared_ptr<Sites> m_sites = std::make_shared<Sites>();
    std::uint64_t m_opening = 0; ///< The events of the checkpoint with which it began, if any.
};

using Traces = std::vector<std::shared_ptr<const Trace>>;

} // namespace tenure
