#include "comparison.h"
#include "window/main_window.h"
#include "workload.h"

#include <tenure/monitor/session.h>

#include <QApplication>

namespace tenure::bench {
namespace {

/// Makes a session take its trace for a live one.
class QuietSupply final : public Supply {
public:
    void poll(const std::function<void(Batch&)>&) override {}
    void sleep(std::chrono::milliseconds) const override { std::this_thread::sleep_for(std::chrono::seconds(1)); }
    [[nodiscard]] bool ended() const override { return false; }
    [[nodiscard]] Status status() const override { return {}; }
};

struct LiveWorkload {
    LiveWorkload(std::size_t tensors, std::uint64_t events, bool stores) : workload(tensors, events, stores) {
        Source source;
        source.traces[0] = {&workload.trace(), [](Trace*) {}};
        source.follower = std::make_unique<Follower>(std::make_unique<QuietSupply>());
        session.adopt(std::move(source));
        session.setBaseline(0);
        session.takeSnapshot();
    }

    static LiveWorkload& of(bool isLarge, bool stores) {
        static std::array<std::optional<LiveWorkload>, 4> made;
        auto& one = made.at((isLarge ? 1 : 0) + (stores ? 2 : 0));
        return one ? *one : one.emplace(isLarge ? 1'000'000 : 10'000, isLarge ? 100'000'000 : 1'000'000, stores);
    }

    Workload workload;
    Session session{[] {}, [] {}};
};

struct Sight {
    std::string name;
    Page page;
    const char* button = nullptr;
    const char* filter = "";
    bool stores = false; ///< Every tensor is in a store, and one is selected.
};

/// All that a frame costs at 1440x900: folding 1,000 events, answering the view, and painting the whole window.
Body drawFrames(const Sight& sight, bool isLarge) {
    return figureOf([=] {
        auto& live = LiveWorkload::of(isLarge, sight.stores);
        ui::MainWindow window({});
        window.adapter().blockSignals(true);
        window.show();
        const auto draw = [&] {
            live.workload.churn(sight.stores ? 250 : 500, 125 * kMillisecond);
            if (sight.stores) window.navigation().select({Kind::Block, live.workload.firstTensor()});
            auto frame = std::make_shared<Frame>(Frame{.view = window.view()});
            live.session.answer(*frame);
            window.showFrame(frame);
            window.repaint();
            return frame;
        };
        draw();
        window.navigation().setPage(sight.page);
        window.navigation().setFilter(sight.filter);
        if (sight.button != nullptr) window.findChild<QPushButton*>(sight.button)->click();
        for (int warmUp = 0; warmUp < 3 || !draw()->diagnosis; ++warmUp) {
            draw();
            QApplication::processEvents();
            if (warmUp > 3) std::this_thread::sleep_for(std::chrono::milliseconds(200));
        }
        constexpr int kFrames = 20;
        const auto began = std::chrono::steady_clock::now();
        for (int frame = 0; frame < kFrames; ++frame) draw();
        return std::chrono::duration<double, std::nano>(std::chrono::steady_clock::now() - began).count() / kFrames;
    });
}

} // namespace

void addFrameComparisons() {
    std::vector<Sight> sights;
    for (std::size_t page = 1; page < kPageNames.size(); ++page)
        sights.push_back({std::string(kPageNames[page]), static_cast<Page>(page)});
    sights.push_back({"Memory, ungrouped", Page::Memory, "Ungrouped"});
    sights.push_back({"Memory, filtered", Page::Memory, nullptr, "layer1"});
    sights.push_back({.name = "Memory, all stored", .page = Page::Memory, .stores = true});
    sights.push_back({.name = "Graphs, all stored", .page = Page::Graphs, .stores = true});
    for (const auto& sight : sights)
        compare({.work = "Frame: " + sight.name,
                 .subject = drawFrames(sight, true),
                 .peers = {{"10,000 tensors", drawFrames(sight, false)}},
                 .limit = 2,
                 .ceiling = 16 * kMillisecond,
                 .runs = 7});
}

} // namespace tenure::bench
