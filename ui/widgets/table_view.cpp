#include "widgets/table_view.h"

#include "theme/text.h"
#include "widgets/painting.h"
#include "widgets/table_delegate.h"

#include <tenure/exports/csv.h>

#include <QKeyEvent>
#include <QScrollBar>

namespace tenure::ui {
namespace {

constexpr int kRowHeight = 26;

} // namespace

TableView::TableView(TableId table) : TableView(tableSpec(table).columns, qstr(tableSpec(table).key)) {
    m_query = TableQuery{.table = table};
    horizontalHeader()->setSectionsClickable(true);
    horizontalHeader()->setSortIndicatorShown(true);
    connect(horizontalHeader(), &QHeaderView::sectionClicked, this, &TableView::sortBy);
    connect(verticalScrollBar(), &QScrollBar::valueChanged, this, &TableView::queryChanged);
    showSortOrder();
}

TableView::TableView(std::span<const Column> columns, const QString& name) : m_model(columns) {
    setObjectName(name);
    setAccessibleName(name);
    setHorizontalHeader(new TableHeader(m_model, this));
    setModel(&m_model);
    setItemDelegate(new TableDelegate(m_model, this));
    verticalHeader()->hide();
    verticalHeader()->setSectionResizeMode(QHeaderView::Fixed);
    verticalHeader()->setMinimumSectionSize(kRowHeight);
    verticalHeader()->setDefaultSectionSize(kRowHeight);
    setShowGrid(false);
    setSelectionMode(NoSelection);
    setEditTriggers(NoEditTriggers);
    setTabKeyNavigation(false);
    setVerticalScrollMode(ScrollPerItem);
    setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    // The bar keeps its room even when it is not needed, or the columns would jump as rows come and go.
    setVerticalScrollBarPolicy(Qt::ScrollBarAlwaysOn);
    verticalScrollBar()->setEnabled(false);
    connect(verticalScrollBar(), &QScrollBar::rangeChanged, this,
            [this](int, int most) { verticalScrollBar()->setEnabled(most > 0); });
    setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Ignored);
    setMinimumSize(120, 24 + kRowHeight);
    connect(this, &QTableView::pressed, this, [this](const QModelIndex& index) { choose(index, true); });
    connect(this, &QTableView::doubleClicked, this, [this](const QModelIndex& index) {
        if (const auto* row = m_model.rowAt(index.row())) emit opened(TableRow(*row));
    });
}

std::optional<TableQuery> TableView::query() const {
    constexpr int kSpareRows = 24; // On either side, so that scrolling seldom shows a blank row.
    auto query = m_query;
    if (query) {
        query->first = static_cast<std::size_t>(std::max(verticalScrollBar()->value() - kSpareRows, 0)) / 8 * 8;
        query->count = static_cast<std::size_t>(viewport()->height() / kRowHeight) + (std::size_t{2} * kSpareRows) + 8;
    }
    return query;
}

void TableView::setFilter(const QString& filter) {
    if (m_query) m_query->filter = filter.toStdString();
}

void TableView::setSubject(Id subject) {
    if (m_query) m_query->subject = subject;
}

void TableView::setGrouping(Grouping grouping) {
    if (!m_query) return;
    m_query->grouping = grouping;
    scrollToTop();
    emit queryChanged();
}

void TableView::sortBy(int column) {
    if (!m_query) return;
    const auto wanted = static_cast<std::size_t>(column);
    if (m_model.column(column).look != Look::Trend) {
        m_query->reversed =
            m_query->sortColumn.value_or(tableSpec(m_query->table).sortColumn) == wanted && !m_query->reversed;
        m_query->sortColumn = wanted;
    }
    showSortOrder();
    emit queryChanged();
}

void TableView::showSortOrder() {
    if (!m_query) return;
    horizontalHeader()->setSortIndicator(
        static_cast<int>(m_query->sortColumn.value_or(tableSpec(m_query->table).sortColumn)),
        sortsDescending(*m_query) ? Qt::DescendingOrder : Qt::AscendingOrder);
}

void TableView::setPage(TablePage page) {
    // A row that moved under an open editor would get another's name.
    if (state() != EditingState) m_model.setPage(std::move(page), m_query && viewport()->underMouse());
}

void TableView::setMarked(Selection selection) {
    if (std::exchange(m_marked, selection) != selection) viewport()->update();
}

bool TableView::isMarked(const TableRow& row) const {
    return m_marked.id != 0 && row.selection == m_marked;
}

const TableRow* TableView::markedRow() const {
    if (const auto* current = m_model.rowAt(currentIndex().row()); current != nullptr && isMarked(*current))
        return current;
    const auto& rows = m_model.page().rows;
    const auto row = std::ranges::find_if(rows, [this](const TableRow& each) { return isMarked(each); });
    return row != rows.end() ? &*row : nullptr;
}

void TableView::choose(const QModelIndex& index, bool toggles) {
    const auto* row = m_model.rowAt(index.row());
    if (row == nullptr) return;
    if (row->depth == TableRow::Depth::Flat || row->depth == TableRow::Depth::Child) {
        if (row->selection.kind != Kind::None || !m_query) emit chosen(row->selection);
    } else if (toggles && m_query) {
        if (m_query->expanded.erase(row->path) == 0) m_query->expanded.insert(row->path);
        emit queryChanged();
    }
    viewport()->update();
}

void TableView::keyPressEvent(QKeyEvent* event) {
    const auto before = currentIndex().row();
    if (event->key() == Qt::Key_Return || event->key() == Qt::Key_Enter) {
        if (state() == EditingState) return;
        choose(currentIndex(), true);
        if (const auto* row = m_model.rowAt(before)) emit opened(TableRow(*row));
        return;
    }
    // The table would take letters as a search, and Ctrl+C for one cell.
    if (!event->text().isEmpty()) return event->ignore();
    QTableView::keyPressEvent(event);
    if (currentIndex().row() != before) choose(currentIndex(), false);
}

void TableView::paintEvent(QPaintEvent* event) {
    {
        QPainter painter(viewport());
        const auto* marked = markedRow();
        const bool showsFocus = hasFocus() && window()->testAttribute(Qt::WA_KeyboardFocusChange);
        for (int row = std::max(rowAt(0), 0); row < m_model.rowCount() && rowViewportPosition(row) < height(); ++row) {
            const QRectF area(0, rowViewportPosition(row), viewport()->width(), kRowHeight);
            if (marked != nullptr && m_model.rowAt(row) == marked) fillRounded(painter, area, tokens().selection, 4);
            if (showsFocus && row == currentIndex().row()) fillRounded(painter, area, {}, 4, tokens().accent);
        }
        if (m_model.rowCount() == 0) {
            const bool filtered = !m_model.page().query.filter.empty();
            drawLabel(painter, viewport()->rect(),
                      filtered ? "Nothing matches the filter. Esc clears it." : m_emptyText, tokens().muted,
                      Qt::AlignHCenter);
        }
    }
    QTableView::paintEvent(event);
}

void TableView::resizeEvent(QResizeEvent* event) {
    QTableView::resizeEvent(event);
    fitColumns();
    emit queryChanged();
}

/// Where room is short, the quieter columns go, from the right.
void TableView::fitColumns() {
    std::vector<int> widths;
    int spare = viewport()->width();
    for (int index = 0; index < m_model.columnCount(); ++index) {
        const auto& column = m_model.column(index);
        spare -= widths.emplace_back(column.look == Look::Hidden ? 0 : leastWidthOf(column) + (index == 0 ? 32 : 0));
    }
    for (const auto look : {Look::Trend, Look::Muted, Look::Plain}) {
        for (auto index = widths.size() - 1; index > 0 && spare < 0; --index) {
            if (m_model.column(static_cast<int>(index)).look == look) spare += std::exchange(widths[index], 0);
        }
    }
    const auto shareOf = [&](int index) {
        const auto& column = m_model.column(index);
        if (widths[static_cast<std::size_t>(index)] == 0 || column.look == Look::Trend) return 0;
        if (column.key.starts_with("holder") || column.key == "file" || column.key == "by") return 6;
        if (column.key == "event" || column.key == "kind") return 0;
        if (index == 0) return 3;
        return column.unit == Unit::Text || column.look == Look::Bar ? 2 : 0;
    };
    int shares = 0;
    for (int index = 0; index < m_model.columnCount(); ++index) shares += shareOf(index);
    for (int index = 0; index < m_model.columnCount(); ++index) {
        const int least = widths[static_cast<std::size_t>(index)];
        setColumnHidden(index, least == 0);
        setColumnWidth(index, least + (spare * shareOf(index) / std::max(shares, 1)));
    }
}

QString TableView::copyText() const {
    const auto lineOf = [&](auto cellOf) {
        QStringList cells;
        for (int index = 0; index < m_model.columnCount(); ++index) {
            const auto& column = m_model.column(index);
            if (column.look != Look::Hidden && column.look != Look::Trend)
                cells << qstr(spreadsheetSafe(cellOf(column, static_cast<std::size_t>(index))));
        }
        return cells.join('\t') + '\n';
    };
    const auto rowText = [&](const TableRow& row) {
        return lineOf([&](const Column& column, std::size_t index) { return format(row.cells[index], column.unit); });
    };
    if (const auto* row = markedRow()) return rowText(*row);
    auto text = lineOf([](const Column& column, std::size_t) { return std::string(column.title); });
    for (int index = std::max(rowAt(0), 0);
         m_model.rowAt(index) != nullptr && rowViewportPosition(index) < viewport()->height(); ++index) {
        text += rowText(*m_model.rowAt(index));
    }
    return text;
}

std::string TableView::listAsCsv() const {
    const std::span columns(&m_model.column(0), static_cast<std::size_t>(m_model.columnCount()));
    auto text = csvHeader(columns);
    for (const auto& row : m_model.page().rows) text += csvLine(columns, row.cells);
    return text;
}

} // namespace tenure::ui
