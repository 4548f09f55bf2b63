#pragma once

#include <tenure/events/row.h>

#include <vector>

namespace tenure {

/// A pool's blocks in address order. Each subtree has a summary, so a picture of them costs by the pixel, not by the
/// block.
class BlockTree {
public:
    struct Leaf {
        std::uint64_t start = 0;
        Id id = 0;
        std::uint64_t bytes = 0; ///< Rounded to the pool's granule.
        std::size_t category = 0;

        [[nodiscard]] std::pair<std::uint64_t, Id> key() const { return {start, id}; }
    };

    struct Summary {
        std::uint64_t start = 0;
        std::uint64_t end = 0;
        std::uint64_t count = 0;
        std::uint64_t bytes = 0;
        std::uint64_t widestGapStart = 0;
        std::uint64_t widestGapBytes = 0;
        std::array<std::uint64_t, kCategories> bytesByCategory{};
    };

    void insert(const Leaf& leaf);
    void erase(std::uint64_t start, Id id);
    /// Needed between a change and the next `walk`. It costs by what has changed.
    void summarise() { summarise(m_root); }
    [[nodiscard]] const Summary& total() const { return m_root.summary; }

    /// In address order, offers each subtree to `open`, and goes into it if that returns true.
    template <typename Open, typename Visit> void walk(Open&& open, Visit&& visit) const { walk(m_root, open, visit); }

private:
    /// Has children or leaves, never both.
    struct Node {
        std::pair<std::uint64_t, Id> from; ///< No key in it is lower, unless it is a first child.
        bool stale = true;
        Summary summary;
        std::vector<Node> children;
        std::vector<Leaf> leaves;
    };

    static void insert(Node& node, const Leaf& leaf);
    static void erase(Node& node, std::pair<std::uint64_t, Id> key);
    static void splitIfFull(Node& parent, std::size_t child);
    static std::size_t childFor(const Node& node, std::pair<std::uint64_t, Id> key);
    static void summarise(Node& node);

    template <typename Open, typename Visit> static void walk(const Node& node, Open& open, Visit& visit) {
        if (node.summary.count == 0 || !open(node.summary)) return;
        for (const auto& child : node.children) walk(child, open, visit);
        for (const auto& leaf : node.leaves) visit(leaf);
    }

    Node m_root;
};

} // namespace tenure
