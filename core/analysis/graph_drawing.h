#pragma once

#include <tenure/analysis/scene.h>

namespace tenure {

/// A graph laid out on a grid, flowing to the right, each node with the kernel and tensors that it uses.
struct GraphDrawing {
    struct Attachment {
        Selection object;
        std::string name;
        std::string figure;
        std::optional<std::size_t> category; ///< A kernel has none.
        bool operator==(const Attachment&) const = default;
    };
    struct Node {
        Id id = 0;
        std::string name;
        std::string operation;
        std::size_t column = 0;
        std::size_t row = 0;
        std::vector<std::size_t> inputs;
        std::vector<Attachment> attachments;
        bool operator==(const Node&) const = default;
    };
    static constexpr std::size_t kMostNodes = 2000;

    Id graph = 0;
    std::string title;
    std::size_t totalNodes = 0; ///< Only the first kMostNodes are drawn.
    std::vector<Node> nodes;

    bool operator==(const GraphDrawing&) const = default;
};

/// A graph that is not live gives the first by name.
[[nodiscard]] GraphDrawing drawGraph(const Scene& scene, Id graph);

} // namespace tenure
