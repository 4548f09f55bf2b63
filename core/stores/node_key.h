#pragma once

#include <tenure/feed/domain.h>

namespace tenure {

/// Names a graph node's persistent tensor. Unlike the address of a node, it is never used for a second one.
enum class NodeKey : std::uint64_t {};

[[nodiscard]] inline NodeKey newNodeKey() noexcept {
    return NodeKey{feed::takeIds(1)};
}

} // namespace tenure
