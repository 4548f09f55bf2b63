#include <tenure/analysis/graph_drawing.h>

#include <algorithm>

namespace tenure {
namespace {

/// Each node goes just after its last input; one with no inputs, just before its first user.
void placeNodes(std::vector<GraphDrawing::Node>& nodes) {
    constexpr auto kUnused = ~std::size_t{0};
    std::vector<std::size_t> firstUse(nodes.size(), kUnused);
    for (auto& node : nodes) {
        for (const auto input : node.inputs) node.column = std::max(node.column, nodes[input].column + 1);
        for (const auto input : node.inputs) firstUse[input] = std::min(firstUse[input], node.column);
    }
    for (std::size_t index = 0; index < nodes.size(); ++index) {
        if (nodes[index].inputs.empty() && firstUse[index] != kUnused) nodes[index].column = firstUse[index] - 1;
    }
    std::vector<std::size_t> filled(nodes.size());
    for (const bool sources : {false, true}) {
        for (auto& node : nodes) {
            if (node.inputs.empty() == sources) node.row = filled[node.column]++;
        }
    }
}

} // namespace

GraphDrawing drawGraph(const Scene& scene, Id graph) {
    const auto* row = scene.state.find(Kind::Graph, graph);
    if (row == nullptr) {
        const auto all = oldestFirst(scene.state.rows(Kind::Graph));
        if (all.empty()) return {};
        row = std::ranges::min(all, {}, [&](const Row* each) { return scene.trace.texts[each->label]; });
    }
    const auto& nodes = scene.nodesOf(row->id);
    GraphDrawing drawing{row->id, printable(scene.text(row->label)), nodes.size(), {}};
    HashMap<Id, std::size_t> places;
    for (const auto* node : std::span(nodes).first(std::min(nodes.size(), GraphDrawing::kMostNodes))) {
        GraphDrawing::Node drawn{node->id, printable(scene.text(node->label)), printable(scene.text(node->detail))};
        for (const auto* link : scene.holdsIn(Role::Link, node->id)) {
            if (const auto* input = lookUp(places, link->target)) drawn.inputs.push_back(*input);
            if (const auto* kernel = scene.state.find(Kind::Kernel, link->target)) {
                drawn.attachments.insert(drawn.attachments.begin(),
                                         {{Kind::Kernel, kernel->id},
                                          printable(scene.text(kernel->label)),
                                          "×" + formatCount(scene.state.references(kernel->id)),
                                          {}});
            }
            if (const auto* block = link->key != 0 ? scene.storedBlock(link->key) : nullptr) {
                drawn.attachments.push_back({{Kind::Block, block->id},
                                             printable(scene.text(block->label)),
                                             formatBytes(block->amount),
                                             block->category()});
            }
        }
        places[node->id] = drawing.nodes.size();
        drawing.nodes.push_back(std::move(drawn));
    }
    placeNodes(drawing.nodes);
    return drawing;
}

} // namespace tenure
