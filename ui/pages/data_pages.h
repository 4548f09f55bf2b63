#pragma once

// The pages that show a source. Each is only an arrangement; the widgets and PageWidget do the work.

#include "pages/page_widget.h"
#include "widgets/capacity_bar.h"
#include "widgets/curve_view.h"
#include "widgets/flame_view.h"
#include "widgets/graph_view.h"
#include "widgets/tile_row.h"

namespace tenure::ui {

class OverviewPage : public PageWidget {
public:
    explicit OverviewPage(Navigation& navigation);

private:
    void present(const Frame& frame) override;

    TileRow* m_tiles = new TileRow;
    Banner* m_finding = new Banner;
    Finding m_shown;
};

class MemoryPage : public PageWidget {
public:
    explicit MemoryPage(Navigation& navigation);

private:
    void present(const Frame& frame) override;

    CapacityBar* m_capacity = new CapacityBar;
    TablePanel m_tensors;
};

class LifetimesPage : public PageWidget {
public:
    explicit LifetimesPage(Navigation& navigation);
};

class StacksPage : public PageWidget {
public:
    explicit StacksPage(Navigation& navigation);

private:
    void present(const Frame& frame) override;

    FlameView* m_flame = new FlameView;
};

class KernelsPage : public PageWidget {
public:
    explicit KernelsPage(Navigation& navigation);

private:
    void present(const Frame& frame) override;

    TablePanel m_kernels;
};

class CachesPage : public PageWidget {
public:
    explicit CachesPage(Navigation& navigation);

private:
    void present(const Frame& frame) override;

    TileRow* m_tiles = new TileRow;
    TablePanel m_keys;
    CurveView* m_curve = new CurveView;
    Panel* m_curvePanel = new Panel("Hit rate at other capacities");
};

class GraphsPage : public PageWidget {
public:
    explicit GraphsPage(Navigation& navigation);

private:
    void present(const Frame& frame) override;

    GraphView* m_drawing = new GraphView;
    Panel* m_drawingPanel = new Panel("Graph");
    TablePanel m_graphs;
    TablePanel m_handles;
};

} // namespace tenure::ui
