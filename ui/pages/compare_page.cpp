#include "pages/compare_page.h"

#include "theme/text.h"

#include <format>

namespace tenure::ui {
namespace {

const std::array<Column, 4> kMemoryChangeColumns{{
    {"holder", "Name", "A tensor's name, or the file and function that allocated.", Unit::Text},
    {"before_bytes", "Baseline", "", Unit::Bytes, Look::Muted},
    {"after_bytes", "Shown", "", Unit::Bytes, Look::Muted},
    {"change_bytes", "Change", "These add up to the whole change.", Unit::BytesChange, Look::Bar},
}};

const std::array<Column, 3> kOtherChangeColumns{
    {{"holder", "Name", "", Unit::Text}, {"before", "Baseline", "", Unit::Count}, {"after", "Shown", "", Unit::Count}}};

} // namespace

ComparePage::ComparePage(Navigation& navigation, QAction* setBaseline, QAction* open)
    : PageWidget(navigation, Page::Compare),
      m_memory(makeTable("Memory", new TableView(kMemoryChangeColumns, "changes"), "No difference")),
      m_others(makeTable("References, graphs and caches", new TableView(kOtherChangeColumns, "other-changes"),
                         "No difference")) {
    m_headline->setObjectName("comparison");
    auto* top = new QHBoxLayout;
    top->addWidget(m_headline, 1);
    top->addWidget(makeButton(setBaseline, "Make this the baseline"));
    top->addWidget(makeButton(open, "Open another…"));
    column()->addLayout(top);
    column()->addWidget(
        split(Qt::Vertical, {{m_steps, 35}, {split(Qt::Horizontal, {{m_memory.panel, 60}, {m_others.panel, 40}}), 65}}),
        1);
}

void ComparePage::present(const Frame& frame) {
    constexpr std::size_t kMostRows = 10'000;
    const auto& difference = frame.difference;
    const auto& live = difference.liveBytes;
    m_headline->setText(frame.baseline.empty()
                            ? "Make one moment, snapshot or run the baseline, then go to another."
                            : qstr(std::format("{}: from {} in {} to {} here", formatChange(live.amount(), Unit::Bytes),
                                               formatBytes(live.before), frame.baseline, formatBytes(live.after))));
    for (auto* view : {m_memory.view, m_others.view})
        view->setEmptyText(frame.baseline.empty() ? "No baseline yet" : "No difference");
    m_steps->setVisible(!frame.chart.plots.empty());
    m_steps->setChart({shownFrame(), &frame.chart});

    TablePage memory;
    Difference::Change rest{"smaller changes"};
    const auto add = [&](const Difference::Change& change) {
        memory.rows.push_back(
            {.id = ++memory.totalRows,
             .cells = {change.name, change.before, change.after, static_cast<std::uint64_t>(change.amount())},
             .category = variantOf(change.amount() > 0 ? Category::Activations : Category::Gradients),
             .bar = std::min(std::abs(static_cast<double>(change.amount()) /
                                      static_cast<double>(difference.memory.front().amount())),
                             1.0)});
    };
    for (const auto& change : difference.memory) {
        if (memory.totalRows < kMostRows) {
            add(change);
        } else {
            rest = {rest.name, rest.before + change.before, rest.after + change.after};
        }
    }
    if (difference.memory.size() > kMostRows) add(rest);
    m_memory.view->setPage(std::move(memory));

    TablePage others;
    const auto list = [&](const std::string& name, const Value& before, const Value& after) {
        if (format(before, Unit::Count) != format(after, Unit::Count))
            others.rows.push_back({.id = ++others.totalRows, .cells = {name, before, after}});
    };
    const auto rate = [](std::optional<double> known) { return known ? Value(*known) : Value(); };
    for (const auto& cache : difference.caches)
        list("Hit rate of " + cache.name, rate(cache.before), rate(cache.after));
    for (const auto& change : difference.kernelReferences)
        list("References to " + change.name, change.before, change.after);
    for (const auto& change : difference.graphNodes) list("Nodes of " + change.name, change.before, change.after);
    m_others.view->setPage(std::move(others));
}

} // namespace tenure::ui
