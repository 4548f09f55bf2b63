#include "pages/data_pages.h"

#include "theme/text.h"

#include <QButtonGroup>

namespace tenure::ui {

OverviewPage::OverviewPage(Navigation& navigation) : PageWidget(navigation, Page::Overview) {
    const auto holders = makeTable("Largest holders", new TableView(TableId::Holders), "Nothing is allocated");
    holders.panel->setNote("by owner and category");
    column()->addWidget(m_tiles);
    column()->addWidget(m_finding);
    column()->addWidget(
        split(Qt::Vertical, {{makeChart(), 37}, {split(Qt::Horizontal, {{makeMap(), 45}, {holders.panel, 55}}), 27}}),
        1);

    connect(m_tiles, &TileRow::clicked, this,
            [&navigation](Selection subject) { navigation.setPage(pageFor(subject.kind)); });
    connect(m_finding, &Banner::acted, this, [this, &navigation] { emit navigation.findingWanted(m_shown); });
}

void OverviewPage::present(const Frame& frame) {
    m_tiles->setTiles(frame.tiles);
    if (!frame.diagnosis || frame.diagnosis->findings.empty()) return m_finding->hide();
    const auto& findings = frame.diagnosis->findings;
    m_shown = findings.front();
    m_finding->say(m_shown.kind == FindingKind::OutOfMemory ? Banner::Tone::Error : Banner::Tone::Warning,
                   qstr(kFindingTitles.at(variantOf(m_shown.kind))),
                   shown(m_shown.summary) +
                       (findings.size() > 1 ? QString(" Findings has %1 more.").arg(findings.size() - 1) : QString()),
                   "Show");
}

MemoryPage::MemoryPage(Navigation& navigation)
    : PageWidget(navigation, Page::Memory),
      m_tensors(makeTable("Tensors", new TableView(TableId::Tensors), "Nothing is allocated")) {
    auto* groupings = new QButtonGroup(this);
    for (const auto& [text, grouping] :
         {std::pair("By owner", Grouping::Owner), std::pair("By category", Grouping::Category),
          std::pair("Ungrouped", Grouping::None)}) {
        auto* button = makeButton(text, "small");
        button->setObjectName(text);
        button->setCheckable(true);
        groupings->addButton(button, variantOf(grouping));
        m_tensors.panel->addControl(button);
    }
    connect(groupings, &QButtonGroup::idClicked, this,
            [this](int id) { m_tensors.view->setGrouping(static_cast<Grouping>(id)); });
    groupings->button(variantOf(Grouping::Owner))->click();
    column()->addWidget(m_capacity);
    const auto pools = makeTable("Pools", new TableView(TableId::Pools), "No pool holds memory");
    column()->addWidget(split(Qt::Vertical, {{makeChart(), 34},
                                             {split(Qt::Horizontal, {{makeMap(), 58}, {pools.panel, 42}}), 25},
                                             {m_tensors.panel, 41}}),
                        1);
}

void MemoryPage::present(const Frame& frame) {
    const auto device = std::ranges::find(frame.devices, frame.device, &Frame::Device::id);
    if (device != frame.devices.end()) m_capacity->setShares(qstr(device->name), device->shares);
    if (device == frame.devices.end()) m_capacity->hide();
    const auto matched = m_tensors.view->table().page().matched;
    m_tensors.panel->setNote(qstr(formatCount(matched.count, "tensor") + " · " + formatBytes(matched.bytes)));
}

LifetimesPage::LifetimesPage(Navigation& navigation) : PageWidget(navigation, Page::Lifetimes) {
    const auto events =
        makeTable("Last events", new TableView(TableId::Events), "No event is known before this moment");
    events.panel->setNote("double-click one to go there · comma and full stop step through them");
    connect(events.view, &TableView::opened, this, [&navigation](const TableRow& row) {
        emit navigation.jumpWanted({.to = Jump::To::Number, .event = row.id});
    });
    column()->addWidget(split(Qt::Vertical, {{makeChart(), 68}, {events.panel, 32}}));
}

StacksPage::StacksPage(Navigation& navigation) : PageWidget(navigation, Page::Stacks) {
    auto* panel = new Panel("Live bytes by call stack");
    panel->setNote("outermost call first · click a box to widen it");
    panel->setContent(m_flame);
    connect(m_flame, &FlameView::focusWanted, &navigation, &Navigation::setFlameFocus);
    connect(&navigation, &Navigation::changed, this, [this] {
        if (isVisible() && shownFrame()) present(*shownFrame());
    });
    column()->addWidget(split(Qt::Vertical, {{makeChart(), 28}, {panel, 72}}));
}

void StacksPage::present(const Frame& frame) {
    m_flame->setFlame({shownFrame(), &frame.flame}, navigation().filter());
}

KernelsPage::KernelsPage(Navigation& navigation)
    : PageWidget(navigation, Page::Kernels),
      m_kernels(makeTable("Kernels", new TableView(TableId::Kernels), "No kernel is loaded")) {
    column()->addWidget(split(Qt::Vertical, {{makeChart(), 28}, {m_kernels.panel, 72}}));
}

void KernelsPage::present(const Frame& frame) {
    const auto& page = m_kernels.view->table().page();
    m_kernels.panel->setNote(qstr(formatCount(page.matched.count) +
                                  (page.query.filter.empty() ? " loaded · " : " match · ") +
                                  formatCount(frame.unloadedKernels) + " unloaded while watching"));
}

CachesPage::CachesPage(Navigation& navigation) : PageWidget(navigation, Page::Caches) {
    const auto caches = makeTable("Caches", new TableView(TableId::Caches), "The program reports no cache");
    caches.panel->setNote("totals since each began");
    m_curvePanel->setContent(m_curve);
    m_keys = makeTable("Costliest misses", new TableView(TableId::MissedKeys), "No missed key has been reported");
    column()->addWidget(m_tiles);
    column()->addWidget(split(Qt::Vertical, {{split(Qt::Horizontal, {{makeChart(), 55}, {caches.panel, 45}}), 48},
                                             {split(Qt::Horizontal, {{m_curvePanel, 45}, {m_keys.panel, 55}}), 52}}),
                        1);
    connect(m_tiles, &TileRow::clicked, this, [&navigation](Selection cache) { navigation.select(cache); });
    connect(&navigation, &Navigation::changed, this,
            [this, &navigation] { m_keys.view->setSubject(navigation.view().cache); });
}

void CachesPage::present(const Frame& frame) {
    m_tiles->setTiles(frame.tiles, frame.cache);
    const auto tile = std::ranges::find(frame.tiles, Selection{Kind::Cache, frame.cache}, &Tile::subject);
    m_keys.panel->setNote(tile != frame.tiles.end() ? shown(tile->label) : QString());
    const auto* study = frame.diagnosis ? frame.diagnosis->studyOf(frame.cache) : nullptr;
    m_curve->setCurve(study != nullptr ? study->whatIf : std::vector<CacheStudy::WhatIf>(), frame.cacheCapacity,
                      qstr(frame.cacheAdvice));
    m_curvePanel->setNote(study != nullptr ? qstr("from " + formatCount(study->lookups, "lookup")) : QString());
    if (study != nullptr)
        m_keys.panel->setNote(qstr(formatCount(study->firstUses.count) + " new · " +
                                   formatCount(study->nearTwins.count) + " near twins · " +
                                   formatCount(study->evicted.count) + " evicted earlier"));
}

GraphsPage::GraphsPage(Navigation& navigation)
    : PageWidget(navigation, Page::Graphs),
      m_graphs(makeTable("Graphs", new TableView(TableId::Graphs), "No graph is registered")),
      m_handles(makeTable("Handles", new TableView(TableId::Handles), "No handle is held")) {
    m_drawingPanel->setContent(m_drawing);
    connect(m_drawing, &GraphView::selected, &navigation, &Navigation::select);
    const auto services = makeTable("Graph session and runner", new TableView(TableId::Services), "None is set");
    const auto environs = makeTable("Environs", new TableView(TableId::Environs), "No environ exists");
    column()->addWidget(
        split(Qt::Vertical, {{m_drawingPanel, 45},
                             {split(Qt::Horizontal, {{m_graphs.panel, 50}, {services.panel, 50}}), 31},
                             {split(Qt::Horizontal, {{m_handles.panel, 50}, {environs.panel, 50}}), 24}}));
}

void GraphsPage::present(const Frame& frame) {
    const auto& drawing = frame.drawing;
    m_drawing->setDrawing(drawing, frame.view.selection);
    m_drawingPanel->setTitle(drawing.graph != 0 ? qstr(drawing.title) : "Graph");
    const auto part =
        drawing.totalNodes > drawing.nodes.size() ? "the first " + formatCount(drawing.nodes.size()) + " of " : "";
    m_drawingPanel->setNote(drawing.graph != 0 ? qstr(part + formatCount(drawing.totalNodes, "node") +
                                                      ", each with its kernel and tensors · drag to pan")
                                               : "");
    m_graphs.view->setMarked({Kind::Graph, drawing.graph});
    m_handles.panel->setNote(qstr(formatCount(m_handles.view->table().page().matched.count) + " held"));
}

} // namespace tenure::ui
