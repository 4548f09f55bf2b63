#include <tenure/monitor/monitor.h>

#include <tenure/exports/csv.h>
#include <tenure/exports/json.h>
#include <tenure/monitor/session.h>
#include <tenure/monitor/task_thread.h>

namespace tenure {

/// One thread owns the session: it folds events and answers views. Another writes files from frozen traces.
class Monitor::Workers {
public:
    using Clock = TaskThread::Clock;

    ~Workers() {
        // The follower's thread posts to the session's, so it must go first.
        m_sessionThread.post([this] { m_session.closeProgram(); });
    }

    /// Runs on the session's thread, after the events so far, and is followed by a frame.
    void command(std::function<void(Session&)> task) {
        m_sessionThread.post([this, task = std::move(task)] {
            m_session.fold();
            m_stale = true;
            task(m_session);
        });
    }

    void setView(View view) {
        command([this, view = std::move(view)](Session&) { m_view = view; });
    }

    void open(std::string name, std::function<Status(Session&, const std::stop_token&)> task) {
        command([this, name = std::move(name), task = std::move(task)](Session& session) {
            publish(name);
            const auto opened = task(session, m_sessionThread.stopToken());
            publish({});
            notify(opened ? Notice{Notice::Kind::Opened, name}
                          : Notice{Notice::Kind::OpenFailed, opened.error().message});
        });
    }

    void write(std::filesystem::path path, std::function<void(const Sink&)> produce) {
        m_fileThread.post([this, path = std::move(path), produce = std::move(produce)] {
            const auto written = writeFile(path, produce);
            notify(written ? Notice{Notice::Kind::Done, "Saved " + path.string()}
                           : Notice{Notice::Kind::Failed, written.error().message});
        });
    }

    void notify(Notice notice) {
        const std::scoped_lock lock(m_mutex);
        m_notices.push_back(std::move(notice));
    }

    [[nodiscard]] std::shared_ptr<const Frame> frame() const {
        const std::scoped_lock lock(m_mutex);
        return m_frame;
    }

    [[nodiscard]] std::vector<Notice> takeNotices() {
        const std::scoped_lock lock(m_mutex);
        return std::exchange(m_notices, {});
    }

    [[nodiscard]] Id device() const { return m_view.device; }

private:
    static constexpr std::chrono::milliseconds kFramePeriod{125};
    static constexpr std::chrono::milliseconds kListPeriod{1000};

    Clock::duration idle() {
        m_session.fold();
        const auto situation = m_session.situation();
        const bool moving = situation.mode == Situation::Mode::Live || m_view.page == Page::Start;
        if (m_stale || (moving ? Clock::now() >= m_nextFrame : situation != m_lastSituation)) publish({});
        if (moving) return m_nextFrame - Clock::now();
        return m_session.isFollowing() ? 2 * kFramePeriod : TaskThread::kMuchLater;
    }

    void publish(const std::string& opening) {
        const auto start = Clock::now();
        auto next = std::make_shared<Frame>();
        next->view = m_view;
        m_session.answer(*next);
        next->situation.opening = opening;
        m_stale = false;
        m_lastSituation = m_session.situation();
        // A costly view is refreshed less often, so that most of this thread's time stays free for folding.
        m_nextFrame = start + std::max<Clock::duration>(m_view.page == Page::Start ? kListPeriod : kFramePeriod,
                                                        4 * (Clock::now() - start));
        std::shared_ptr<const Frame> published = std::move(next);
        const std::scoped_lock lock(m_mutex);
        m_frame.swap(published);
    }

    void report(const std::exception& error) {
        notify({Notice::Kind::Failed, std::string("the monitor failed: ") + error.what()});
    }

    mutable std::mutex m_mutex;
    std::shared_ptr<const Frame> m_frame = std::make_shared<Frame>();
    std::vector<Notice> m_notices;

    Session m_session{[this] { m_sessionThread.post([] {}); }};
    View m_view;
    bool m_stale = true;
    Situation m_lastSituation;
    Clock::time_point m_nextFrame;

    TaskThread m_fileThread{[this](const std::exception& error) { report(error); }};
    TaskThread m_sessionThread{[this](const std::exception& error) { report(error); }, [this] { return idle(); }};
};

Monitor::Monitor() : m_workers(std::make_unique<Workers>()) {}
Monitor::~Monitor() = default;

void Monitor::open(std::string source) {
    auto name = source;
    m_workers->open(std::move(name), [source = std::move(source)](Session& session, const std::stop_token&) -> Status {
        TENURE_TRY(opened, openSource(source));
        session.adopt(std::move(opened), source);
        return {};
    });
}

void Monitor::launch(std::vector<std::string> command) {
    auto name = std::filesystem::path(command.front()).filename().string();
    m_workers->open(std::move(name),
                    [command = std::move(command)](Session& session, const std::stop_token& stop) -> Status {
                        TENURE_TRY(program, LaunchedProgram::start(command, LaunchedProgram::Output::Shared));
                        TENURE_TRY(source, program->attach(stop));
                        session.adopt(std::move(source), {}, std::move(program));
                        return {};
                    });
}

void Monitor::closeProgram() {
    m_workers->command(&Session::closeProgram);
}

void Monitor::setView(View view) {
    m_workers->setView(std::move(view));
}

void Monitor::setPaused(bool paused) {
    m_workers->command([paused](Session& session) { session.setPaused(paused); });
}

void Monitor::takeSnapshot() {
    m_workers->command([workers = m_workers.get()](Session& session) {
        if (const auto name = session.takeSnapshot(); !name.empty())
            workers->notify({Notice::Kind::Done, "Took " + name});
    });
}

void Monitor::renameSnapshot(Id number, std::string name) {
    m_workers->command([number, name = std::move(name)](Session& session) { session.renameSnapshot(number, name); });
}

void Monitor::removeSnapshot(Id number) {
    m_workers->command([number](Session& session) { session.removeSnapshot(number); });
}

void Monitor::showSnapshot(Id number) {
    m_workers->command([number](Session& session) { session.showSnapshot(number); });
}

void Monitor::exportSnapshot(Id number, std::filesystem::path path) {
    m_workers->command([workers = m_workers.get(), number, path = std::move(path)](Session& session) {
        const auto trace = session.frozen(number);
        if (!trace) return workers->notify({Notice::Kind::Failed, "there is nothing to export"});
        workers->write(path, [trace, name = session.snapshotName(number)](const Sink& sink) {
            writeSnapshot(*trace, name, sink);
        });
    });
}

void Monitor::exportTable(TableQuery query, std::filesystem::path path) {
    m_workers->command([workers = m_workers.get(), query = std::move(query), path = std::move(path)](Session& session) {
        const auto trace = session.frozen(0);
        if (!trace) return workers->notify({Notice::Kind::Failed, "there is nothing to export"});
        workers->write(path, [trace, query, device = workers->device()](const Sink& sink) {
            writeCsv(Scene(*trace, device), query, sink);
        });
    });
}

void Monitor::exportBytes(std::string bytes, std::filesystem::path path) {
    m_workers->write(std::move(path), [bytes = std::move(bytes)](const Sink& sink) { sink(bytes); });
}

std::shared_ptr<const Frame> Monitor::frame() const {
    return m_workers->frame();
}

std::vector<Notice> Monitor::takeNotices() {
    return m_workers->takeNotices();
}

} // namespace tenure
