#include <tenure/sources/remote.h>

#include <tenure/sources/source.h>
#include <tenure/trace/bytes.h>

#include <thread>

namespace tenure {
namespace {

class Remote final : public Supply {
public:
    Remote(SshAddress address, std::unique_ptr<SshLink> link)
        : m_address(std::move(address)), m_link(std::move(link)) {}

    void poll(const std::function<void(Batch&)>& take) override {
        if (!m_link && Clock::now() < m_retryAt) return;
        if (!m_link) {
            auto link = SshLink::start(m_address, false);
            if (!link) return interrupt(link.error().message);
            m_link = std::move(*link);
            m_heardAt = Clock::now();
        }
        try {
            if (m_link->read([&](Batch& batch) { receive(batch, take); })) m_heardAt = Clock::now();
        } catch (const Undecodable& undecodable) {
            return end(
                fail(ErrorCode::Input, "what " + m_address.authority + " sends is damaged: " + undecodable.what));
        }
        const bool resumes = isProgram(m_address.target) && !m_known.empty();
        if (resumes && Clock::now() - m_heardAt > std::chrono::seconds(20))
            return interrupt(m_address.authority + " has gone silent");
        if (!m_link->isClosed()) return;
        const auto outcome = m_link->outcome();
        if (!outcome && resumes && outcome.error().code == ErrorCode::System) return interrupt(outcome.error().message);
        end(outcome);
    }

    void sleep(std::chrono::milliseconds time) const override {
        m_link ? m_link->sleep(time) : std::this_thread::sleep_for(time);
    }
    [[nodiscard]] bool ended() const override { return m_ended; }
    [[nodiscard]] Status status() const override { return m_status; }
    [[nodiscard]] std::string interruption() const override { return m_interruption; }

private:
    using Clock = std::chrono::steady_clock;

    /// What has been given out of a process.
    struct Known {
        ProcessInfo process;
        std::size_t texts = 0;
        Time now = 0;
        std::uint64_t writtenEvents = 0;
        HashMap<Id, Kind> live;
    };
    /// A process on the present link.
    struct Stream {
        Batch opening; ///< Held back until it is whole.
        std::optional<std::size_t> known;
    };

    void interrupt(std::string why) {
        m_interruption = std::move(why);
        m_link.reset();
        m_streams.clear();
        m_retryAt = Clock::now() + m_pause;
        m_pause = std::min<Clock::duration>(2 * m_pause, std::chrono::seconds(10));
    }

    void end(Status status) {
        m_status = std::move(status);
        m_interruption.clear();
        m_ended = true;
    }

    void receive(Batch& batch, const std::function<void(Batch&)>& take) {
        constexpr std::size_t kMostOpeningEvents = 1 << 25;
        auto& stream = m_streams[batch.process];
        if (!stream.known) {
            auto& opening = stream.opening;
            if (batch.introduction) opening.introduction = batch.introduction;
            if (!opening.introduction || opening.events.size() > kMostOpeningEvents)
                throw Undecodable{"a process does not begin properly"};
            std::ranges::move(batch.texts, std::back_inserter(opening.texts));
            opening.events.insert(opening.events.end(), batch.events.begin(), batch.events.end());
            // Only the last record of a batch says how many events the program has written.
            if (isProgram(m_address.target) && batch.writtenEvents == 0 && batch.liveness == Liveness::Running) return;
            batch.introduction = opening.introduction;
            batch.texts = std::exchange(opening.texts, {});
            batch.events = std::exchange(opening.events, {});
            stream.known = identify(batch);
        }
        batch.process = *stream.known;
        auto& known = m_known[batch.process];
        // Each link measures the program's clock anew, so times may not quite join up.
        for (auto& event : batch.events) {
            known.now = event.time = std::max(event.time, known.now);
            if (event.op == Op::Put) known.live[event.row.id] = event.row.kind;
            if (event.op == Op::Drop) known.live.erase(event.row.id);
        }
        known.now = batch.now = std::max(batch.now, known.now);
        known.texts += batch.texts.size();
        known.writtenEvents = std::max(known.writtenEvents, batch.writtenEvents);
        take(batch);
    }

    /// The opening of a process that was followed before becomes a gap, and the changes that lead to its present state.
    std::size_t identify(Batch& batch) {
        const bool wasInterrupted = !std::exchange(m_interruption, {}).empty();
        m_pause = kFirstPause;
        const auto known = isProgram(m_address.target)
                               ? std::ranges::find(m_known, *batch.introduction, &Known::process)
                               : m_known.end();
        if (known == m_known.end()) {
            if (wasInterrupted) throw Undecodable{"the program ended while the link was down, and another has its id"};
            m_known.push_back({*batch.introduction});
            return m_known.size() - 1;
        }
        Moment present;
        for (const auto& event : batch.events) present.fold(event);
        batch.introduction.reset();
        batch.texts.erase(batch.texts.begin(), batch.texts.begin() + static_cast<std::ptrdiff_t>(
                                                                         std::min(known->texts, batch.texts.size())));
        batch.events = {{batch.now,
                         Op::Mark,
                         {.since = known->now,
                          .amount = batch.writtenEvents - std::min(batch.writtenEvents, known->writtenEvents),
                          .kind = Kind::Gap}}};
        std::vector<Row> rows;
        for (const auto& [id, kind] : known->live) {
            if (present.state.find(kind, id) == nullptr) rows.push_back({.id = id, .kind = kind});
        }
        const auto append = [&](Op op, auto order) {
            std::ranges::stable_sort(rows, order, &Row::kind);
            for (const auto& row : std::exchange(rows, {})) batch.events.push_back({batch.now, op, row});
        };
        append(Op::Drop, std::greater());
        for (const auto& table : present.state.tables()) {
            for (const auto& [id, row] : table) rows.push_back(row);
        }
        append(Op::Put, std::less());
        return static_cast<std::size_t>(known - m_known.begin());
    }

    static constexpr std::chrono::milliseconds kFirstPause{250};

    SshAddress m_address;
    std::unique_ptr<SshLink> m_link;
    std::vector<Known> m_known;
    std::map<std::size_t, Stream> m_streams;
    Clock::time_point m_heardAt = Clock::now();
    Clock::time_point m_retryAt;
    Clock::duration m_pause = kFirstPause;
    std::string m_interruption;
    Status m_status;
    bool m_ended = false;
};

} // namespace

Result<std::unique_ptr<Supply>> connectTo(const SshAddress& address) {
    if (address.target.empty())
        return fail(ErrorCode::Input, "add a process id, as in ssh://" + address.authority +
                                          "/4242; `tenure list ssh://" + address.authority + "` shows them");
    TENURE_TRY(link, SshLink::start(address, true));
    return std::make_unique<Remote>(address, std::move(link));
}

Result<std::vector<Program>> listRemotePrograms(const std::string& host, Progress& progress) {
    TENURE_TRY(address, SshAddress::parse(host));
    address.target.clear();
    TENURE_TRY(link, SshLink::start(address, true));
    std::vector<Program> programs;
    try {
        while (!link->isClosed()) {
            progress.report(0, 0);
            link->sleep(std::chrono::milliseconds(50));
            link->read([&](const Batch& batch) {
                auto process = batch.introduction.value_or(ProcessInfo());
                process.name = validUtf8(process.name);
                process.host = validUtf8(process.host);
                programs.push_back({process, batch.liveness == Liveness::Running,
                                    std::string(kSshScheme) + address.authority + "/" + std::to_string(process.pid)});
            });
        }
    } catch (const Undecodable& undecodable) {
        return fail(ErrorCode::Input, "what " + address.authority + " sends is damaged: " + undecodable.what);
    }
    TENURE_CHECK(link->outcome());
    return programs;
}

bool namesOnlyAHost(std::string_view source) {
    const auto address = SshAddress::parse(source);
    return source.starts_with(kSshScheme) && address && address->target.empty();
}

} // namespace tenure
