#include "support/trace_builder.h"
#include "support/watching.h"

#include <tenure/analysis/lifetimes.h>
#include <tenure/sources/recording.h>

#include <sys/stat.h>

#include <fstream>
#include <random>

namespace tenure::test {
namespace {

/// A trace of every sort of change, with its events kept apart.
struct RandomRun {
    RandomRun(std::uint64_t seed, std::size_t count, std::uint64_t capBytes = ~0ULL) : random(seed) {
        trace.process = {"run", "box", 1, 1};
        trace.history.setCapBytes(capBytes);
        add(Op::Put, {.id = 1, .kind = Kind::Device});
        add(Op::Put, {.id = 2, .parent = 1, .amount = 1, .kind = Kind::Pool});
        std::vector<Row> rows(300);
        for (Id id = 3; events.size() < count; ++id) {
            trace.now += static_cast<Time>(random() % 3 == 0 ? 0 : random() >> (46 + (random() % 18)));
            auto& row = rows[random() % rows.size()];
            if (random() % 500 == 0) add(Op::Mark, {.since = trace.now, .amount = id, .kind = Kind::Step});
            if (row.id != 0 && random() % 5 == 0) {
                row.amount = random() % 1000;
                add(Op::Put, row);
                continue;
            }
            if (row.id != 0) add(Op::Drop, {.id = row.id, .kind = row.kind});
            const auto kind =
                std::array{Kind::Block, Kind::Block, Kind::Segment, Kind::Hold, Kind::Kernel, Kind::Owner}.at(random() %
                                                                                                              6);
            row = {id,
                   2,
                   random() % id,
                   id - (random() % 3),
                   trace.now,
                   random() >> (random() % 64),
                   random() >> (34 + (random() % 30)),
                   0,
                   0,
                   0,
                   kind,
                   static_cast<std::uint8_t>(random() % 4)};
            add(Op::Put, row);
        }
    }

    void add(Op op, const Row& row) { trace.apply(events.emplace_back(Event{trace.now, op, row})); }

    std::mt19937_64 random;
    Trace trace;
    std::vector<Event> events;
};

std::string recordingOf(const Trace& trace) {
    std::string bytes;
    writeRecording(
        {std::make_shared<Trace>(trace)}, [&](std::string_view piece) { bytes += piece; }, Progress::ignored());
    return bytes;
}

Result<Trace> reopenRecording(const std::string& bytes) {
    saveFile(scratchPath("run.tenure"), bytes);
    return openTrace(scratchPath("run.tenure"));
}

} // namespace

class TestHistory : public QObject {
    Q_OBJECT

private slots:
    void anyMomentEqualsAPlainReplay() {
        RandomRun run(1, 150'000);
        const auto reopened = need(reopenRecording(recordingOf(run.trace)));
        std::set<std::uint64_t> moments{0, 1, 16'384, 65'535, 65'536, 65'537, run.events.size()};
        while (moments.size() < 16) moments.insert(run.random() % run.events.size());
        Moment replayed;
        std::map<Id, Row> plain;
        for (const auto number : moments) {
            while (replayed.events < number) {
                const auto& event = run.events[replayed.events];
                if (event.op == Op::Put) plain[event.row.id] = event.row;
                if (event.op == Op::Drop) plain.erase(event.row.id);
                replayed.fold(event);
            }
            for (const auto* trace : {&std::as_const(run.trace), &reopened}) {
                const auto moment = momentOf(*trace, number);
                std::map<Id, Row> rows;
                for (const auto& table : moment.state.tables()) rows.insert(table.begin(), table.end());
                QVERIFY(moment.events == number && rows == plain && moment.journal == replayed.journal);
                QVERIFY(moment.state.holdings() == replayed.state.holdings());
                QCOMPARE(moment.observedOn(1).peakEvent, replayed.observedOn(1).peakEvent);
            }
        }
    }

    void theOldestHistoryGoesAtTheCap() {
        const RandomRun run(2, 280'000, 1'500'000);
        const auto& history = run.trace.history;
        QVERIFY(history.first() > 0 && history.sizeBytes() < 3'000'000);
        QVERIFY(history.seek(history.last()).state.tables() == run.trace.state.tables());
        QVERIFY(contains(travel(Scene(run.trace), {.within = {1, 1}}).error().message, "begins at"));
        QVERIFY(need(reopenRecording(recordingOf(run.trace))).state.tables() == run.trace.state.tables());
    }

    void aRecordingCutOrDamagedAnywhereOpensUpToThere() {
        RandomRun run(3, 3000);
        std::string bytes;
        RecordingWriter writer([&](std::string_view piece) { bytes += piece; });
        std::map<std::size_t, std::uint64_t> eventsUpTo;
        for (auto next = run.events.begin(); run.events.end() - next >= 300; next += 300) {
            writer.add({.introduction = writer.events() == 0 ? std::optional(run.trace.process) : std::nullopt,
                        .events = {next, next + 300},
                        .now = next[299].time});
            writer.flush();
            eventsUpTo[bytes.size()] = writer.events();
        }
        writer.finish();
        QVERIFY(need(reopenRecording(bytes)).warnings.empty());
        for (int round = 0; round < 100; ++round) {
            const auto at = round == 0 ? bytes.size() - 1 : 12 + (run.random() % (bytes.size() - 12));
            auto spoilt = round % 2 == 0 ? bytes.substr(0, at) : bytes;
            if (round % 2 == 1) spoilt[at] ^= '\x55';
            const auto trace = reopenRecording(spoilt);
            const auto whole = eventsUpTo.upper_bound(at);
            QCOMPARE(trace.has_value(), whole != eventsUpTo.begin());
            if (!trace) continue;
            QCOMPARE(trace->events, std::prev(whole)->second);
            QVERIFY(contains(trace->warnings.at(0), "shown up to there"));
        }
    }

    void aFloodOfNamesInMidRunIsRecordedWhole() {
        std::string bytes;
        RecordingWriter writer([&](std::string_view piece) { bytes += piece; });
        writer.add({.introduction = ProcessInfo{"run"}, .now = kSecond});
        writer.flush();
        writer.add({.texts = std::vector<std::string>(100'000, "name"),
                    .events = {{2 * kSecond, Op::Put, {.id = 1, .kind = Kind::Device}}},
                    .now = 3 * kSecond});
        writer.finish();
        saveFile(scratchPath("names.tenure"), bytes);
        const auto trace = need(openTrace(scratchPath("names.tenure")));
        QVERIFY(trace.warnings.empty() && trace.events == 1 && trace.texts.size() == 100'002);
    }

    void aFileThatGrowsIsReadAsFarAsItWasWhenOpened() {
        const auto path = scratchPath("growing");
        saveFile(path, "so far");
        auto file = need(InputFile::open(path, Progress::ignored()));
        std::ofstream(path, std::ios::app) << ", and more";
        std::string buffer(100, '\0');
        QCOMPARE(file.start(), "so far");
        QCOMPARE(file.read(buffer), 6U);
        QCOMPARE(file.read(buffer), 0U);
    }

    void theSpillKeepsOneFileAndGivesBackWhatIsDropped() {
        Spill spill;
        std::deque<Spill::Piece> pieces;
        for (char letter = 'a'; letter <= 'z'; ++letter) {
            pieces.push_back(spill.store(std::string((4 << 20) + 1, letter)));
            if (pieces.size() > 2) pieces.pop_front();
            QVERIFY(pieces.front().read() == std::string((4 << 20) + 1, std::max<char>(letter - 1, 'a')));
        }
        std::vector<struct stat> files;
        for (const auto& link : std::filesystem::directory_iterator("/proc/self/fd")) {
            std::error_code closed;
            if (contains(read_symlink(link, closed).native(), "tenure-history"))
                stat(link.path().c_str(), &files.emplace_back());
        }
        QCOMPARE(files.size(), 1U);
        QVERIFY(files.front().st_blocks * 512 < 40 << 20);
    }

    void aSpikeOfOneEventShowsAtEveryZoomAndAClickFindsIt() {
        TraceBuilder builder;
        Time spike = 0;
        for (int turn = 0; turn < 20'000; ++turn) {
            builder.advance(5 * kMillisecond);
            const auto block = builder.block(0, turn == 777 ? 9000 : 100);
            if (turn == 777) spike = builder.trace.now;
            builder.drop(Kind::Block, block);
        }
        const Scene scene(builder.trace);
        for (Time span = 200; span < 200 * kSecond; span *= 7) {
            const TimeRange range{std::max<Time>(spike - (span / 3), 0), spike + span};
            const auto detail = closeUp(builder.trace, range, 500, 1'000'000);
            const auto plot = Plotter(scene, range, 500, detail ? &*detail : nullptr).memory();
            const auto& values = plot.layers.at(0).values;
            const auto column = static_cast<std::size_t>(std::ranges::find(values, 9000) - values.begin());
            QVERIFY(std::ranges::count(values, 9000) == 1 && plot.columns.width <= std::max<Time>(span / 50, 1));
            const auto clicked =
                need(travel(scene, {.within = {plot.columns.startOf(column), plot.columns.startOf(column + 1)}}));
            QVERIFY(clicked.now == spike && clicked.state.usage(builder.device).live.bytes == 9000);
        }
    }

    void jumpsFindStepsFailuresAndThePeak() {
        TraceBuilder builder;
        for (std::uint64_t step = 1; step <= 3; ++step) {
            builder.advance(kSecond);
            const auto block = builder.block(0, step == 2 ? 500 : 100);
            if (step == 3) builder.mark({.parent = builder.device, .amount = 7, .kind = Kind::OutOfMemory});
            builder.drop(Kind::Block, block);
            builder.mark({.amount = step, .kind = Kind::Step});
        }
        const auto go = [&](const Moment& from, Jump::To to) { return travel(Scene(builder.trace, from), {to}); };
        const auto peak = need(go(builder.trace, Jump::To::Peak));
        QCOMPARE(peak.state.usage(builder.device).live.bytes, 500U);
        QCOMPARE(need(go(peak, Jump::To::NextStep)).journal.steps.back().amount, 2U);
        QCOMPARE(need(go(peak, Jump::To::PreviousStep)).journal.steps.back().amount, 1U);
        QCOMPARE(need(go(peak, Jump::To::NextEvent)).events, peak.events + 1);
        QCOMPARE(need(go(peak, Jump::To::PreviousEvent)).events, peak.events - 1);
        QCOMPARE(need(go(builder.trace, Jump::To::OutOfMemory)).state.usage(builder.device).live.bytes, 100U);
        QVERIFY(!go(builder.trace, Jump::To::NextStep));
        builder.count(builder.device, Metric::PeakLiveBytes, 501);
        QVERIFY(contains(go(builder.trace, Jump::To::Peak).error().message, "no monitor"));
    }

    void lifetimesHaveEveryBlockAndNeverOverlap() {
        const RandomRun run(5, 3000);
        const auto bars = plotLifetimes(run.trace, 1, {0, run.trace.now}, 10'000).bars;
        QCOMPARE(bars.size(), run.trace.observedOn(1).allocations);
        for (const auto& one : bars) {
            QVERIFY(std::ranges::none_of(bars, [&](const Bar& other) {
                return &one != &other &&
                       std::max(one.time.from, other.time.from) < std::min(one.time.to, other.time.to) &&
                       std::max(one.bottom, other.bottom) <
                           std::min(one.bottom + one.height, other.bottom + other.height);
            }));
        }
    }

    void cancellingStopsAnOpening() {
        saveFile(scratchPath("long.tenure"), recordingOf(RandomRun(6, 1000).trace));
        Progress progress;
        progress.cancel();
        QVERIFY_THROWS_EXCEPTION(Cancelled, std::ignore = openSource(scratchPath("long.tenure"), progress));
    }
};

TENURE_TEST(TestHistory)

} // namespace tenure::test

#include "test_history.moc"
