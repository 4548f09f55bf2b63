#include "commands.h"
#include "job.h"

#include <tenure/analysis/diagnosis/diagnose.h>
#include <tenure/exports/prometheus.h>
#include <tenure/sources/programs.h>

#include <httplib.h>

#include <charconv>

namespace tenure::cli {
namespace {

/// Follows every program of the user, as they come and go.
class Fleet {
public:
    void refresh() {
        const std::scoped_lock lock(m_mutex);
        if (Clock::now() - m_listedAt >= std::chrono::seconds(1)) list();
        for (auto& [feed, member] : m_members) member.source.fold();
    }

    std::string metrics() {
        const std::scoped_lock lock(m_mutex);
        list();
        std::vector<Scene> scenes;
        for (const bool running : {true, false}) {
            for (auto& [feed, member] : m_members) {
                member.source.fold();
                const auto& trace = *member.source.traces.begin()->second;
                if (trace.liveness != (running ? Liveness::Running : Liveness::Died) || !member.source.status) continue;
                if (const auto began = Clock::now(); began >= member.diagnosisDue) {
                    member.diagnosis = diagnose(Scene(trace));
                    member.diagnosisDue = began + (20 * static_cast<int>(m_members.size()) * (Clock::now() - began));
                }
                scenes.emplace_back(trace).diagnosis = &member.diagnosis;
            }
        }
        return prometheusText(scenes);
    }

private:
    using Clock = std::chrono::steady_clock;

    struct Member {
        Source source;
        Diagnosis diagnosis;
        Clock::time_point diagnosisDue;
    };

    void list() {
        constexpr std::size_t kMostPrograms = 256;
        m_listedAt = Clock::now();
        auto former = std::exchange(m_members, {});
        for (const auto& program : listPrograms()) {
            if (m_members.size() == kMostPrograms) break;
            if (auto known = former.extract(program.feed)) {
                m_members.insert(std::move(known));
            } else if (auto source = openSource(program.feed)) {
                source->historyBytes = std::uint64_t{64} << 20;
                m_members[program.feed].source = std::move(*source);
            }
        }
    }

    std::mutex m_mutex;
    std::map<std::filesystem::path, Member> m_members;
    Clock::time_point m_listedAt;
};

} // namespace

Status serve(const std::string& address) {
    const auto colon = address.rfind(':');
    auto host = colon == std::string::npos || colon == 0 ? "127.0.0.1" : address.substr(0, colon);
    std::erase_if(host, [](char letter) { return letter == '[' || letter == ']'; });
    std::uint16_t wanted = 0;
    if (const auto [end, error] =
            std::from_chars(address.data() + (colon + 1), address.data() + address.size(), wanted);
        error != std::errc() || *end != '\0')
        return fail(ErrorCode::Input, "--listen takes an address and a port, such as 127.0.0.1:9464, not " + address);

    const HeldSignals signals;
    Fleet fleet;
    httplib::Server server;
    // The library's own choice would let a second server share the port unnoticed.
    server.set_socket_options([](int socket) {
        const int on = 1;
        setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
    });
    server.set_payload_max_length(0);
    server.Get("/metrics", [&](const httplib::Request&, httplib::Response& response) {
        response.set_content(fleet.metrics(), "text/plain; version=0.0.4; charset=utf-8");
    });
    errno = EADDRNOTAVAIL;
    int port = wanted;
    if (wanted == 0) port = server.bind_to_any_port(host);
    if (port < 0 || (wanted != 0 && !server.bind_to_port(host, wanted)))
        return failSystem("cannot listen on " + address);
    TENURE_CHECK(writeFile("-", [&](const Sink& sink) {
        sink("Serving http://" + (host.contains(':') ? "[" + host + "]" : host) + ":" + std::to_string(port) +
             "/metrics\n");
    }));

    const std::jthread follower([&](const std::stop_token& stop) {
        bool isAskedToEnd = false;
        for (; !stop.stop_requested(); std::this_thread::sleep_for(std::chrono::milliseconds(50))) {
            fleet.refresh();
            isAskedToEnd |= signals.take().has_value();
            if (isAskedToEnd && server.is_running()) return server.stop();
        }
    });
    server.listen_after_bind();
    return {};
}

} // namespace tenure::cli
