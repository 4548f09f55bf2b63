#pragma once

#include <tenure/monitor/frame.h>

#include <QObject>

namespace tenure::ui {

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
    void forgetSource() { set(m_view, View{.page = m_view.page, .span = m_view.end ? View().span : m_view.span}); }

signals:
    void changed();

private:
    template <typename T> void set(T& field, const T& value) {
        if (field == value) return;
        field = value;
        emit changed();
    }

    View m_view;
    QString m_filter;
};

} // namespace tenure::ui
