#pragma once

#include "pages/page_widget.h"

namespace tenure::ui {

/// What is shown, against a baseline.
class ComparePage : public PageWidget {
public:
    ComparePage(Navigation& navigation, QAction* setBaseline, QAction* open);

private:
    void present(const Frame& frame) override;

    Caption* m_headline = new Caption(Qt::AlignLeft, Type::Title);
    ChartView* m_steps = new ChartView;
    TablePanel m_memory;
    TablePanel m_others;
};

} // namespace tenure::ui
