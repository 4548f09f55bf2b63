#pragma once

#include <tenure/monitor/frame.h>

#include <QObject>

namespace tenure::ui {

[[nodiscard]] inline Page pageFor(Kind kind) {
    if (kind == Kind::Kernel) return Page::Kernels;
    if (kind == Kind::Cache) return Page::Caches;
    return kind == Kind::Block || kind == Kind::None ? Page::Memory : Page::Graphs;
}

/// What all pages share: the page, device, time range, filter and selection.
class Navigation : public QObject {
    Q_OBJECT

public:
    using QObject::QObject;

    [[nodiscard]] const View& view() const { return m_view; }
    [[nodiscard]] const QString& filter() const { return m_filter; }

    void setPage(Page page) { set(m_view.page, page); }
    void setDevice(Id device) { set(m_view.device, device); }
    void setFilter(const QString& filter) { set(m_filter, filter); }
    void setFlameFocus(const std::vector<std::string>& path) { set(m_view.flameFocus, path); }
    void setRange(Time span, std::optional<Time> end) {
        m_view.span = span;
        m_view.end = end;
        emit changed();
    }
    /// A cache or a graph also becomes the one that its page draws.
    void select(Selection selection) {
        if (selection.kind == Kind::Cache) m_view.cache = selection.id;
        if (selection.kind == Kind::Graph) m_view.graph = selection.id;
        set(m_view.selection, selection);
    }
    /// For when ids and times have come to mean another process's.
    void forgetSource(bool isFile) {
        if (!std::exchange(m_showsFile, isFile)) m_liveSpan = m_view.end ? View().span : m_view.span;
        set(m_view, View{.page = m_view.page, .span = isFile ? View::kWholeRun : m_liveSpan});
    }
    /// The span that was last chosen for a live program.
    [[nodiscard]] Time liveSpan() const { return m_showsFile ? m_liveSpan : m_view.span; }

signals:
    void changed();
    void jumpWanted(tenure::Jump jump);
    void findingWanted(const tenure::Finding& finding);

private:
    template <typename T> void set(T& field, const T& value) {
        if (field == value) return;
        field = value;
        emit changed();
    }

    View m_view;
    QString m_filter;
    bool m_showsFile = false;
    Time m_liveSpan = 0;
};

} // namespace tenure::ui
