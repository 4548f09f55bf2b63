#pragma once

#include "pages/page_widget.h"

namespace tenure::ui {

/// The findings, the evidence of the chosen one, and what makes the peak.
class FindingsPage : public PageWidget {
public:
    explicit FindingsPage(Navigation& navigation);

private:
    void present(const Frame& frame) override;
    void presentChosen();

    TablePanel m_list;
    TablePanel m_peak;
    Panel* m_evidencePanel = new Panel("Evidence");
    QLabel* m_summary = makeLabel({}, Type::Title);
    QLabel* m_advice = makeLabel({});
    std::array<QLabel*, 3> m_evidence{makeLabel({}, Type::Body, true), makeLabel({}),
                                      makeLabel({})}; ///< Topics, names and values.
    QLabel* m_doubts = makeLabel({}, Type::Body, true);
    QPushButton* m_show = makeButton("Show", "small");
    std::shared_ptr<const Diagnosis> m_diagnosis;
    std::size_t m_chosen = 0;
};

} // namespace tenure::ui
