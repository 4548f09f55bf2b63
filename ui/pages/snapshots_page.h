#pragma once

#include "pages/page_widget.h"

namespace tenure::ui {

class SnapshotsPage : public PageWidget {
    Q_OBJECT

public:
    SnapshotsPage(Navigation& navigation, Monitor& monitor, QAction* take, QAction* open);

signals:
    void exportWanted(tenure::Id snapshot, const QString& name);

private:
    void present(const Frame& frame) override;
    void choose(Id number);
    void rename();

    TablePanel m_list;
    std::vector<QPushButton*> m_needChoice;
    Id m_chosen = 0;
    Id m_newest = 0;
};

} // namespace tenure::ui
