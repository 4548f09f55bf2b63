#pragma once

#include "pages/page_widget.h"

namespace tenure::ui {

/// The ranks and workers of a job.
class ProcessesPage : public PageWidget {
public:
    ProcessesPage(Navigation& navigation, Monitor& monitor);

private:
    void present(const Frame& frame) override;

    ChartView* m_overlay = new ChartView;
    TablePanel m_list;
    QPushButton* m_compare = makeButton("Compare", "small");
    std::optional<std::size_t> m_chosen;
    std::pair<std::size_t, std::size_t> m_pair; ///< What the button compares.
};

} // namespace tenure::ui
