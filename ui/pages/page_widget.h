#pragma once

#include "adapters/monitor_adapter.h"
#include "adapters/navigation.h"
#include "widgets/chart_view.h"
#include "widgets/controls.h"
#include "widgets/occupancy_view.h"
#include "widgets/table_view.h"

namespace tenure::ui {

/// A page is an arrangement of a chart, a map and tables. Those made here are asked about and kept up to date here.
class PageWidget : public QWidget {
    Q_OBJECT

public:
    PageWidget(Navigation& navigation, Page page);

    /// Adds what this page needs to the shared view. Hidden pages ask for nothing.
    void fillView(View& view);
    void showFrame(const FramePointer& frame);

    /// Null if it has none.
    [[nodiscard]] ChartView* chart() const { return m_chart; }
    /// The one last clicked, or else the first.
    [[nodiscard]] TableView* currentTable() const;

signals:
    void viewChanged();

protected:
    virtual void present(const Frame& /*frame*/) {}

    [[nodiscard]] Navigation& navigation() const { return *m_navigation; }
    /// The one that is being presented.
    [[nodiscard]] const FramePointer& shownFrame() const { return m_frame; }
    [[nodiscard]] QVBoxLayout* column() const { return m_column; }

    ChartView* makeChart();
    Panel* makeMap();
    struct TablePanel {
        Panel* panel = nullptr;
        TableView* view = nullptr;
    };
    TablePanel makeTable(const QString& title, TableView* view, const QString& emptyText);
    /// Side by side or one above another, sized in proportion to the numbers, with a border that can be dragged.
    static QWidget* split(Qt::Orientation orientation, std::initializer_list<std::pair<QWidget*, int>> parts);

private:
    Navigation* m_navigation;
    FramePointer m_frame;
    QWidget* m_body = new QWidget;
    QVBoxLayout* m_column = new QVBoxLayout(m_body);
    QLabel* m_absence = makeLabel({}, Type::Body, true);
    ChartView* m_chart = nullptr;
    OccupancyView* m_map = nullptr;
    Panel* m_mapPanel = nullptr;
    std::vector<TableView*> m_tables;
};

} // namespace tenure::ui
