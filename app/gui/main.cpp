#include "common/command_line.h"
#include "common/installation.h"
#include "demo/scenario.h"
#include "theme/text.h"
#include "window/main_window.h"

#include <tenure/exports/output_file.h>

#include <QApplication>
#include <QSocketNotifier>

#include <fcntl.h>

#include <csignal>

namespace tenure::ui {
namespace {

constexpr const char* kProgram = "tenure-gui";

struct Options {
    std::vector<std::string> words; ///< The source, or with `demo`, the demo's options.
    bool demo = false;
    std::string page;
    std::string theme;
    std::string process;
    std::string at;
    std::string baseline;
    std::string device;
    std::string image;
    std::pair<int, int> size;
    std::pair<int, pid_t> feedsFrom; ///< From `tenure run`: its socket, and its process id.
};

/// Qt aborts when it cannot reach the display. That should be one message and an exit status.
std::unique_ptr<QApplication> makeApplication(char** argv) {
    static int argumentCount = 1;
    static QString firstWarning;
    const auto former = qInstallMessageHandler([](QtMsgType type, const QMessageLogContext&, const QString& message) {
        if (type == QtWarningMsg && firstWarning.isEmpty() && !message.contains("XDG_RUNTIME_DIR"))
            firstWarning = message;
        if (type == QtFatalMsg)
            _exit(refuse(kProgram,
                         "cannot open a window: " + (firstWarning.isEmpty() ? message : firstWarning).toStdString()));
    });
    auto application = std::make_unique<QApplication>(argumentCount, argv);
    qInstallMessageHandler(former);
    QApplication::setOrganizationName("tenure");
    QApplication::setApplicationName("tenure");
    QApplication::setApplicationVersion(TENURE_VERSION);
    return application;
}

/// Ctrl+C and `kill` close the window properly, which ends a demo that it started and finishes exports.
void closeOnSignals(MainWindow& window) {
    static std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC | O_NONBLOCK) != 0) return;
    QObject::connect(new QSocketNotifier(ends[0], QSocketNotifier::Read, &window), &QSocketNotifier::activated, &window,
                     [&window] {
                         window.close();
                         QApplication::exit(0);
                     });
    for (const int number : {SIGINT, SIGTERM}) std::signal(number, [](int) { std::ignore = write(ends[1], "", 1); });
}

/// Gives each frame to `act` until that returns true.
void onceItWorks(MainWindow& window, std::function<bool(const Frame&)> act) {
    auto* once = new QObject(&window);
    QObject::connect(&window.adapter(), &MonitorAdapter::frameChanged, once,
                     [once, act = std::move(act)](const FramePointer& frame) {
                         if (act(*frame)) once->deleteLater();
                     });
}

void chooseDeviceOnceSeen(MainWindow& window, const std::string& name) {
    onceItWorks(window, [&window, name](const Frame& frame) {
        const auto device =
            std::ranges::find_if(frame.devices, [&](const auto& each) { return each.key.isCalled(name); });
        if (device != frame.devices.end()) window.navigation().setDevice(device->id);
        return device != frame.devices.end();
    });
}

void chooseProcessOnceSeen(MainWindow& window, const std::string& name) {
    onceItWorks(window, [&window, name](const Frame& frame) {
        const auto process =
            std::ranges::find_if(frame.processes, [&](const auto& each) { return each.info.isCalled(name); });
        if (process != frame.processes.end()) window.adapter().monitor().showProcess(process->number);
        return process != frame.processes.end();
    });
}

/// Opens the baseline if there is one, then the source, and goes to the moment that was asked for in each.
void openSources(MainWindow& window, const Options& options) {
    auto& monitor = window.adapter().monitor();
    auto* until = new QObject(&window);
    QObject::connect(&window.adapter(), &MonitorAdapter::noticed, until,
                     [&, until, isBaseline = !options.baseline.empty()](const Notice& notice) mutable {
                         if (notice.kind != Notice::Kind::Opened) return;
                         if (options.at == "peak" || options.at == "oom")
                             window.travel({options.at == "peak" ? Jump::To::Peak : Jump::To::OutOfMemory});
                         if (!std::exchange(isBaseline, false)) return until->deleteLater();
                         monitor.setBaseline();
                         monitor.open(options.words.front());
                     });
    monitor.open(options.baseline.empty() ? options.words.front() : options.baseline);
}

/// A live program is watched for a moment first, so that the charts have something to show.
void exportImageWhenReady(MainWindow& window, const Options& options) {
    auto* timer = new QTimer(&window);
    QObject::connect(timer, &QTimer::timeout, &window, [&window, &options, timer] {
        const auto& frame = *window.adapter().frame();
        const bool awaited = (options.demo || !options.words.empty()) &&
                             frame.situation.mode == Situation::Mode::Empty && frame.programsHost.empty();
        if (awaited || !window.isSettled() || options.baseline.empty() != frame.baseline.empty() ||
            (frame.situation.mode == Situation::Mode::Live && frame.watched.span() < kSecond))
            return;
        timer->stop();
        const auto written = writeFile(options.image, [&](const Sink& sink) { sink(pngOf(window)); });
        QApplication::exit(written ? 0 : refuse(kProgram, printable(written.error().message)));
    });
    timer->start(50);
    QObject::connect(&window.adapter(), &MonitorAdapter::noticed, &window, [](const Notice& notice) {
        if (notice.kind == Notice::Kind::OpenFailed) QApplication::exit(refuse(kProgram, printable(notice.text)));
    });
}

int run(int argc, char** argv) {
    Options options;
    std::vector<std::string> pages;
    pages.reserve(kPageNames.size());
    for (const auto name : kPageNames) pages.push_back(qstr(name).toLower().toStdString());
    CLI::App app("Tenure's desktop app.", kProgram);
    app.add_option("source", options.words, kSourceHelp)->type_name("");
    app.add_flag("--demo", options.demo, "Start the demo, with the options that follow --");
    app.add_option("--page", options.page, "The page to show")->transform(CLI::IsMember(pages, CLI::ignore_case));
    app.add_option("--theme", options.theme, "For this run only")->check(CLI::IsMember({"light", "dark"}));
    app.add_option("--device", options.device, "Such as host:0 or cuda:1 (the one with the highest peak)");
    app.add_option("--process", options.process, "An id or a name (the one with the highest peak)");
    app.add_option("--at", options.at, "The moment to show (end)")->check(CLI::IsMember({"end", "peak", "oom"}));
    app.add_option("--baseline", options.baseline, "A source to compare with, at the same --at");
    app.add_option("--size", options.size, "The window's size, such as 1440x900")
        ->delimiter('x')
        ->check(CLI::Range(1, 16384))
        ->type_name("WxH");
    app.add_option("--export-image", options.image, "Save the window as a PNG file and exit; needs no display");
    app.add_option("--feeds-from", options.feedsFrom)->group("");
    if (const auto status = parseCommandLine(app, argc, argv)) return *status;
    if (!options.demo && options.words.size() > 1) return refuse(kProgram, "give one source (see --help)");
    if (!hasDisplay() && options.image.empty())
        return refuse(kProgram, "there is no display; `tenure report` works without one");
    if (!hasDisplay()) qputenv("QT_QPA_PLATFORM", "offscreen");
    std::signal(SIGXFSZ, SIG_IGN);

    const auto application = makeApplication(argv);
    applyTheme(options.theme.empty() ? prefersDarkTheme() : options.theme == "dark");
    DemoProgram demo{programFolder() / "tenure-demo", {}};
    for (const auto& [name, description] : demo::kScenarios) demo.scenarios.push_back({qstr(name), qstr(description)});
    MainWindow window(std::move(demo));
    if (options.size.first > 0) window.resize(options.size.first, options.size.second);
    if (!options.page.empty())
        window.setFirstPage(static_cast<Page>(std::ranges::find(pages, options.page) - pages.begin()));
    if (!options.device.empty()) chooseDeviceOnceSeen(window, options.device);
    if (!options.process.empty()) chooseProcessOnceSeen(window, options.process);
    if (!options.baseline.empty() && options.page.empty()) window.setFirstPage(Page::Compare);
    if (options.demo) window.runDemo(options.words);
    if (const auto [socket, launcher] = options.feedsFrom; launcher != 0) {
        window.adapter().monitor().receive(options.words.at(0), socket,
                                           [parent = launcher] { return getppid() == parent; });
    } else if (!options.demo && !options.words.empty()) {
        openSources(window, options);
    }
    if (!options.image.empty()) exportImageWhenReady(window, options);
    closeOnSignals(window);
    window.show();
    return QApplication::exec();
}

} // namespace
} // namespace tenure::ui

int main(int argc, char** argv) try { return tenure::ui::run(argc, argv); } catch (const std::exception& error) {
    return tenure::refuse(tenure::ui::kProgram, error.what());
}
