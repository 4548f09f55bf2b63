#pragma once

#include <tenure/stores/executable_graph.h>
#include <tenure/stores/node_key.h>

namespace tenure {

struct GraphNode {
    std::string name;
    std::string operation;
    std::vector<std::uint32_t> inputs; ///< Positions of earlier nodes.
    std::vector<NodeKey> tensors;      ///< Its persistent tensors, in the tensor store.
    KernelLease kernel;                ///< Empty for a node that computes nothing, such as an input.
    std::vector<std::int64_t> attributes;
};

enum class GraphId : std::int64_t {};
using GraphOptions = std::map<std::string, std::string, std::less<>>;

/// A graph in a registry. Whoever holds one may go on using it after it has been replaced or removed. Thread-safe.
class Graph {
public:
    Graph(const OwnerRef& owner, GraphId id, std::string_view name, std::vector<GraphNode> nodes, GraphOptions options,
          const Site& site);

    [[nodiscard]] const OwnerRef& owner() const { return m_owner; }
    [[nodiscard]] GraphId id() const { return m_id; }
    [[nodiscard]] const std::string& name() const { return m_name; }
    [[nodiscard]] const std::vector<GraphNode>& nodes() const { return m_nodes; }
    [[nodiscard]] const GraphOptions& options() const { return m_options; }

    /// The graph's executable form, or null if it has none. One that is no longer valid is dropped here.
    [[nodiscard]] std::shared_ptr<ExecutableGraph> executable();
    void setExecutable(std::shared_ptr<ExecutableGraph> executable);

private:
    friend class GraphRegistry;
    void setFlag(std::uint8_t bit, bool on);

    OwnerRef m_owner;
    GraphId m_id;
    std::string m_name;
    std::vector<GraphNode> m_nodes;
    GraphOptions m_options;
    std::mutex m_mutex; ///< Guards the row and the executable.
    feed::Published m_row;
    feed::Counters m_counters;
    std::vector<feed::Published> m_parts;
    std::shared_ptr<ExecutableGraph> m_executable;
};

} // namespace tenure
