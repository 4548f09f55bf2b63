#include "pages/snapshots_page.h"

#include "theme/text.h"

#include <QShortcut>

namespace tenure::ui {
namespace {

const std::array<Column, 8> kSnapshotColumns{{
    {"name", "Name", "F2 renames it.", Unit::Text},
    {"pin", "Pin", "Its mark on the timeline.", Unit::Number},
    {"time_ns", "Taken at", "From the program's start.", Unit::Moment},
    {"tensors", "Tensors", "On all devices.", Unit::Count},
    {"kernels", "Kernels", "Loaded at that moment.", Unit::Count},
    {"live_bytes", "In use", "On all devices.", Unit::Bytes, Look::Bar},
    {"program", "Program", "", Unit::Text, Look::Muted},
    {"file", "File", "Where it was opened from. Snapshots that are not exported last until the app is closed.",
     Unit::Text, Look::Muted},
}};

} // namespace

SnapshotsPage::SnapshotsPage(Navigation& navigation, Monitor& monitor, QAction* take, QAction* open)
    : PageWidget(navigation, Page::Snapshots),
      m_list(makeTable("Snapshots", new TableView(kSnapshotColumns, "snapshots"),
                       "No snapshots yet. One keeps every page as it is now.")) {
    const auto view = [this, &monitor, &navigation] {
        monitor.showSnapshot(m_chosen);
        navigation.setPage(Page::Overview);
    };
    const auto addButton = [&](const char* text, auto action) {
        auto* button = m_needChoice.emplace_back(makeButton(text, "small"));
        button->setObjectName(text);
        m_list.panel->addControl(button);
        connect(button, &QPushButton::clicked, this, action);
    };
    m_list.panel->addControl(makeButton(take, "Take", "small"));
    m_list.panel->addControl(makeButton(open, "Open…", "small"));
    addButton("View", view);
    addButton("Rename", &SnapshotsPage::rename);
    addButton("Export…", [this] {
        if (const auto* row = m_list.view->markedRow())
            emit exportWanted(m_chosen, qstr(std::get<std::string>(row->cells.front())));
    });
    addButton("Remove", [this, &monitor] { monitor.removeSnapshot(m_chosen); });
    new QShortcut(Qt::Key_F2, this, this, &SnapshotsPage::rename);

    m_list.view->table().setRenamable(true);
    connect(&m_list.view->table(), &TableModel::renamed, this, [&monitor](Id number, const QString& name) {
        monitor.renameSnapshot(number, name.trimmed().toStdString());
    });
    connect(m_list.view, &TableView::chosen, this, [this](Selection selection) { choose(selection.id); });
    connect(m_list.view, &TableView::opened, this, view);
    column()->addWidget(split(Qt::Vertical, {{makeChart(), 40}, {m_list.panel, 60}}));
}

void SnapshotsPage::choose(Id number) {
    m_chosen = number;
    m_list.view->setMarked({Kind::None, number});
    for (auto* button : m_needChoice) button->setEnabled(number != 0);
}

void SnapshotsPage::rename() {
    auto& model = m_list.view->table();
    if (const auto* row = m_list.view->markedRow())
        m_list.view->edit(model.index(static_cast<int>(row - model.page().rows.data()), 0));
}

void SnapshotsPage::present(const Frame& frame) {
    TablePage page{.totalRows = frame.snapshots.size()};
    std::uint64_t largest = 1;
    for (const auto& snapshot : frame.snapshots) largest = std::max(largest, snapshot.live.bytes);
    for (const auto& snapshot : frame.snapshots) {
        page.rows.push_back({.id = snapshot.number,
                             .selection = {Kind::None, snapshot.number},
                             .cells = {snapshot.name, snapshot.number, static_cast<std::uint64_t>(snapshot.time),
                                       snapshot.live.count, snapshot.kernels, snapshot.live.bytes, snapshot.process,
                                       snapshot.file.empty() ? Value() : snapshot.file},
                             .bar = static_cast<double>(snapshot.live.bytes) / static_cast<double>(largest)});
    }
    m_list.view->setPage(std::move(page));
    const auto newest = frame.snapshots.empty() ? 0 : frame.snapshots.back().number;
    const bool kept = std::ranges::count(frame.snapshots, m_chosen, &SnapshotInfo::number) > 0;
    if (std::exchange(m_newest, newest) < newest || !kept) choose(newest);
}

} // namespace tenure::ui
