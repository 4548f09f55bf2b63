#pragma once

#include "pages/start_page.h"
#include "widgets/inspector.h"
#include "window/file_commands.h"
#include "window/top_bar.h"

#include <QElapsedTimer>
#include <QMainWindow>
#include <QStackedWidget>

namespace tenure::ui {

struct DemoProgram {
    std::string path;
    std::vector<StartPage::DemoChoice> scenarios;
};

/// Puts the parts together, and carries views and frames between the pages and the adapter.
class MainWindow : public QMainWindow {
    Q_OBJECT

public:
    /// Apply a theme first.
    explicit MainWindow(DemoProgram demo);
    MainWindow(const MainWindow&) = delete;
    MainWindow& operator=(const MainWindow&) = delete;
    ~MainWindow() override;

    [[nodiscard]] MonitorAdapter& adapter() { return m_adapter; }
    [[nodiscard]] Navigation& navigation() { return m_navigation; }

    void runDemo(const std::vector<std::string>& arguments);
    void travel(Jump jump);
    /// Whether a jump has yet to arrive.
    [[nodiscard]] bool isTravelling() const { return m_jumps > 0; }
    /// The page to go to when the next source has opened.
    void setFirstPage(Page page) { m_firstPage = page; }
    /// Whether the frame on screen answers all that the window has asked.
    [[nodiscard]] bool isSettled();
    /// Shows a frame as if the adapter had brought it.
    void showFrame(const FramePointer& frame);
    [[nodiscard]] View view();

protected:
    void closeEvent(QCloseEvent* event) override;
    void dragEnterEvent(QDragEnterEvent* event) override;
    void dropEvent(QDropEvent* event) override;

private:
    void addPages();
    void layOutParts();
    void connectActions();
    void followNavigation();
    void showWork(const Frame& frame);
    void showFinding(const Finding& finding);
    void hear(const Notice& notice);
    void copy();
    [[nodiscard]] PageWidget& page() const;

    DemoProgram m_demo;
    MonitorAdapter m_adapter;
    Navigation m_navigation;
    Actions m_actions;
    FileCommands m_files;
    QTimer m_viewTimer; ///< Gathers the changes of one turn of the event loop into one view.
    QTimer m_messageTimer;

    TopBar* m_topBar;
    QWidget* m_rail = new QWidget;
    QPushButton* m_findingsButton = nullptr;
    Banner* m_problem = new Banner;
    Banner* m_work = new Banner;
    Banner* m_warnings = new Banner;
    Banner* m_situation = new Banner;
    QStackedWidget* m_pages = new QStackedWidget;
    Inspector* m_inspector = new Inspector;
    Caption* m_status = new Caption(Qt::AlignLeft);
    Caption* m_message = new Caption(Qt::AlignRight);

    Page m_firstPage = Page::Overview;
    Selection m_selection;
    int m_jumps = 0;
    QElapsedTimer m_workTime;
    std::vector<std::string> m_shownWarnings;
    std::uint64_t m_sourceNumber = 0;
};

} // namespace tenure::ui
