#include <tenure/monitor/monitor.h>

#include <tenure/exports/csv.h>
#include <tenure/exports/json.h>
#include <tenure/exports/perfetto.h>
#include <tenure/monitor/session.h>
#include <tenure/monitor/task_thread.h>
#include <tenure/sources/recording.h>
#include <tenure/sources/remote.h>

#include <future>
#include <list>

namespace tenure {

/// One thread owns the session: it folds events and answers views. One opens sources, and one writes files from frozen
/// traces.
class Monitor::Workers {
public:
    using Clock = TaskThread::Clock;

    /// What an opening thread hands to the session.
    struct Opened {
        Source source;
        std::shared_ptr<LaunchedProgram> launched;
    };

    static constexpr std::string_view kWaiting = "Waiting for";

    ~Workers() {
        cancel(false);
        m_openingThread.reset();
        // Commands that are left may still start exports. The follower's thread posts to the session's, so it goes too.
        std::promise<void> closed;
        m_sessionThread.post([&] {
            m_session.shutDown();
            closed.set_value();
        });
        closed.get_future().wait();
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

    void open(const std::string& name, std::function<Result<Opened>(Progress&)> task,
              std::string_view verb = "Opening") {
        start(*m_openingThread, verb, name, [this, name, task = std::move(task)](Progress& progress) {
            auto opened = task(progress);
            if (!opened) return notify({Notice::Kind::OpenFailed, opened.error().message});
            command([this, name, handed = std::make_shared<Opened>(std::move(*opened))](Session& session) {
                session.adopt(std::move(handed->source), std::move(handed->launched));
                publish();
                notify({Notice::Kind::Opened, name});
            });
        });
    }

    void list(const std::string& host) {
        start(*m_openingThread, "Asking", host, [this, host](Progress& progress) {
            const auto programs = host.empty() ? std::vector<Program>() : listRemotePrograms(host, progress);
            if (!programs) return notify({Notice::Kind::OpenFailed, programs.error().message});
            command([host, found = *programs](Session& session) { session.setPrograms(host, found); });
            if (!host.empty()) notify({Notice::Kind::Done, formatCount(programs->size(), "program") + " on " + host});
        });
    }

    void write(const std::filesystem::path& path, std::function<void(const Sink&, Progress&)> produce) {
        start(m_fileThread, kSaving, path.string(), [this, path, produce = std::move(produce)](Progress& progress) {
            const auto written = writeFile(path, [&](const Sink& sink) {
                produce(
                    [&](std::string_view bytes) {
                        progress.report(0, 0);
                        sink(bytes);
                    },
                    progress);
            });
            notify(written ? Notice{Notice::Kind::Done, "Saved " + path.string()}
                           : Notice{Notice::Kind::Failed, written.error().message});
        });
    }

    void cancel(bool savingToo) {
        const std::scoped_lock lock(m_mutex);
        for (auto& job : m_jobs) {
            if (savingToo || job.work.verb != kSaving) job.progress.cancel();
        }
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

    /// These two are for the session's thread.
    [[nodiscard]] Id device() const { return m_view.device; }

    void publish() {
        const auto start = Clock::now();
        auto next = std::make_shared<Frame>();
        next->view = m_view;
        m_session.answer(*next);
        next->situation.work = work();
        if (next->situation.work && next->situation.work->verb == kWaiting)
            next->absence = "The pages appear here once it does.";
        m_stale = false;
        m_lastSituation = m_session.situation();
        // A costly view is refreshed less often, so that most of this thread's time stays free for folding.
        const bool listing = m_view.page == Page::Start && !next->situation.work;
        m_nextFrame =
            start + std::max<Clock::duration>(listing ? kListPeriod : kFramePeriod, 4 * (Clock::now() - start));
        std::shared_ptr<const Frame> published = std::move(next);
        const std::scoped_lock lock(m_mutex);
        m_frame.swap(published);
    }

private:
    struct Job {
        Situation::Work work;
        Progress progress;
    };

    static constexpr std::string_view kSaving = "Saving";
    static constexpr std::chrono::milliseconds kFramePeriod{125};
    static constexpr std::chrono::milliseconds kListPeriod{1000};

    void start(TaskThread& thread, std::string_view verb, const std::string& name,
               std::function<void(Progress&)> task) {
        std::unique_lock lock(m_mutex);
        const auto job = m_jobs.emplace(m_jobs.end());
        job->work = {std::string(verb), name};
        lock.unlock();
        command([](Session&) {});
        thread.post([this, job, task = std::move(task)] {
            try {
                task(job->progress);
            } catch (const Cancelled&) {
                notify({Notice::Kind::Done, "Cancelled"});
            } catch (const std::exception& error) {
                report(error);
            }
            // After what the task has asked of the session, so that no frame falls between the two.
            command([this, job](Session&) {
                const std::scoped_lock finished(m_mutex);
                m_jobs.erase(job);
            });
        });
    }

    [[nodiscard]] std::optional<Situation::Work> work() const {
        const std::scoped_lock lock(m_mutex);
        if (m_jobs.empty()) return std::nullopt;
        const auto& job = m_jobs.front();
        return Situation::Work{job.work.verb, job.work.name, static_cast<int>(100 * job.progress.fraction())};
    }

    Clock::duration idle() {
        m_session.fold();
        const auto situation = m_session.situation();
        const bool moving = situation.mode == Situation::Mode::Live || m_view.page == Page::Start || work();
        if (m_stale || (moving ? Clock::now() >= m_nextFrame : situation != m_lastSituation)) publish();
        if (moving) return m_nextFrame - Clock::now();
        return m_session.isFollowing() ? 2 * kFramePeriod : TaskThread::kMuchLater;
    }

    void report(const std::exception& error) {
        notify({Notice::Kind::Failed, std::string("the monitor failed: ") + error.what()});
    }

    mutable std::mutex m_mutex;
    std::shared_ptr<const Frame> m_frame = std::make_shared<Frame>();
    std::vector<Notice> m_notices;
    std::list<Job> m_jobs;

    Session m_session{[this] { m_sessionThread.post([] {}); }, [this] { command([](Session&) {}); }};
    View m_view;
    bool m_stale = true;
    Situation m_lastSituation;
    Clock::time_point m_nextFrame;

    TaskThread m_sessionThread{[this](const std::exception& error) { report(error); }, [this] { return idle(); }};
    TaskThread m_fileThread{[this](const std::exception& error) { report(error); }};
    std::optional<TaskThread> m_openingThread{[this](const std::exception& error) { report(error); }};
};

Monitor::Monitor() : m_workers(std::make_unique<Workers>()) {}
Monitor::~Monitor() = default;

void Monitor::listProgramsOn(const std::string& host) {
    m_workers->list(host);
}

void Monitor::compareProcesses(std::size_t baseline, std::size_t other) {
    m_workers->command([=](Session& session) { session.compareProcesses(baseline, other); });
}

void Monitor::open(const std::string& source) {
    if (namesOnlyAHost(source)) return listProgramsOn(source.substr(kSshScheme.size()));
    m_workers->open(source, [source](Progress& progress) -> Result<Workers::Opened> {
        TENURE_TRY(opened, openSource(source, progress));
        return Workers::Opened{std::move(opened)};
    });
}

void Monitor::launch(const std::vector<std::string>& command) {
    m_workers->open(std::filesystem::path(command.front()).filename().string(),
                    [command](Progress& progress) -> Result<Workers::Opened> {
                        TENURE_TRY(program, LaunchedProgram::start(command, {}));
                        TENURE_TRY(source, follow(program->takeFeeds(), progress));
                        return Workers::Opened{std::move(source), std::move(program)};
                    });
}

void Monitor::receive(const std::string& name, int socket, std::function<bool()> commandRuns) {
    m_workers->open(
        name + " to allocate its first tensor",
        [socket, commandRuns = std::move(commandRuns)](Progress& progress) -> Result<Workers::Opened> {
            auto feeds = std::make_unique<Feeds>();
            feeds->receiveOn(Descriptor(socket), commandRuns);
            TENURE_TRY(source, follow(std::move(feeds), progress));
            return Workers::Opened{std::move(source)};
        },
        Workers::kWaiting);
}

void Monitor::cancel() {
    m_workers->cancel(true);
}

void Monitor::showProcess(std::size_t number) {
    m_workers->command([number](Session& session) { session.showProcess(number); });
}

void Monitor::travel(Jump jump) {
    m_workers->command([workers = m_workers.get(), jump](Session& session) {
        const auto time = session.travel(jump, workers->device());
        workers->publish();
        workers->notify(time ? Notice{Notice::Kind::Arrived, {}, *time}
                             : Notice{Notice::Kind::Stayed, time.error().message});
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

void Monitor::setBaseline() {
    m_workers->command([workers = m_workers.get()](Session& session) {
        if (const auto name = session.setBaseline(workers->device()); !name.empty())
            workers->notify({Notice::Kind::Done, "The baseline is " + name});
    });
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
        workers->write(path, [trace, name = session.snapshotName(number)](const Sink& sink, Progress&) {
            writeSnapshot(*trace, name, sink);
        });
    });
}

void Monitor::exportTable(TableQuery query, std::filesystem::path path) {
    m_workers->command([workers = m_workers.get(), query = std::move(query), path = std::move(path)](Session& session) {
        const auto trace = session.frozen(0);
        if (!trace) return workers->notify({Notice::Kind::Failed, "there is nothing to export"});
        workers->write(path, [trace, query, device = workers->device()](const Sink& sink, Progress&) {
            Scene scene(*trace, device);
            scene.diagnosis = trace->diagnosis ? &*trace->diagnosis : nullptr;
            writeCsv(scene, query, sink);
        });
    });
}

void Monitor::exportHistory(HistoryFormat format, std::filesystem::path path) {
    m_workers->command([workers = m_workers.get(), format, path = std::move(path)](Session& session) {
        const auto traces = session.frozenProcesses();
        if (traces.empty()) return workers->notify({Notice::Kind::Failed, "there is no history to save"});
        workers->write(path, [format, traces](const Sink& sink, Progress& progress) {
            (format == HistoryFormat::Recording ? writeRecording : writePerfetto)(traces, sink, progress);
        });
    });
}

void Monitor::exportBytes(std::string bytes, const std::filesystem::path& path) {
    m_workers->write(path, [bytes = std::move(bytes)](const Sink& sink, Progress&) { sink(bytes); });
}

std::shared_ptr<const Frame> Monitor::frame() const {
    return m_workers->frame();
}

std::vector<Notice> Monitor::takeNotices() {
    return m_workers->takeNotices();
}

} // namespace tenure
