#pragma once

#include <tenure/exports/csv.h>
#include <tenure/exports/diff_report.h>
#include <tenure/exports/json.h>
#include <tenure/exports/perfetto.h>
#include <tenure/exports/report.h>
#include <tenure/monitor/frame.h>

namespace tenure::test {

/// Makes every page, report and export of a trace, at its end and its middle. Whatever a reader accepts must get
/// through.
inline void showEverything(Trace& trace) {
    const Sink discard = [](std::string_view) {};
    auto middle = momentOf(trace, trace.history.last() / 2);
    for (auto* moment : std::initializer_list<Moment*>{&trace, &middle}) {
        Replays replays;
        const auto diagnosis = std::make_shared<Diagnosis>(diagnose(Scene(trace, *moment)));
        for (std::size_t page = 1; page < kPageNames.size(); ++page) {
            Frame frame{.view = {.page = static_cast<Page>(page), .span = View::kWholeRun, .chartPixels = 200},
                        .diagnosis = diagnosis};
            if (frame.view.page == Page::Memory) {
                frame.view.map = OccupancyQuery();
                frame.view.tables = {
                    {.grouping = Grouping::Owner, .count = 9}, {.table = TableId::Pools}, {.table = TableId::Events}};
            }
            answerView(trace, *moment, replays, frame);
        }
        writeTextReport(Scene(trace, *moment), discard);
    }
    writeDifference(Scene(trace, middle), Scene(trace), false, discard);
    writeSnapshot(trace, {}, discard);
    writePerfetto({std::shared_ptr<const Trace>(&trace, [](const Trace*) {})}, discard, Progress::ignored());
}

} // namespace tenure::test
