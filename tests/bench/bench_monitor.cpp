#include "comparison.h"
#include "support/trace_builder.h"
#include "window/main_window.h"

#include <tenure/exports/csv.h>
#include <tenure/exports/json.h>
#include <tenure/sources/source.h>

#include <QApplication>
#include <QTemporaryDir>

#include <random>

namespace tenure::bench {
namespace {

/// A minute of a program that keeps a given number of tensors live, of mixed sizes, owners and categories.
class Workload {
public:
    explicit Workload(std::size_t tensors) : m_builder(std::uint64_t{80} << 30), m_slots(tensors) {
        for (auto& owner : m_owners) owner = m_builder.owner("model " + std::to_string(m_random() % 1000));
        for (auto& name : m_names) name = m_builder.text("layer" + std::to_string(m_random() % 1000) + ".weight");
        std::uint64_t address = 1 << 20;
        for (auto& slot : m_slots) {
            slot = {.address = address, .bytes = std::uint64_t{256} << m_random() % 9};
            address += slot.bytes * (m_random() % 8 == 0 ? 2 : 1);
            refill(slot);
        }
        m_builder.segment(1 << 20, address - (1 << 20));
        m_builder.count(m_builder.device, Metric::PeakReservedBytes, address);
        for (int tick = 0; tick < 6000; ++tick) churn(10, 10 * kMillisecond);
    }

    void churn(int tensors, Time time) {
        m_builder.advance(time);
        for (int turn = 0; turn < tensors; ++turn) refill(m_slots[m_random() % m_slots.size()]);
    }
    Trace& trace() { return m_builder.trace; }

    static Workload& of(std::size_t tensors) {
        static std::map<std::size_t, Workload> known;
        return known.try_emplace(tensors, tensors).first->second;
    }

private:
    struct Slot {
        std::uint64_t address = 0;
        std::uint64_t bytes = 0;
        Id id = 0;
    };

    void refill(Slot& slot) {
        m_builder.drop(Kind::Block, slot.id);
        slot.id = m_builder.block(slot.address, slot.bytes, m_owners.at(m_random() % m_owners.size()),
                                  static_cast<Category>(1 + (m_random() % 5)), m_names.at(m_random() % m_names.size()));
    }

    test::TraceBuilder m_builder;
    std::mt19937_64 m_random;
    std::vector<Slot> m_slots;
    std::array<Id, 8> m_owners{};
    std::array<Ref, 200> m_names{};
};

/// All that a frame costs at 1440x900: folding 1,000 events, answering the view, and painting the whole window.
Body drawFrames(Page page, std::size_t tensors, const char* button = nullptr) {
    return [=](benchmark::State& state) {
        auto& workload = Workload::of(tensors);
        ui::MainWindow window({});
        window.adapter().blockSignals(true);
        window.navigation().setPage(page);
        window.show();
        if (button != nullptr) window.findChild<QPushButton*>(button)->click();
        const auto draw = [&] {
            workload.churn(500, 125 * kMillisecond);
            auto frame =
                std::make_shared<Frame>(Frame{.view = window.view(), .situation = {.mode = Situation::Mode::Live}});
            Replays replays;
            answerView(workload.trace(), workload.trace(), replays, *frame);
            window.showFrame(frame);
            window.repaint();
        };
        for (int warmUp = 0; warmUp < 3; ++warmUp) {
            draw();
            QApplication::processEvents();
        }
        for ([[maybe_unused]] auto iteration : state) draw();
    };
}

enum class FileWork : std::uint8_t { WriteJson, ReadJson, WriteCsv };

Body useFiles(FileWork work, std::size_t tensors) {
    return [=](benchmark::State& state) {
        const auto& trace = Workload::of(tensors).trace();
        const QTemporaryDir folder;
        const auto path = folder.filePath("snapshot.json").toStdString();
        const Sink discard = [](std::string_view bytes) { benchmark::DoNotOptimize(bytes); };
        if (work == FileWork::ReadJson)
            std::ignore = writeFile(path, [&](const Sink& sink) { writeSnapshot(trace, {}, sink); });
        for ([[maybe_unused]] auto iteration : state) {
            if (work == FileWork::WriteJson) writeSnapshot(trace, {}, discard);
            if (work == FileWork::WriteCsv) writeCsv(Scene(trace), {}, discard);
            if (work == FileWork::ReadJson && !openSource(path)) state.SkipWithError("the snapshot did not open");
        }
    };
}

} // namespace

void addMonitorComparisons() {
    using enum Comparison::Goal;
    constexpr std::size_t kMillion = 1'000'000;
    compare({"Frame: Overview, 1M tensors", "10,000 tensors", Within, 2, drawFrames(Page::Overview, kMillion),
             drawFrames(Page::Overview, 10'000)});
    for (const auto* grouping : {"By owner", "Ungrouped"}) {
        compare({std::string("Frame: Memory, 1M tensors (") + grouping + ")", "10,000 tensors", Within, 2,
                 drawFrames(Page::Memory, kMillion, grouping), drawFrames(Page::Memory, 10'000, grouping)});
    }
    for (const auto& [name, work] :
         {std::pair("Snapshot: write", FileWork::WriteJson), std::pair("Snapshot: open", FileWork::ReadJson),
          std::pair("CSV: write", FileWork::WriteCsv)}) {
        compare({std::string(name) + " 1M tensors", "100,000 tensors", Within, std::nullopt, useFiles(work, kMillion),
                 useFiles(work, 100'000)});
    }
}

} // namespace tenure::bench
