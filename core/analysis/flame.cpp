#include <tenure/analysis/flame.h>

#include <algorithm>
#include <ranges>

namespace tenure {
namespace {

struct Call {
    std::string name;
    Tally tally;
    std::array<std::uint64_t, kCategories> bytesByCategory{};
    std::map<std::string, std::size_t, std::less<>> callees;
};

std::vector<Call> callTree(const Scene& scene) {
    std::vector<Call> calls{{"All live memory"}};
    for (const auto& [holding, tally] : scene.state.holdings()) {
        if (holding.device != scene.device) continue;
        std::size_t at = 0;
        const auto count = [&, &key = holding, &sum = tally] {
            calls[at].tally += sum;
            calls[at].bytesByCategory.at(key.category) += sum.bytes;
        };
        const auto enter = [&](std::string_view name) {
            const auto known = calls[at].callees.find(name);
            if (known != calls[at].callees.end()) {
                at = known->second;
            } else {
                calls[at].callees.emplace(name, calls.size());
                at = calls.size();
                calls.push_back({printable(name)});
            }
            count();
        };
        count();
        const auto& frames = scene.trace.site(holding.stack).frames;
        if (frames.empty() || (holding.owner != 0 && scene.trace.process.origin == Origin::Library))
            enter(scene.holderName(holding));
        if (frames.empty() && holding.owner != 0) enter(kCategoryNames.at(holding.category));
        for (const auto frame : std::views::reverse(frames)) enter(frame);
    }
    return calls;
}

} // namespace

std::vector<std::string> Flame::pathTo(std::size_t box) const {
    std::vector<std::string> path;
    for (; box != 0; box = boxes[box].parent) path.insert(path.begin(), boxes[box].name);
    return path;
}

Flame drawFlame(const Scene& scene, const std::vector<std::string>& focus, std::size_t pixels) {
    const auto calls = callTree(scene);
    Flame flame;
    std::vector<const Call*> drawn;
    const auto draw = [&](const Call& call, std::size_t parent, std::uint64_t from) {
        const auto most = std::ranges::max_element(call.bytesByCategory) - call.bytesByCategory.begin();
        flame.boxes.push_back({call.name, parent, drawn.empty() ? 0 : flame.boxes[parent].depth + 1, from, call.tally,
                               static_cast<std::size_t>(most)});
        drawn.push_back(&call);
    };
    draw(calls.front(), 0, 0);
    for (const auto& name : focus) {
        const auto& callees = drawn.back()->callees;
        const auto next =
            std::ranges::find(callees, name, [&](const auto& callee) { return calls[callee.second].name; });
        if (next == callees.end()) break;
        draw(calls[next->second], flame.focus++, 0);
    }
    const auto least = drawn.back()->tally.bytes / std::max<std::size_t>(pixels, 1);
    for (auto box = flame.focus; box < drawn.size(); ++box) {
        auto from = flame.boxes[box].from;
        // In order of name, so that boxes keep their places from one moment to the next.
        for (const auto& [name, callee] : drawn[box]->callees) {
            if (calls[callee].tally.bytes > least) draw(calls[callee], box, from);
            from += calls[callee].tally.bytes;
        }
    }
    return flame;
}

} // namespace tenure
