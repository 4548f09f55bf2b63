#pragma once

#include "adapters/navigation.h"
#include "widgets/controls.h"
#include "window/actions.h"

#include <tenure/monitor/monitor.h>

#include <QLineEdit>

namespace tenure::ui {

/// What is shown, of which device and over what time; and the most used commands.
class TopBar : public QFrame {
public:
    TopBar(Navigation& navigation, Monitor& monitor, const Actions& actions);

    void showFrame(const std::shared_ptr<const Frame>& frame);
    [[nodiscard]] QLineEdit* filter() const { return m_filter; }

protected:
    void paintEvent(QPaintEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;

private:
    void fillSourceMenu(Monitor& monitor, const Actions& actions);
    void fillDeviceMenu(Navigation& navigation);

    std::shared_ptr<const Frame> m_frame = std::make_shared<Frame>();
    MenuButton* m_source = new MenuButton("Source");
    MenuButton* m_device = new MenuButton("Device");
    Caption* m_state = new Caption(Qt::AlignLeft, Type::Body);
    MenuButton* m_jumps = new MenuButton("Go to");
    MenuButton* m_range = new MenuButton("Time range");
    QPushButton* m_backToLive;
    QPushButton* m_pause;
    std::vector<QWidget*> m_dispensable; ///< Their commands are in the menus too.
    QLineEdit* m_filter = new QLineEdit;
    QWidget* m_controls = new QWidget;
};

inline constexpr int kRailWidth = 168;

} // namespace tenure::ui
