// Whether the monitor keeps up, and what it costs to leave on.

#include "programs.h"
#include "window/main_window.h"

#include <tenure/analysis/format.h>
#include <tenure/feed/clock.h>
#include <tenure/sources/source.h>

#include <QEventLoop>

namespace tenure::bench {
namespace {

void runWindowFor(std::chrono::milliseconds time) {
    QEventLoop loop;
    QTimer::singleShot(time, &loop, &QEventLoop::quit);
    loop.exec();
}

Body lostByApp(const Words& command) {
    return figureOf([=] {
        ui::MainWindow window({});
        window.show();
        window.adapter().monitor().launch(command);
        runWindowFor(std::chrono::seconds(5));
        const auto& frame = *window.adapter().frame();
        if (frame.watched.to < 4 * kSecond)
            throw std::runtime_error("the app is over a second behind " + command.front());
        return static_cast<double>(frame.lostEvents);
    });
}

Body lostByRecorder(Words command) {
    command.insert(command.begin(), {"sh", "-c", "timeout 3 \"$@\"; true", "sh"});
    return figureOf([=] {
        const auto path = recordingOf("followed", command);
        const auto trace = openSource(path).value().traces.at(0);
        std::filesystem::remove(path);
        return static_cast<double>(trace->journal.lostEvents);
    });
}

enum class Doing : std::uint8_t { Live, Paused, Nothing };

/// Of one core, for all of the app's threads.
Body processorShare(Doing doing, Page page) {
    return figureOf([=] {
        ui::MainWindow window({builtProgram("tenure-demo"), {}});
        window.setFirstPage(page);
        window.show();
        if (doing != Doing::Nothing) window.runDemo({"--device", "host"});
        runWindowFor(std::chrono::milliseconds(doing == Doing::Nothing ? 500 : 2500));
        window.adapter().monitor().setPaused(doing == Doing::Paused);
        runWindowFor(std::chrono::milliseconds(300));
        const auto before = feed::nanosecondsOf(CLOCK_PROCESS_CPUTIME_ID);
        runWindowFor(std::chrono::seconds(3));
        return 100.0 * static_cast<double>(feed::nanosecondsOf(CLOCK_PROCESS_CPUTIME_ID) - before) / (3 * kSecond);
    });
}

} // namespace

void addAppComparisons() {
    const auto follow = [](const std::string& what, const Words& command) {
        for (const auto& [who, body] :
             {std::pair("the app", lostByApp(command)), {"the recorder", lostByRecorder(command)}})
            compare({.work = std::string("Lost: by ") + who + ", " + what,
                     .subject = body,
                     .ceiling = 0,
                     .measure = Comparison::Measure::Count,
                     .runs = 3});
    };
    follow("the demo flat out", flatOutDemo(1'000'000));
    for (const std::size_t live : {1000, 100'000})
        follow("5M events/s, " + formatCount(live) + " live",
               {builtProgram("test-writer"), "slide", std::to_string(live), "5e6"});

    for (const auto& [name, doing, page] : {std::tuple("live, Overview", Doing::Live, Page::Overview),
                                            {"live, Memory", Doing::Live, Page::Memory},
                                            {"live, Lifetimes", Doing::Live, Page::Lifetimes},
                                            {"paused", Doing::Paused, Page::Overview},
                                            {"idle", Doing::Nothing, Page::Overview}})
        compare({.work = std::string("App: share of a core, ") + name,
                 .subject = processorShare(doing, page),
                 .ceiling = doing == Doing::Live ? 10 : 1,
                 .measure = Comparison::Measure::Percent,
                 .runs = 3});
}

} // namespace tenure::bench
