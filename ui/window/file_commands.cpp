#include "window/file_commands.h"

#include <QBuffer>
#include <QFileDialog>
#include <QRegularExpression>
#include <QSettings>

namespace tenure::ui {

std::string pngOf(QWidget& widget) {
    QBuffer buffer;
    widget.grab().save(&buffer, "PNG");
    return buffer.data().toStdString();
}

void FileCommands::ask(const QString& title, const QString& name, const QString& suffix,
                       std::function<void(std::string)> use) {
    auto* dialog = new QFileDialog(m_window, title, QSettings().value("folder").toString(),
                                   (name.isEmpty() ? "Recordings and snapshots (*.tenure *.json *.pickle *.pkl *.gz)"
                                                   : QString("%1 files (*.%2)").arg(suffix.toUpper(), suffix)) +
                                       ";;All files (*)");
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setFileMode(name.isEmpty() ? QFileDialog::ExistingFile : QFileDialog::AnyFile);
    if (!name.isEmpty()) {
        dialog->setAcceptMode(QFileDialog::AcceptSave);
        dialog->setDefaultSuffix(suffix);
        const QRegularExpression unsafe("[^\\w.-]+", QRegularExpression::UseUnicodePropertiesOption);
        dialog->selectFile(name.left(60).replace(unsafe, "-") + "." + suffix);
    }
    QObject::connect(dialog, &QFileDialog::fileSelected, m_window, [use = std::move(use)](const QString& path) {
        QSettings().setValue("folder", QFileInfo(path).absolutePath());
        use(QFile::encodeName(path).toStdString());
    });
    dialog->open();
}

void FileCommands::open() {
    ask("Open a recording or snapshot", {}, {},
        [monitor = m_monitor](const std::string& path) { monitor->open(path); });
}

void FileCommands::exportHistory(Monitor::HistoryFormat format, const QString& name) {
    const bool isRecording = format == Monitor::HistoryFormat::Recording;
    ask(isRecording ? "Save the recording" : "Export for Perfetto", isRecording ? name : name + "-perfetto",
        isRecording ? "tenure" : "json",
        [monitor = m_monitor, format](std::string path) { monitor->exportHistory(format, std::move(path)); });
}

void FileCommands::exportSnapshot(Id number, const QString& name) {
    ask("Export the snapshot", name, "json",
        [monitor = m_monitor, number](std::string path) { monitor->exportSnapshot(number, std::move(path)); });
}

void FileCommands::exportTable(const TableView& table) {
    const auto query = table.query();
    ask("Export the table of " + table.objectName(), table.objectName(), "csv",
        [monitor = m_monitor, query, list = query ? std::string() : table.listAsCsv()](std::string path) {
            if (query) return monitor->exportTable(*query, std::move(path));
            monitor->exportBytes(list, path);
        });
}

void FileCommands::exportImage(QWidget& widget, const QString& name) {
    ask("Export the page", name, "png",
        [monitor = m_monitor, png = pngOf(widget)](const std::string& path) { monitor->exportBytes(png, path); });
}

} // namespace tenure::ui
