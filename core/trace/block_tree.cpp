#include <tenure/trace/block_tree.h>

#include <algorithm>

namespace tenure {
namespace {

constexpr std::size_t kFanOut = 16;

template <typename T> void moveUpperHalf(std::vector<T>& from, std::vector<T>& to) {
    const auto middle = from.begin() + (std::ssize(from) / 2);
    to.assign(std::move_iterator(middle), std::move_iterator(from.end()));
    from.erase(middle, from.end());
    from.shrink_to_fit();
}

} // namespace

std::size_t BlockTree::childFor(const Node& node, std::pair<std::uint64_t, Id> key) {
    const auto after = std::ranges::upper_bound(node.children.begin() + 1, node.children.end(), key, {}, &Node::from);
    return static_cast<std::size_t>(after - node.children.begin()) - 1;
}

void BlockTree::splitIfFull(Node& parent, std::size_t child) {
    auto& full = parent.children[child];
    if (full.children.size() + full.leaves.size() < kFanOut) return;
    Node upper;
    moveUpperHalf(full.children, upper.children);
    moveUpperHalf(full.leaves, upper.leaves);
    upper.from = upper.children.empty() ? upper.leaves.front().key() : upper.children.front().from;
    parent.children.insert(parent.children.begin() + static_cast<std::ptrdiff_t>(child) + 1, std::move(upper));
}

void BlockTree::insert(Node& node, const Leaf& leaf) {
    node.stale = true;
    if (node.children.empty()) {
        node.leaves.insert(std::ranges::upper_bound(node.leaves, leaf.key(), {}, &Leaf::key), leaf);
        return;
    }
    const auto child = childFor(node, leaf.key());
    insert(node.children[child], leaf);
    splitIfFull(node, child);
}

void BlockTree::insert(const Leaf& leaf) {
    insert(m_root, leaf);
    if (m_root.children.size() + m_root.leaves.size() < kFanOut) return;
    Node root;
    root.children.push_back(std::move(m_root));
    splitIfFull(root, 0);
    m_root = std::move(root);
}

/// Nodes are never merged. Empty ones go, which keeps their number in proportion to the blocks.
void BlockTree::erase(Node& node, std::pair<std::uint64_t, Id> key) {
    node.stale = true;
    std::erase_if(node.leaves, [&](const Leaf& leaf) { return leaf.key() == key; });
    if (node.children.empty()) return;
    const auto child = node.children.begin() + static_cast<std::ptrdiff_t>(childFor(node, key));
    erase(*child, key);
    if (child->children.empty() && child->leaves.empty()) node.children.erase(child);
}

void BlockTree::erase(std::uint64_t start, Id id) {
    erase(m_root, {start, id});
    while (m_root.children.size() == 1) {
        Node only = std::move(m_root.children.front());
        m_root = std::move(only);
    }
}

void BlockTree::summarise(Node& node) {
    if (!node.stale) return;
    Summary sum;
    const auto noteGap = [&](std::uint64_t start, std::uint64_t bytes) {
        if (bytes <= sum.widestGapBytes) return;
        sum.widestGapStart = start;
        sum.widestGapBytes = bytes;
    };
    const auto append = [&](std::uint64_t start, std::uint64_t end, std::uint64_t count, std::uint64_t bytes) {
        if (sum.count == 0) sum.start = start;
        if (sum.count > 0 && start > sum.end) noteGap(sum.end, start - sum.end);
        sum.end = std::max(sum.end, end);
        sum.count += count;
        sum.bytes += bytes;
    };
    for (const auto& leaf : node.leaves) {
        append(leaf.start, leaf.start + leaf.bytes, 1, leaf.bytes);
        sum.bytesByCategory[leaf.category] += leaf.bytes;
    }
    for (auto& child : node.children) {
        summarise(child);
        const auto& part = child.summary;
        append(part.start, part.end, part.count, part.bytes);
        noteGap(part.widestGapStart, part.widestGapBytes);
        for (std::size_t category = 0; category < kCategories; ++category)
            sum.bytesByCategory[category] += part.bytesByCategory[category];
    }
    node.summary = sum;
    node.stale = false;
}

} // namespace tenure
