// What is used on a server, on a usual input and on one ten times as large.

#include "programs.h"

#include <QProcess>

#include <httplib.h>

#include <filesystem>
#include <fstream>
#include <list>

namespace tenure::bench {
namespace {

/// Programs of 1,000 live blocks and 2,000 events a second, in a feed folder of their own.
class Crowd {
public:
    explicit Crowd(std::size_t programs) {
        for (std::size_t program = 0; program < programs; ++program) start("test-writer", {"slide", "1000", "2000"});
    }
    Crowd(const Crowd&) = delete;
    Crowd& operator=(const Crowd&) = delete;
    ~Crowd() {
        for (auto& process : m_processes) process.close();
        std::error_code ignored;
        std::filesystem::remove_all(m_folder, ignored);
    }

    /// Gives the first line that it prints.
    QByteArray start(const std::string& program, const QStringList& arguments) {
        auto& process = m_processes.emplace_back();
        process.start("env", QStringList{variable().c_str(), builtProgram(program).c_str()} + arguments);
        if (!process.waitForReadyRead()) throw std::runtime_error(program + " did not start");
        return process.readLine().trimmed();
    }
    [[nodiscard]] std::string variable() const { return "TENURE_FEED_DIR=" + m_folder; }

private:
    std::string m_folder = "/dev/shm/tenure-bench-" + std::to_string(getpid());
    std::list<QProcess> m_processes;
};

/// The mean of ten calls, `pause` apart.
double meanNanoseconds(std::chrono::milliseconds pause, const std::function<void()>& call) {
    constexpr int kCalls = 10;
    std::chrono::duration<double, std::nano> sum{};
    for (int turn = 0; turn < kCalls; ++turn) {
        std::this_thread::sleep_for(pause);
        const auto began = std::chrono::steady_clock::now();
        call();
        sum += std::chrono::steady_clock::now() - began;
    }
    return sum.count() / kCalls;
}

Body listing(std::size_t programs) {
    return figureOf([=] {
        const Crowd crowd(programs);
        return meanNanoseconds({}, [&] { outputOf({crowd.variable(), builtProgram("tenure"), "list"}); });
    });
}

Body scraping(std::size_t programs) {
    return figureOf([=] {
        Crowd crowd(programs);
        const auto address = crowd.start("tenure", {"serve", "--listen", ":0"});
        httplib::Client client("127.0.0.1", address.split(':').last().split('/').first().toInt());
        return meanNanoseconds(std::chrono::seconds(1), [&] {
            if (!client.Get("/metrics")) throw std::runtime_error("tenure serve did not answer");
        });
    });
}

Body recordingTheDemo(std::size_t steps) {
    return running([=] {
        auto command = flatOutDemo(steps);
        command.insert(command.begin(), {builtProgram("tenure"), "record", "-o", scratchFile("live.tenure"), "--"});
        return command;
    });
}

/// Both ends run here. In place of ssh, a script runs the far side's command, which is the last argument.
Body reportingFromAfar(std::size_t steps) {
    return running([=] {
        const auto folder = scratchFile("link");
        std::filesystem::create_directories(folder);
        std::ofstream(folder + "/ssh") << "#!/bin/sh\nfor far; do :; done\nPATH=/usr/bin:/bin exec sh -c \"$far\"\n";
        std::filesystem::permissions(folder + "/ssh", std::filesystem::perms::owner_all);
        return Words{"env",
                     "PATH=" + folder,
                     "TENURE_REMOTE=" + builtProgram("tenure"),
                     builtProgram("tenure"),
                     "report",
                     "ssh://here/" + recordingOf("steady-" + std::to_string(steps), flatOutDemo(steps))};
    });
}

} // namespace

void addServerComparisons() {
    compareSizes("Server: list {} programs", 20, listing, 3);
    compareSizes("Server: scrape {} programs", 20, scraping, 3);
    compareSizes("Server: record {} steps of the demo", 200, recordingTheDemo, 3);
    compareSizes("Server: report over a link, {} steps of the demo", 200, reportingFromAfar, 3);
}

} // namespace tenure::bench
