#include "window/actions.h"

#include "theme/text.h"

#include <QActionGroup>

namespace tenure::ui {

Actions::Actions(QMenuBar& bar) : menuBar(&bar) {
    QMenu* menu = nullptr;
    const auto add = [&](const QString& name, const QString& text, const QString& keys = {}) {
        auto* action = menu->addAction(text);
        action->setObjectName(name);
        action->setShortcut(QKeySequence(keys));
        return action;
    };
    // NOLINTBEGIN(cppcoreguidelines-prefer-member-initializer): the order here is that of the menus
    menu = bar.addMenu("&File");
    open = add("open", "&Open…", "Ctrl+O");
    close = add("close", "&Close", "Ctrl+W");
    menu->addSeparator();
    saveRecording = add("saveRecording", "Save &recording…", "Ctrl+S");
    exportSnapshot = add("exportSnapshot", "Export &snapshot as JSON…", "Ctrl+Shift+S");
    exportTable = add("exportTable", "Export &table as CSV…", "Ctrl+E");
    exportImage = add("exportImage", "Export &page as PNG…", "Ctrl+Shift+E");
    exportPerfetto = add("exportPerfetto", "Export for Per&fetto…");
    menu->addSeparator();
    quit = add("quit", "&Quit", "Ctrl+Q");

    menu = bar.addMenu("&Edit");
    copy = add("copy", "&Copy", "Ctrl+C");
    filter = add("filter", "&Filter", "Ctrl+F");
    clear = add("clear", "C&lear filter and selection", "Esc");

    menu = bar.addMenu("&View");
    auto* group = new QActionGroup(menu);
    for (std::size_t page = 0; page < pages.size(); ++page) {
        pages[page] = group->addAction(add("show" + qstr(kPageNames[page]), qstr(kPageNames[page]),
                                           QString("Ctrl+") + std::string_view("0123456789DR").at(page)));
        pages[page]->setCheckable(true);
    }
    menu->addSeparator();
    inspector = add("inspector", "&Inspector", "Ctrl+I");
    dark = add("dark", "&Dark theme", "Ctrl+Shift+D");

    menu = bar.addMenu("&Time");
    pause = add("pause", "&Pause", "Space");
    takeSnapshot = add("takeSnapshot", "&Take snapshot", "Ctrl+T");
    setBaseline = add("setBaseline", "Make this the base&line", "Ctrl+B");
    menu->addSeparator();
    using enum Jump::To;
    jumps = {{add("peak", "Go to the pea&k", "P"), Peak},
             {add("outOfMemory", "Go to out of &memory", "O"), OutOfMemory},
             {add("nextStep", "&Next step", "]"), NextStep},
             {add("previousStep", "Pre&vious step", "["), PreviousStep},
             {add("nextEvent", "Next &event", "."), NextEvent},
             {add("previousEvent", "P&revious event", ","), PreviousEvent}};
    menu->addSeparator();
    zoomIn = add("zoomIn", "Zoom &in", "Ctrl++");
    zoomIn->setShortcuts({zoomIn->shortcut(), QKeySequence("Ctrl+=")});
    zoomOut = add("zoomOut", "Zoom &out", "Ctrl+-");
    wholeRun = add("wholeRun", "&Whole run", "Ctrl+Home");
    backToLive = add("backToLive", "&Back to the latest moment", "Ctrl+End");

    menu = bar.addMenu("&Help");
    shortcuts = add("shortcuts", "&Keyboard and mouse", "F1");
    about = add("about", "&About Tenure");
    // NOLINTEND(cppcoreguidelines-prefer-member-initializer)
    for (auto* action : {inspector, dark, pause}) action->setCheckable(true);
}

void Actions::follow(const Frame& frame) const {
    using enum Situation::Mode;
    const auto mode = frame.situation.mode;
    for (auto* action : std::span(pages).subspan(1)) action->setEnabled(mode != Empty);
    if (!frame.snapshots.empty()) pages[variantOf(Page::Snapshots)]->setEnabled(true);
    for (auto* action : {exportSnapshot, setBaseline, zoomIn, zoomOut, wholeRun, backToLive, filter})
        action->setEnabled(mode != Empty);
    for (auto* action : {close, saveRecording, exportPerfetto}) action->setEnabled(frame.situation.hasProgram);
    for (const auto& [action, to] : jumps) action->setEnabled(frame.situation.hasHistory);
    takeSnapshot->setEnabled(mode != Empty && mode != Snapshot);
    pause->setEnabled(mode == Live || mode == Paused);
    pause->setChecked(mode == Paused);
}

QString Actions::shortcutList() const {
    QString rows;
    const auto addRow = [&](const QString& keys, const QString& text) {
        rows += "<tr><td><b>" + keys + "</b>&nbsp;&nbsp;&nbsp;</td><td>" + text + "</td></tr>";
    };
    for (const auto* menu : menuBar->actions()) {
        for (const auto* action : menu->menu()->actions()) {
            if (!action->shortcut().isEmpty())
                addRow(action->shortcut().toString(QKeySequence::NativeText), action->text().remove('&'));
        }
    }
    addRow("Click", "In a chart, show that moment on every page");
    addRow("Wheel, + and -", "Zoom a chart, the map or a graph");
    addRow("Drag, arrows", "Move within it");
    addRow("Home", "Show all of it");
    addRow("End", "In a chart, go to the present");
    addRow("Enter", "Inspect a row, or open a group");
    addRow("F2", "Rename a snapshot");
    return "<table>" + rows + "</table>";
}

} // namespace tenure::ui
