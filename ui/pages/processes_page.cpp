#include "pages/processes_page.h"

#include "theme/text.h"

#include <tenure/analysis/processes.h>

namespace tenure::ui {

ProcessesPage::ProcessesPage(Navigation& navigation, Monitor& monitor)
    : PageWidget(navigation, Page::Processes),
      m_list(makeTable("Processes", new TableView(processColumns(), "processes"), "A snapshot has one process")) {
    m_list.panel->setNote("least headroom first · double-click one to show it");
    m_compare->setObjectName("compareProcesses");
    m_list.panel->addControl(m_compare);
    connect(m_list.view, &TableView::chosen, this, [this](Selection row) {
        m_chosen = row.id - 1;
        present(*shownFrame());
    });
    connect(m_list.view, &TableView::opened, this, [&](const TableRow& row) {
        monitor.showProcess(row.id - 1);
        navigation.setPage(Page::Overview);
    });
    connect(m_compare, &QPushButton::clicked, this, [&, this] {
        monitor.compareProcesses(m_pair.first, m_pair.second);
        navigation.setPage(Page::Compare);
    });
    column()->addWidget(split(Qt::Vertical, {{m_overlay, 42}, {m_list.panel, 58}}));
}

void ProcessesPage::present(const Frame& frame) {
    const auto& processes = frame.processes;
    const auto peakColumn = static_cast<std::size_t>(std::ranges::find(processColumns(), Look::Bar, &Column::look) -
                                                     processColumns().begin());
    const auto peakOf = [&](const Frame::Process& process) {
        return static_cast<double>(std::get<std::uint64_t>(process.cells.at(peakColumn)));
    };
    m_overlay->setChart({shownFrame(), &frame.chart});
    TablePage page{.totalRows = processes.size()};
    const auto highest = processes.empty() ? 1 : std::max(peakOf(std::ranges::max(processes, {}, peakOf)), 1.0);
    for (const auto& process : processes)
        page.rows.push_back({.id = process.number + 1,
                             .selection = {Kind::None, process.number + 1},
                             .cells = process.cells,
                             .bar = peakOf(process) / highest});
    m_list.view->setPage(std::move(page));
    m_compare->setVisible(processes.size() > 1);
    if (processes.size() < 2) return;

    // The tightest against the row that was clicked, or else the next.
    auto other = std::ranges::find(processes.begin() + 1, processes.end(), m_chosen,
                                   [](const Frame::Process& process) { return std::optional(process.number); });
    if (other == processes.end()) other = processes.begin() + 1;
    const auto nameOf = [](const ProcessInfo& process) {
        return process.rank ? QString("rank %1").arg(*process.rank) : QString("pid %1").arg(process.pid);
    };
    m_pair = {other->number, processes.front().number};
    m_compare->setText("Compare " + nameOf(processes.front().info) + " with " + nameOf(other->info));
    m_list.view->setMarked({Kind::None, m_chosen ? *m_chosen + 1 : 0});
}

} // namespace tenure::ui
