#include "pages/page_widget.h"

#include "theme/text.h"
#include "widgets/table_delegate.h"

#include <QSplitter>

namespace tenure::ui {

PageWidget::PageWidget(Navigation& navigation, Page page) : m_navigation(&navigation) {
    setObjectName(qstr(kPageNames.at(variantOf(page))));
    m_column->setContentsMargins({});
    m_column->setSpacing(kGap);
    m_absence->setObjectName("absence");
    m_absence->setAlignment(Qt::AlignCenter);
    m_absence->setWordWrap(true);
    m_absence->hide();
    auto* either = new QVBoxLayout(this);
    either->setContentsMargins({});
    either->addWidget(m_body);
    either->addWidget(m_absence);
}

ChartView* PageWidget::makeChart() {
    m_chart = new ChartView;
    connect(m_chart, &ChartView::rangeWanted, m_navigation, &Navigation::setRange);
    connect(m_chart, &ChartView::jumpWanted, m_navigation, &Navigation::jumpWanted);
    connect(m_chart, &ChartView::selected, m_navigation, &Navigation::select);
    connect(m_chart, &ChartView::resized, this, &PageWidget::viewChanged);
    return m_chart;
}

Panel* PageWidget::makeMap() {
    m_map = new OccupancyView;
    connect(m_map, &OccupancyView::queryChanged, this, &PageWidget::viewChanged);
    connect(m_map, &OccupancyView::selected, m_navigation, &Navigation::select);
    m_mapPanel = new Panel("Occupancy");
    m_mapPanel->setContent(m_map);
    return m_mapPanel;
}

PageWidget::TablePanel PageWidget::makeTable(const QString& title, TableView* view, const QString& emptyText) {
    m_tables.push_back(view);
    view->setEmptyText(emptyText);
    connect(view, &TableView::queryChanged, this, &PageWidget::viewChanged);
    if (view->query()) connect(view, &TableView::chosen, m_navigation, &Navigation::select);
    auto* panel = new Panel(title);
    panel->setContent(view, kCellMargin, 2 * kCellMargin);
    return {panel, view};
}

QWidget* PageWidget::split(Qt::Orientation orientation, std::initializer_list<std::pair<QWidget*, int>> parts) {
    auto* splitter = new QSplitter(orientation);
    splitter->setHandleWidth(kGap);
    splitter->setChildrenCollapsible(false);
    QList<int> sizes;
    for (const auto& [widget, share] : parts) {
        splitter->addWidget(widget);
        sizes << share * 100;
    }
    splitter->setSizes(sizes);
    return splitter;
}

TableView* PageWidget::currentTable() const {
    const auto focused = std::ranges::find(m_tables, focusWidget());
    if (focused != m_tables.end()) return *focused;
    return m_tables.empty() ? nullptr : m_tables.front();
}

void PageWidget::fillView(View& view) {
    if (m_chart != nullptr) view.chartPixels = m_chart->plotPixels();
    if (m_map != nullptr) view.map = m_map->query();
    for (auto* table : m_tables) {
        table->setFilter(m_navigation->filter());
        if (const auto query = table->query()) view.tables.push_back(*query);
    }
}

void PageWidget::showFrame(const FramePointer& frame) {
    m_absence->setText(qstr(frame->absence));
    m_absence->setVisible(!frame->absence.empty());
    m_body->setVisible(frame->absence.empty());
    if (m_chart != nullptr) {
        m_chart->setVisible(frame->watched.span() > 0);
        m_chart->setChart({frame, &frame->chart}, frame->view.selection.id);
    }
    if (m_map != nullptr) {
        m_map->setMap({frame, &frame->map}, frame->view.selection.id);
        m_mapPanel->setNote(m_map->note());
    }
    for (auto* table : m_tables) {
        const auto query = table->query();
        if (!query) continue;
        const auto page =
            std::ranges::find(frame->tables, query->table, [](const TablePage& each) { return each.query.table; });
        table->setPage(page != frame->tables.end() ? *page : TablePage());
        table->setMarked(frame->view.selection);
    }
    m_frame = frame;
    present(*frame);
}

} // namespace tenure::ui
