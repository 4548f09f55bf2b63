#pragma once

#include <tenure/monitor/frame.h>

#include <QAction>
#include <QMenuBar>

namespace tenure::ui {

/// Every command of the window, each in a menu. Their object names are those of the members.
struct Actions {
    explicit Actions(QMenuBar& bar);

    /// Enables what makes sense for what is shown.
    void follow(const Frame& frame) const;
    /// Every shortcut, as rich text.
    [[nodiscard]] QString shortcutList() const;

    QMenuBar* menuBar;
    QAction* open;
    QAction* close;
    QAction* saveRecording;
    QAction* exportSnapshot;
    QAction* exportTable;
    QAction* exportImage;
    QAction* exportPerfetto;
    QAction* quit;
    QAction* copy;
    QAction* filter;
    QAction* clear;
    std::array<QAction*, kPageNames.size()> pages{};
    QAction* inspector;
    QAction* dark;
    QAction* pause;
    QAction* takeSnapshot;
    QAction* setBaseline;
    std::vector<std::pair<QAction*, Jump::To>> jumps;
    QAction* zoomIn;
    QAction* zoomOut;
    QAction* wholeRun;
    QAction* backToLive;
    QAction* shortcuts;
    QAction* about;
};

} // namespace tenure::ui
