#pragma once

#include "widgets/table_view.h"

#include <tenure/monitor/monitor.h>

namespace tenure::ui {

[[nodiscard]] std::string pngOf(QWidget& widget);

/// Asks for a file, then has the monitor read or write it. Frames keep coming while a dialog is open.
class FileCommands {
public:
    FileCommands(QWidget& window, Monitor& monitor) : m_window(&window), m_monitor(&monitor) {}

    void open();
    /// Zero is what is shown.
    void exportSnapshot(Id number, const QString& name);
    void exportHistory(Monitor::HistoryFormat format, const QString& name);
    void exportTable(const TableView& table);
    /// The picture is taken before the dialog opens.
    void exportImage(QWidget& widget, const QString& name);

private:
    /// An empty `name` asks for a file that exists.
    void ask(const QString& title, const QString& name, const QString& suffix, std::function<void(std::string)> use);

    QWidget* m_window;
    Monitor* m_monitor;
};

} // namespace tenure::ui
