#include "support/watching.h"

#include <tenure/feed/writer.h>
#include <tenure/sources/programs.h>

#include <csignal>
#include <ranges>

namespace tenure::test {
namespace {

constexpr int kPatienceMilliseconds = 240'000;

} // namespace

Watcher::Watcher(std::int64_t pid)
    : m_feed(need(feed::Reader::open(need(findFeeds(pid == 0 && feed::active() ? getpid() : pid)).front()))) {
    catchUp();
}

const Trace& Watcher::catchUp() {
    Batch batch;
    // Twice, since an event stamped a hair after a poll began waits for the next.
    for (int poll = 0; poll < 2 && m_feed; ++poll) {
        need(m_feed->poll(batch));
        m_trace.apply(batch);
        if (batch.liveness != Liveness::Running) m_feed.reset();
    }
    return m_trace;
}

Result<Trace> openTrace(const std::string& path) {
    return openSource(path).transform([](const Source& source) { return *source.traces.at(source.busiest()); });
}

std::string outputOf(const QStringList& arguments) {
    Child command("tenure", arguments);
    if (command.finish() != 0) throw std::runtime_error(command.errors());
    return command.output();
}

QJsonDocument jsonOf(const QStringList& arguments) {
    return QJsonDocument::fromJson(QByteArray::fromStdString(outputOf(arguments)));
}

std::uint64_t Watcher::misuseCount() {
    std::uint64_t count = 0;
    for (const auto& incident : catchUp().journal.incidents)
        count += incident.mark.kind == Kind::Misuse ? incident.times : 0;
    return count;
}

const Row& rowNamed(const Trace& trace, Kind kind, std::string_view name) {
    const auto rows = oldestFirst(trace.state.rows(kind));
    for (const auto* row : std::views::reverse(rows)) {
        if (trace.texts[row->label] == name) return *row;
    }
    throw std::runtime_error("the trace has no row named " + std::string(name));
}

QString programPath(const QString& name) {
    return name.startsWith('/') ? name : QCoreApplication::applicationDirPath() + "/" + name;
}

Child::Child(const QString& program, const QStringList& arguments, const QStringList& variables) {
    auto environment = QProcessEnvironment::systemEnvironment();
    for (const auto* name : {"DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"}) environment.remove(name);
    for (const auto& variable : variables) environment.insert(variable.section('=', 0, 0), variable.section('=', 1));
    setProcessEnvironment(environment);

    start(programPath(program), arguments);
    if (!waitForStarted()) throw std::runtime_error("cannot start " + program.toStdString());
    m_id = processId();
}

Child::~Child() {
    kill();
    waitForFinished();
}

std::string Child::nextLine() {
    while (!canReadLine()) {
        if (!waitForReadyRead(kPatienceMilliseconds))
            throw std::runtime_error("the program wrote no line: " + errors());
    }
    return readLine().trimmed().toStdString();
}

int Child::finish() {
    if (state() != NotRunning && !waitForFinished(kPatienceMilliseconds))
        throw std::runtime_error("the program did not end");
    return exitStatus() == NormalExit ? exitCode() : -1;
}

void Child::signal(int number) const {
    ::kill(static_cast<pid_t>(m_id), number);
}

} // namespace tenure::test
