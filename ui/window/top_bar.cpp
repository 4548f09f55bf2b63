#include "window/top_bar.h"

#include "theme/text.h"
#include "widgets/painting.h"

namespace tenure::ui {
namespace {

QString rangeText(Time span) {
    if (span == View::kWholeRun) return "Whole run";
    return span > 60 * kSecond && span % (60 * kSecond) == 0
               ? QString("Last %1 min").arg(span / (60 * kSecond))
               : "Last " + (span == 60 * kSecond ? "60 s" : qstr(formatDuration(span)));
}

QString stateText(const Situation& situation) {
    if (!situation.interruption.empty()) return "Reconnecting";
    if (!situation.moment.empty()) return "At " + qstr(situation.moment);
    if (situation.mode != Situation::Mode::Ended)
        return std::array{"", "Live", "Paused", "", "Snapshot", "File"}.at(variantOf(situation.mode));
    return std::array{"Unreadable", "Exited", "Died"}.at(variantOf(situation.liveness));
}

QAction* addChoice(QMenu& menu, const QString& text, bool chosen) {
    auto* action = menu.addAction(asButtonText(menu.fontMetrics().elidedText(text, Qt::ElideMiddle, 400)));
    action->setCheckable(true);
    action->setChecked(chosen);
    return action;
}

} // namespace

TopBar::TopBar(Navigation& navigation, Monitor& monitor, const Actions& actions)
    : m_backToLive(makeButton(actions.backToLive, "Back to live", "link")),
      m_pause(makeButton(actions.pause, "Pause")) {
    setObjectName("topBar");
    setFixedHeight(46);
    connect(m_source->choices(), &QMenu::aboutToShow, this,
            [this, &monitor, &actions] { fillSourceMenu(monitor, actions); });
    connect(m_device->choices(), &QMenu::aboutToShow, this, [this, &navigation] { fillDeviceMenu(navigation); });
    for (const Time seconds : {10, 30, 60, 300, 1800, 0}) {
        m_range->choices()->addAction(rangeText(seconds * kSecond), this,
                                      [&navigation, seconds] { navigation.setRange(seconds * kSecond, std::nullopt); });
    }
    auto* exports = new MenuButton("Export");
    exports->choices()->addActions({actions.saveRecording, actions.exportSnapshot, actions.exportTable,
                                    actions.exportImage, actions.exportPerfetto});
    for (const auto& [action, to] : actions.jumps) m_jumps->choices()->addAction(action);
    m_pause->setFixedWidth(78);
    m_filter->setObjectName("filterText");
    m_filter->setPlaceholderText("Filter");
    m_filter->setToolTip("Ctrl+F");
    m_filter->setAccessibleName("Filter");
    m_filter->setMinimumWidth(70);
    m_filter->setMaximumWidth(144);
    m_state->setMinimumWidth(62);
    connect(m_filter, &QLineEdit::textChanged, &navigation, &Navigation::setFilter);

    auto* snapshot = makeButton(actions.takeSnapshot, "Snapshot");
    m_dispensable = {m_jumps, snapshot, exports};
    auto* controls = new QHBoxLayout(m_controls);
    controls->setContentsMargins({});
    controls->setSpacing(8);
    controls->addWidget(m_source);
    controls->addWidget(m_device);
    controls->addSpacing(20);
    controls->addWidget(m_state, 1);
    for (auto* widget :
         std::initializer_list<QWidget*>{m_backToLive, m_jumps, m_range, m_pause, snapshot, exports, m_filter}) {
        controls->addWidget(widget);
    }
    auto* brand = makeLabel("Tenure", Type::Heading);
    brand->setFixedWidth(kRailWidth - 20);
    auto* row = new QHBoxLayout(this);
    row->setContentsMargins(20, 0, kPadding, 2);
    row->setSpacing(0);
    row->addWidget(brand);
    row->addWidget(m_controls, 1);
    row->addStretch();
    m_controls->hide();
}

void TopBar::fillSourceMenu(Monitor& monitor, const Actions& actions) {
    auto& menu = *m_source->choices();
    menu.clear();
    const auto shownNumber = m_frame->situation.shownSnapshot;
    const auto offer = [&](const QString& text, Id number) {
        connect(addChoice(menu, text, number == shownNumber), &QAction::triggered, this,
                [&monitor, number] { monitor.showSnapshot(number); });
    };
    for (const auto& process : m_frame->processes) {
        connect(addChoice(menu, qstr(process.text), process.isShown), &QAction::triggered, this,
                [&monitor, number = process.number] { monitor.showProcess(number); });
    }
    for (const auto& snapshot : m_frame->snapshots) offer(shown(snapshot.name), snapshot.number);
    menu.addSeparator();
    menu.addAction("Another program or the demo…", actions.pages.front(), &QAction::trigger);
    menu.addActions({actions.open, actions.close});
}

void TopBar::fillDeviceMenu(Navigation& navigation) {
    m_device->choices()->clear();
    for (const auto& device : m_frame->devices) {
        connect(addChoice(*m_device->choices(), qstr(device.text + "  " + device.name), device.id == m_frame->device),
                &QAction::triggered, this, [&navigation, id = device.id] { navigation.setDevice(id); });
    }
}

void TopBar::showFrame(const std::shared_ptr<const Frame>& frame) {
    m_frame = frame;
    const auto& situation = frame->situation;
    m_controls->setVisible(situation.mode != Situation::Mode::Empty);
    const auto others = frame->processes.size() > 1 ? QString(" (+%1)").arg(frame->processes.size() - 1) : QString();
    m_source->setPlainText(qstr(formatProcess(frame->process)) + others);
    const auto device = std::ranges::find(frame->devices, frame->device, &Frame::Device::id);
    m_device->setPlainText(device != frame->devices.end() ? qstr(device->text) : "No device");
    m_device->setToolTip(device != frame->devices.end() ? asToolTip(qstr(device->name)) : QString());
    m_device->setEnabled(!frame->devices.empty());
    m_range->setText(frame->view.end && frame->view.span != View::kWholeRun ? qstr(formatDuration(frame->view.span))
                                                                            : rangeText(frame->view.span));
    const bool runs = situation.mode == Situation::Mode::Live || situation.mode == Situation::Mode::Paused;
    m_backToLive->setText(runs ? "Back to live" : "Back to the end");
    m_backToLive->setVisible(runs ? frame->view.end && situation.mode == Situation::Mode::Live
                                  : !situation.moment.empty());
    m_jumps->setEnabled(situation.hasHistory);
    m_pause->setVisible(runs);
    m_pause->setText(situation.mode == Situation::Mode::Paused ? "Resume" : "Pause");
    if (const auto text = stateText(situation); text != m_state->text()) {
        m_state->setText(text);
        update();
    }
}

void TopBar::resizeEvent(QResizeEvent* /*event*/) {
    for (auto* widget : m_dispensable) widget->setVisible(width() >= 1260);
}

void TopBar::paintEvent(QPaintEvent* event) {
    QFrame::paintEvent(event);
    if (m_controls->isHidden()) return;
    const auto& situation = m_frame->situation;
    auto color =
        std::array{tokens().muted, colorOf(Ink::Hit), tokens().warning, tokens().error, tokens().accent, tokens().muted}
            .at(variantOf(situation.mode));
    if (situation.mode == Situation::Mode::Ended && situation.liveness == Liveness::Exited) color = tokens().muted;
    if (!situation.moment.empty()) color = tokens().accent;
    if (!situation.interruption.empty()) color = tokens().warning;
    QPainter painter(this);
    fillRounded(painter, QRectF(m_state->mapTo(this, QPoint(-14, (m_state->height() / 2) - 4)), QSizeF(8, 8)), color,
                4);
}

} // namespace tenure::ui
