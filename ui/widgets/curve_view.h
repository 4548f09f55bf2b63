#pragma once

#include <tenure/trace/diagnosis.h>

#include <QWidget>

namespace tenure::ui {

/// A cache's hit rate against its capacity.
class CurveView : public QWidget {
public:
    CurveView();

    /// A capacity of zero is none.
    void setCurve(std::vector<CacheStudy::WhatIf> points, std::uint64_t capacity, const QString& advice);

protected:
    void paintEvent(QPaintEvent* event) override;

private:
    std::vector<CacheStudy::WhatIf> m_points;
    std::uint64_t m_capacity = 0;
    QString m_advice;
};

} // namespace tenure::ui
