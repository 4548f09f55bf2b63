#pragma once

#include "pages/page_widget.h"

namespace tenure::ui {

class StartPage : public PageWidget {
    Q_OBJECT

public:
    struct DemoChoice {
        QString name;
        QString description;
    };

    StartPage(Navigation& navigation, const std::vector<DemoChoice>& scenarios, QAction* open);

signals:
    void demoWanted(const QString& scenario);
    void sourceWanted(const std::string& source);
    void hostWanted(const std::string& host);

private:
    void present(const Frame& frame) override;
    Panel* makeDemoPanel(const std::vector<DemoChoice>& scenarios);
    void attach();

    TablePanel m_list;
    QPushButton* m_attach = makeButton("Attach", "small");
    std::vector<Program> m_programs;
    Id m_chosen = 0;
};

} // namespace tenure::ui
