#include "pages/findings_page.h"

#include "theme/text.h"

#include <QScrollArea>

namespace tenure::ui {
namespace {

const std::array<Column, 2> kFindingColumns{
    {{"kind", "Kind", "", Unit::Text},
     {"summary", "Summary", "Double-click to go to that moment and those objects.", Unit::Text}}};

const std::array<Column, 5> kPeakColumns{{
    {"holder", "Call site", "The code that allocated.", Unit::Text},
    {"owner", "Owner", "", Unit::Text, Look::Muted},
    {"category", "Category", "", Unit::Text, Look::Muted},
    {"tensors", "Tensors", "", Unit::Count},
    {"bytes", "Size", "These add up to the peak.", Unit::Bytes, Look::Bar},
}};

void showLines(QLabel& label, const QStringList& lines) {
    label.setText(lines.join('\n'));
    label.setVisible(!label.text().isEmpty());
}

} // namespace

FindingsPage::FindingsPage(Navigation& navigation)
    : PageWidget(navigation, Page::Findings),
      m_list(makeTable("Findings", new TableView(kFindingColumns, "findings"), "Looking…")),
      m_peak(makeTable("What makes the peak", new TableView(kPeakColumns, "peak"),
                       "The moment of the peak is not in the history")) {
    auto* content = new QWidget;
    auto* stack = new QVBoxLayout(content);
    auto* table = new QHBoxLayout;
    stack->setContentsMargins({});
    stack->setSpacing(kGap);
    table->setSpacing(2 * kGap);
    for (auto* label : {m_summary, m_advice, m_doubts}) {
        label->setWordWrap(true);
        label->setTextInteractionFlags(Qt::TextSelectableByMouse);
    }
    for (auto* label : m_evidence) table->addWidget(label, 0, Qt::AlignTop);
    m_evidence[0]->setObjectName("evidence");
    m_evidence[2]->setAlignment(Qt::AlignRight);
    table->addStretch();
    stack->addWidget(m_summary);
    stack->addWidget(m_advice);
    stack->addLayout(table);
    stack->addWidget(m_doubts);
    stack->addStretch();
    auto* scroller = new QScrollArea;
    scroller->setObjectName("canvas");
    scroller->setFrameShape(QFrame::NoFrame);
    scroller->setWidgetResizable(true);
    scroller->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Ignored);
    scroller->setMinimumHeight(60);
    scroller->setWidget(content);
    scroller->viewport()->setAutoFillBackground(false);
    content->setAutoFillBackground(false);
    m_evidencePanel->setContent(scroller);
    m_show->setObjectName("showFinding");
    m_evidencePanel->addControl(m_show);

    const auto show = [this, &navigation] {
        if (m_diagnosis && m_chosen < m_diagnosis->findings.size())
            emit navigation.findingWanted(m_diagnosis->findings[m_chosen]);
    };
    connect(m_show, &QPushButton::clicked, this, show);
    connect(m_list.view, &TableView::opened, this, show);
    connect(m_list.view, &TableView::chosen, this, [this](Selection row) {
        m_chosen = row.id - 1;
        presentChosen();
    });
    auto* toPeak = makeButton("Go there", "small");
    m_peak.panel->addControl(toPeak);
    connect(toPeak, &QPushButton::clicked, this, [&navigation] {
        emit navigation.jumpWanted({Jump::To::Peak});
        navigation.setPage(Page::Memory);
    });
    column()->addWidget(split(Qt::Vertical, {{m_list.panel, 20}, {m_evidencePanel, 47}, {m_peak.panel, 33}}));
}

void FindingsPage::presentChosen() {
    const bool any = m_diagnosis && !m_diagnosis->findings.empty();
    if (!any || m_chosen >= m_diagnosis->findings.size()) m_chosen = 0;
    m_list.view->setMarked({Kind::None, m_chosen + 1});
    m_show->setEnabled(any);
    const auto finding = any ? m_diagnosis->findings[m_chosen] : Finding();
    showLines(*m_summary, {shown(finding.summary)});
    showLines(*m_advice, {shown(finding.advice)});
    std::array<QStringList, 3> columns;
    std::string_view topic;
    for (const auto& each : finding.evidence) {
        columns[0] << (std::exchange(topic, each.topic) != each.topic ? shown(each.topic) : QString());
        columns[1] << fontMetrics().elidedText(shown(each.name), Qt::ElideMiddle, 560);
        columns[2] << shown(each.value);
    }
    for (std::size_t index = 0; index < columns.size(); ++index) showLines(*m_evidence.at(index), columns.at(index));
    QStringList doubts;
    if (m_diagnosis && !any) doubts << "There is no finding to explain.";
    for (const auto& [kind, why] : m_diagnosis ? std::span(m_diagnosis->unanswered) : std::span<const Unanswered>()) {
        // A PyTorch program has no owners or caches of ours to wonder about.
        if (kind <= FindingKind::Growth || shownFrame()->process.origin == Origin::Library)
            doubts << qstr(kFindingTitles.at(variantOf(kind))) + " was not judged: " + shown(why) + ".";
    }
    showLines(*m_doubts, doubts);
}

void FindingsPage::present(const Frame& frame) {
    m_diagnosis = frame.diagnosis;
    m_list.view->setEmptyText(m_diagnosis ? "Nothing wrong was found" : "Looking…");
    TablePage findings;
    for (const auto& finding : m_diagnosis ? std::span(m_diagnosis->findings) : std::span<const Finding>()) {
        const auto id = ++findings.totalRows;
        findings.rows.push_back({.id = id,
                                 .selection = {Kind::None, id},
                                 .cells = {std::string(kFindingTitles.at(variantOf(finding.kind))) +
                                               (finding.verdict.empty() ? "" : ": " + finding.verdict),
                                           finding.summary}});
    }
    m_list.view->setPage(std::move(findings));
    presentChosen();

    const auto* peak = m_diagnosis ? m_diagnosis->peakOf(frame.device) : nullptr;
    TablePage parts;
    const auto known = [](const std::string& text) { return text.empty() ? Value() : text; };
    for (const auto& part : peak != nullptr ? std::span(peak->parts) : std::span<const PeakBreakdown::Part>()) {
        const auto* category = std::ranges::find(kCategoryNames, part.category);
        parts.rows.push_back(
            {.id = ++parts.totalRows,
             .cells = {known(part.site), known(part.owner), part.category, part.tensors, part.bytes},
             .category = static_cast<std::size_t>(category - kCategoryNames.begin()) % kCategories,
             .bar = std::min(static_cast<double>(part.bytes) /
                                 static_cast<double>(std::max<std::uint64_t>(peak->parts.front().bytes, 1)),
                             1.0)});
    }
    m_peak.view->setPage(std::move(parts));
    m_peak.panel->setNote(peak != nullptr ? qstr(formatBytes(peak->bytes) + " in all") : QString());
}

} // namespace tenure::ui
