#include "window/main_window.h"

#include "pages/compare_page.h"
#include "pages/data_pages.h"
#include "pages/findings_page.h"
#include "pages/processes_page.h"
#include "pages/snapshots_page.h"
#include "theme/text.h"
#include "window/situation_text.h"

#include <QApplication>
#include <QClipboard>
#include <QDropEvent>
#include <QFile>
#include <QMessageBox>
#include <QMimeData>
#include <QSettings>
#include <QStatusBar>

namespace tenure::ui {

MainWindow::MainWindow(DemoProgram demo)
    : m_demo(std::move(demo)), m_actions(*menuBar()), m_files(*this, m_adapter.monitor()),
      m_topBar(new TopBar(m_navigation, m_adapter.monitor(), m_actions)) {
    const QSettings settings;
    m_actions.dark->setChecked(isDarkTheme());
    setWindowIcon(QIcon(":/tenure.png"));
    setAcceptDrops(true);
    addPages();
    layOutParts();
    connectActions();

    m_viewTimer.setSingleShot(true);
    m_messageTimer.setSingleShot(true);
    connect(&m_viewTimer, &QTimer::timeout, this, [this] { m_adapter.setView(view()); });
    connect(&m_messageTimer, &QTimer::timeout, this, [this] { m_message->setText({}); });
    connect(&m_navigation, &Navigation::changed, this, &MainWindow::followNavigation);
    connect(&m_navigation, &Navigation::findingWanted, this, &MainWindow::showFinding);
    connect(&m_navigation, &Navigation::jumpWanted, this, &MainWindow::travel);
    connect(&m_adapter, &MonitorAdapter::frameChanged, this, &MainWindow::showFrame);
    connect(&m_adapter, &MonitorAdapter::noticed, this, &MainWindow::hear);

    resize(1440, 900);
    restoreGeometry(settings.value("geometry").toByteArray());
    const auto* lastPage = std::ranges::find(kPageNames, settings.value("page").toString().toStdString());
    if (lastPage != kPageNames.begin() && lastPage != kPageNames.end())
        m_firstPage = static_cast<Page>(lastPage - kPageNames.begin());
    m_navigation.setRange(std::max<Time>(settings.value("span", qint64{View().span}).toLongLong(), 0), std::nullopt);
    showFrame(m_adapter.frame());
    page().setFocus();
}

/// The widgets refer to members, so they must go before those do.
MainWindow::~MainWindow() {
    delete centralWidget();
}

void MainWindow::addPages() {
    auto* start = new StartPage(m_navigation, m_demo.scenarios, m_actions.open);
    auto* snapshots = new SnapshotsPage(m_navigation, m_adapter.monitor(), m_actions.takeSnapshot, m_actions.open);
    connect(start, &StartPage::demoWanted, this,
            [this](const QString& scenario) { runDemo({"--scenario", scenario.toStdString()}); });
    connect(start, &StartPage::hostWanted, this,
            [this](const std::string& host) { m_adapter.monitor().listProgramsOn(host); });
    connect(start, &StartPage::sourceWanted, this,
            [this](const std::string& source) { m_adapter.monitor().open(source); });
    connect(snapshots, &SnapshotsPage::exportWanted, this,
            [this](Id number, const QString& name) { m_files.exportSnapshot(number, name); });
    const std::array<PageWidget*, kPageNames.size()> pages{
        start,
        new OverviewPage(m_navigation),
        new MemoryPage(m_navigation),
        new LifetimesPage(m_navigation),
        new StacksPage(m_navigation),
        new KernelsPage(m_navigation),
        new CachesPage(m_navigation),
        new GraphsPage(m_navigation),
        snapshots,
        new FindingsPage(m_navigation),
        new ComparePage(m_navigation, m_actions.setBaseline, m_actions.open),
        new ProcessesPage(m_navigation, m_adapter.monitor())};
    for (auto* each : pages) {
        m_pages->addWidget(each);
        connect(each, &PageWidget::viewChanged, &m_viewTimer, qOverload<>(&QTimer::start));
    }
}

void MainWindow::layOutParts() {
    m_rail->setFixedWidth(kRailWidth - kGap);
    auto* rail = new QVBoxLayout(m_rail);
    rail->setContentsMargins(8, 0, 4, 0);
    rail->setSpacing(4);
    for (auto* action : std::span(m_actions.pages).subspan(1))
        rail->addWidget(makeButton(action, action->text(), "rail"));
    m_findingsButton = m_rail->findChild<QPushButton*>("showFindingsButton");
    rail->addStretch();
    rail->addWidget(makeButton(m_actions.pages.front(), "Start page", "rail"));

    m_problem->setAccessibleName("problem");
    m_situation->setAccessibleName("situation");
    m_pages->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Ignored);
    m_inspector->hide();
    auto* middle = new QVBoxLayout;
    middle->setSpacing(kGap);
    middle->addWidget(m_problem);
    middle->addWidget(m_work);
    middle->addWidget(m_warnings);
    middle->addWidget(m_situation);
    middle->addWidget(m_pages, 1);
    auto* body = new QHBoxLayout;
    body->setContentsMargins(0, kPadding, kPadding, kGap);
    body->setSpacing(kGap);
    body->addWidget(m_rail);
    body->addLayout(middle, 1);
    body->addWidget(m_inspector);
    setCentralWidget(new QWidget);
    auto* whole = new QVBoxLayout(centralWidget());
    whole->setContentsMargins({});
    whole->setSpacing(0);
    whole->addWidget(m_topBar);
    whole->addLayout(body, 1);
    setMinimumSize(1000, 640);

    statusBar()->setSizeGripEnabled(false);
    statusBar()->setContentsMargins(kPadding - 2, 2, kPadding, 2);
    statusBar()->addPermanentWidget(m_status, 1);
    statusBar()->addPermanentWidget(m_message, 1);
}

void MainWindow::connectActions() {
    const auto on = [this](QAction* action, auto slot) { connect(action, &QAction::triggered, this, slot); };
    const auto zoom = [this](double factor) {
        if (auto* chart = page().chart()) chart->zoom(factor);
    };
    auto& monitor = m_adapter.monitor();
    on(m_actions.open, [this] { m_files.open(); });
    on(m_actions.close, [&monitor] { monitor.closeProgram(); });
    on(m_actions.exportSnapshot,
       [this] { m_files.exportSnapshot(0, shown(m_adapter.frame()->process.name) + "-snapshot"); });
    on(m_actions.saveRecording,
       [this] { m_files.exportHistory(Monitor::HistoryFormat::Recording, shown(m_adapter.frame()->process.name)); });
    on(m_actions.exportPerfetto,
       [this] { m_files.exportHistory(Monitor::HistoryFormat::Perfetto, shown(m_adapter.frame()->process.name)); });
    on(m_actions.exportTable, [this] { m_files.exportTable(*page().currentTable()); });
    for (const auto& [action, to] : m_actions.jumps) on(action, [this, where = to] { travel({where}); });
    on(m_actions.exportImage,
       [this] { m_files.exportImage(*centralWidget(), "tenure-" + page().objectName().toLower()); });
    on(m_actions.quit, &MainWindow::close);
    on(m_actions.copy, &MainWindow::copy);
    on(m_actions.filter, [this] {
        m_topBar->filter()->setFocus();
        m_topBar->filter()->selectAll();
    });
    on(m_actions.clear, [this] {
        if (m_navigation.filter().isEmpty()) m_navigation.select({});
        if (m_topBar->filter()->hasFocus()) page().setFocus();
        m_topBar->filter()->clear();
        m_problem->hide();
    });
    for (std::size_t index = 0; index < kPageNames.size(); ++index) {
        on(m_actions.pages[index], [this, index] { m_navigation.setPage(static_cast<Page>(index)); });
    }
    on(m_actions.inspector, &MainWindow::followNavigation);
    on(m_actions.dark, [](bool dark) {
        applyTheme(dark);
        rememberTheme();
    });
    on(m_actions.pause, [&monitor](bool paused) { monitor.setPaused(paused); });
    on(m_actions.takeSnapshot, [&monitor] { monitor.takeSnapshot(); });
    on(m_actions.setBaseline, [&monitor] { monitor.setBaseline(); });
    on(m_actions.zoomIn, [zoom] { zoom(0.5); });
    on(m_actions.zoomOut, [zoom] { zoom(2); });
    on(m_actions.wholeRun, [this] { m_navigation.setRange(View::kWholeRun, std::nullopt); });
    on(m_actions.backToLive, [this, &monitor] {
        monitor.showSnapshot(0);
        monitor.setPaused(false);
        m_navigation.setRange(m_navigation.view().span, std::nullopt);
    });
    on(m_actions.shortcuts, [this] { QMessageBox::about(this, "Keyboard and mouse", m_actions.shortcutList()); });
    on(m_actions.about, [this] {
        QMessageBox::about(this, "About Tenure",
                           "Tenure " + QApplication::applicationVersion() +
                               "\nA resource monitor for GPU and ML programs.");
    });
    connect(m_problem, &Banner::acted, m_problem, &Banner::hide);
    connect(m_warnings, &Banner::acted, m_warnings, &Banner::hide);
    connect(m_work, &Banner::acted, this, [&monitor] { monitor.cancel(); });
    connect(m_situation, &Banner::acted, this, [&monitor] { monitor.showSnapshot(0); });
    connect(m_inspector, &Inspector::selected, &m_navigation, &Navigation::select);
    connect(m_inspector, &Inspector::dismissed, this, [this] {
        m_actions.inspector->setChecked(false);
        m_navigation.select({});
        followNavigation();
    });
}

PageWidget& MainWindow::page() const {
    return *static_cast<PageWidget*>(m_pages->currentWidget());
}

View MainWindow::view() {
    auto wanted = m_navigation.view();
    page().fillView(wanted);
    return wanted;
}

bool MainWindow::isSettled() {
    return m_adapter.frame()->view == view() && !m_adapter.frame()->situation.work &&
           !m_adapter.frame()->situation.isDiagnosing && !isTravelling();
}

void MainWindow::travel(Jump jump) {
    ++m_jumps;
    m_adapter.monitor().travel(jump);
}

/// What is still held in a live program is shown as it is now.
void MainWindow::showFinding(const Finding& finding) {
    const auto& situation = m_adapter.frame()->situation;
    const bool isOfThePast = finding.kind != FindingKind::LeakedReference || situation.mode != Situation::Mode::Live;
    if (finding.moment && situation.hasHistory && isOfThePast)
        travel({.to = Jump::To::Number, .event = *finding.moment});
    if (finding.device != 0) m_navigation.setDevice(finding.device);
    m_topBar->filter()->setText(qstr(finding.filter));
    m_navigation.select(finding.object);
    auto target = pageFor(finding.object.kind);
    if (finding.kind == FindingKind::Growth && finding.object.kind == Kind::None) target = Page::Overview;
    m_navigation.setPage(finding.kind == FindingKind::Misuse ? Page::Lifetimes : target);
}

/// Work that is over in a moment does not move the page.
void MainWindow::showWork(const Frame& frame) {
    const auto& work = frame.situation.work;
    if (!work || !m_workTime.isValid()) m_workTime.start();
    if (!work) m_workTime.invalidate();
    if (!work || m_workTime.elapsed() < 200) return m_work->hide();
    m_work->say(Banner::Tone::Information, qstr(work->verb),
                shown(work->name) + (work->percent > 0 ? QString(" · %1%").arg(work->percent) : "…"), "Cancel");
}

void MainWindow::followNavigation() {
    const auto& wanted = m_navigation.view();
    if (m_pages->currentIndex() != variantOf(wanted.page)) {
        const bool typing = m_topBar->filter()->hasFocus();
        m_pages->setCurrentIndex(variantOf(wanted.page));
        if (!typing && page().focusWidget() == nullptr) page().setFocus();
    }
    m_actions.pages.at(variantOf(wanted.page))->setChecked(true);
    m_actions.exportTable->setEnabled(page().currentTable() != nullptr);
    if (std::exchange(m_selection, wanted.selection) != wanted.selection)
        m_actions.inspector->setChecked(m_selection.kind != Kind::None);
    m_inspector->setVisible(m_actions.inspector->isChecked() && wanted.page != Page::Start);
    m_viewTimer.start();
}

void MainWindow::showFrame(const FramePointer& frame) {
    const auto& situation = frame->situation;
    if (std::exchange(m_sourceNumber, situation.sourceNumber) != situation.sourceNumber)
        m_navigation.forgetSource(situation.mode == Situation::Mode::File);
    const bool empty = situation.mode == Situation::Mode::Empty;
    if (empty && (frame->snapshots.empty() || m_navigation.view().page != Page::Snapshots))
        m_navigation.setPage(Page::Start);
    setWindowTitle(empty ? "Tenure" : shown(frame->process.name).replace("[*]", "[*][*]") + " – Tenure");
    m_actions.follow(*frame);
    m_topBar->showFrame(frame);
    m_rail->setVisible(!empty || !frame->snapshots.empty());
    explainSituation(*frame, *m_situation);
    showWork(*frame);
    if (std::exchange(m_shownWarnings, frame->warnings) != frame->warnings) explainWarnings(*frame, *m_warnings);
    m_status->setText(statusLine(*frame));
    m_rail->findChild<QPushButton*>("showProcessesButton")->setVisible(frame->processes.size() > 1);
    const auto findings = frame->diagnosis ? frame->diagnosis->findings.size() : 0;
    m_findingsButton->setText(findings > 0 ? QString("Findings  (%1)").arg(findings) : "Findings");
    m_inspector->setDetails(frame->details);
    if (frame->view.page == m_navigation.view().page) page().showFrame(frame);
}

void MainWindow::hear(const Notice& notice) {
    switch (notice.kind) {
    case Notice::Kind::Opened:
        m_problem->hide();
        if (m_navigation.view().page == Page::Start) m_navigation.setPage(std::exchange(m_firstPage, Page::Overview));
        break;
    case Notice::Kind::Done:
        m_problem->hide();
        m_message->setText(shown(notice.text));
        m_messageTimer.start(8000);
        break;
    case Notice::Kind::Arrived:
        --m_jumps;
        if (auto* chart = page().chart()) chart->reveal(notice.time);
        break;
    case Notice::Kind::Stayed:
        --m_jumps;
        hear({Notice::Kind::Done, "Cannot go there: " + notice.text});
        break;
    case Notice::Kind::OpenFailed:
    case Notice::Kind::Failed:
        m_problem->say(Banner::Tone::Error, notice.kind == Notice::Kind::Failed ? "Failed" : "Not opened",
                       shown(notice.text), "Dismiss");
        break;
    }
}

void MainWindow::copy() {
    const auto* table = page().currentTable();
    const bool inspecting =
        m_inspector->isVisible() && m_inspector->details() && (table == nullptr || !table->hasFocus());
    if (!inspecting && table == nullptr) return;
    QApplication::clipboard()->setText(inspecting ? m_inspector->copyText() : table->copyText());
    hear({Notice::Kind::Done, "Copied"});
}

void MainWindow::runDemo(const std::vector<std::string>& arguments) {
    auto command = arguments;
    command.insert(command.begin(), m_demo.path);
    m_adapter.monitor().launch(command);
}

void MainWindow::closeEvent(QCloseEvent* event) {
    QSettings settings;
    settings.setValue("geometry", saveGeometry());
    settings.setValue("page", page().objectName());
    // A span reached by zooming belongs to that one look.
    if (const auto span = m_navigation.liveSpan(); span % (10 * kSecond) == 0) settings.setValue("span", qint64{span});
    QMainWindow::closeEvent(event);
}

void MainWindow::dragEnterEvent(QDragEnterEvent* event) {
    if (event->mimeData()->urls().value(0).isLocalFile()) event->acceptProposedAction();
}

void MainWindow::dropEvent(QDropEvent* event) {
    for (const auto& url : event->mimeData()->urls()) {
        if (url.isLocalFile()) m_adapter.monitor().open(QFile::encodeName(url.toLocalFile()).toStdString());
    }
}

} // namespace tenure::ui
