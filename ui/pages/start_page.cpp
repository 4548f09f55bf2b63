#include "pages/start_page.h"

#include "theme/text.h"

#include <QLineEdit>

namespace tenure::ui {
namespace {

const std::array<Column, 4> kProgramColumns{{
    {"name", "Program", "", Unit::Text},
    {"state", "State", "A program that died can still be opened, as it was at its end.", Unit::Text, Look::Muted},
    {"pid", "Process", "", Unit::Number},
    {"started_ago_ns", "Started", "", Unit::Ago, Look::Muted},
}};

Id idOf(const Program& program) {
    return hash_value(program.feed) | 1;
}

} // namespace

StartPage::StartPage(Navigation& navigation, const std::vector<DemoChoice>& scenarios, QAction* open)
    : PageWidget(navigation, Page::Start),
      m_list(makeTable("Attach to a program", new TableView(kProgramColumns, "programs"),
                       "Programs appear here once they run under “tenure run”, or use Tenure's library.")) {
    auto* host = new QLineEdit;
    host->setObjectName("host");
    host->setPlaceholderText("This machine, or a host to ssh to");
    host->setToolTip("Enter lists its programs, through your own ssh settings");
    host->setFixedWidth(240);
    m_list.panel->addControl(host);
    connect(host, &QLineEdit::returnPressed, this,
            [this, host] { emit hostWanted(host->text().trimmed().toStdString()); });
    m_attach->setObjectName("attach");
    m_list.panel->addControl(m_attach);
    m_list.panel->setMaximumHeight(280);
    connect(m_attach, &QPushButton::clicked, this, &StartPage::attach);
    connect(m_list.view, &TableView::opened, this, &StartPage::attach);
    connect(m_list.view, &TableView::chosen, this, [this](Selection selection) {
        m_chosen = selection.id;
        m_list.view->setMarked(selection);
    });

    auto* file = new Panel("Open a file");
    file->addControl(makeButton(open, "Open…", "small"));
    file->setContent(
        makeLabel("A recording, a PyTorch memory snapshot or a Tenure snapshot. You can also drop one on this window.",
                  Type::Body, true));

    auto* content = new QWidget;
    content->setMaximumWidth(820);
    auto* stack = new QVBoxLayout(content);
    stack->setContentsMargins({});
    stack->setSpacing(kGap);
    stack->addStretch(1);
    stack->addWidget(makeLabel("What is held, by whom, and since when", Type::Figure));
    stack->addWidget(makeDemoPanel(scenarios));
    stack->addWidget(m_list.panel, 6);
    stack->addWidget(file);
    stack->addStretch(2);
    auto* centred = new QHBoxLayout;
    centred->addStretch(1);
    centred->addWidget(content, 100);
    centred->addStretch(1);
    column()->addLayout(centred);
}

Panel* StartPage::makeDemoPanel(const std::vector<DemoChoice>& scenarios) {
    auto* panel = new Panel("Run the demo");
    panel->setNote("a small model server that really computes");
    auto* content = new QWidget;
    auto* grid = new QGridLayout(content);
    grid->setContentsMargins(0, 4, 0, 6);
    grid->setHorizontalSpacing(kPadding);
    grid->setColumnStretch(1, 1);
    int row = 0;
    for (const auto& [name, description] : scenarios) {
        auto* button = makeButton(name, row == 0 ? "primary" : nullptr);
        button->setObjectName(name);
        connect(button, &QPushButton::clicked, this, [this, scenario = name] { emit demoWanted(scenario); });
        grid->addWidget(button, row, 0);
        grid->addWidget(makeLabel(description, Type::Body, true), row++, 1);
    }
    panel->setContent(content);
    return panel;
}

void StartPage::attach() {
    const auto program = std::ranges::find(m_programs, m_chosen, idOf);
    if (program != m_programs.end()) emit sourceWanted(program->feed.string());
}

void StartPage::present(const Frame& frame) {
    m_programs = frame.programs;
    m_list.panel->setTitle(frame.programsHost.empty() ? "Attach to a program"
                                                      : "Attach to a program on " + shown(frame.programsHost));
    TablePage page{.totalRows = m_programs.size()};
    for (const auto& program : m_programs) {
        page.rows.push_back(
            {.id = idOf(program),
             .selection = {Kind::None, idOf(program)},
             .cells = {program.process.name +
                           (program.process.rank ? " (rank " + std::to_string(*program.process.rank) + ")" : ""),
                       program.state(), static_cast<std::uint64_t>(program.process.pid), valueOf(program.age())}});
    }
    if (std::ranges::count(m_programs, m_chosen, idOf) == 0)
        m_chosen = m_programs.empty() ? 0 : idOf(m_programs.front());
    m_list.view->setPage(std::move(page));
    m_list.view->setMarked({Kind::None, m_chosen});
    m_attach->setEnabled(m_chosen != 0);
}

} // namespace tenure::ui
