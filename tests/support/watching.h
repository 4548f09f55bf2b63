#pragma once

#include "support/testing.h"

#include <tenure/analysis/scene.h>
#include <tenure/feed/reader.h>
#include <tenure/sources/source.h>

#include <QJsonArray>
#include <QJsonDocument>
#include <QJsonObject>
#include <QProcess>

namespace tenure::test {

/// A monitor on the calling thread, attached to a process; by default this one.
class Watcher {
public:
    explicit Watcher(std::int64_t pid = 0);

    /// Reads all that has been written so far.
    const Trace& catchUp();
    [[nodiscard]] const Trace& trace() const { return m_trace; }
    /// The misuse events so far, after catching up.
    [[nodiscard]] std::uint64_t misuseCount();

private:
    std::optional<feed::Reader> m_feed;
    Trace m_trace;
};

/// The busiest process of a file, or a program as it is now.
[[nodiscard]] Result<Trace> openTrace(const std::string& path);
/// What `tenure` prints, or an exception if it fails.
std::string outputOf(const QStringList& arguments);
[[nodiscard]] QJsonDocument jsonOf(const QStringList& arguments);

/// The newest row of a kind with that label, or an exception.
[[nodiscard]] const Row& rowNamed(const Trace& trace, Kind kind, std::string_view name);

/// One of the programs built beside the tests, or one with a whole path. It is killed when this goes.
class Child : public QProcess {
public:
    Child(const QString& program, const QStringList& arguments, const QStringList& variables = {});
    Child(const Child&) = delete;
    Child& operator=(const Child&) = delete;
    ~Child() override;

    /// Waits for a line of standard output.
    std::string nextLine();
    /// Waits for its end. A signal gives -1.
    int finish();
    [[nodiscard]] std::string output() { return readAllStandardOutput().toStdString(); }
    [[nodiscard]] std::string errors() { return readAllStandardError().toStdString(); }
    void signal(int number) const;
    [[nodiscard]] std::int64_t id() const { return m_id; }

private:
    std::int64_t m_id = 0;
};

[[nodiscard]] QString programPath(const QString& name);

} // namespace tenure::test
