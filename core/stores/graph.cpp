#include <tenure/stores/graph.h>

namespace tenure {
namespace {

std::string optionsText(const GraphOptions& options) {
    std::string text;
    for (const auto& [name, value] : options)
        text.append(text.empty() ? "" : ", ").append(name).append("=").append(value);
    return text;
}

} // namespace

Graph::Graph(const OwnerRef& owner, GraphId id, std::string_view name, std::vector<GraphNode> nodes,
             GraphOptions options, const Site& site)
    : m_owner(owner), m_id(id), m_name(name), m_nodes(std::move(nodes)), m_options(std::move(options)),
      m_row({.owner = owner.id(),
             .key = static_cast<std::uint64_t>(id),
             .label = feed::intern(name),
             .detail = feed::intern(optionsText(m_options)),
             .stack = feed::intern(site),
             .kind = Kind::Graph}),
      m_counters(m_row.id(), {Metric::Launches, Metric::LastLaunch}) {
    std::vector<Id> nodeIds;
    for (const auto& node : m_nodes) {
        const Row row{.parent = m_row.id(),
                      .owner = owner.id(),
                      .key = nodeIds.size(),
                      .label = feed::intern(node.name),
                      .detail = feed::intern(node.operation),
                      .kind = Kind::Node};
        nodeIds.push_back(m_parts.emplace_back(row).id());
        const auto link = [&](Id target, NodeKey tensor) {
            m_parts.emplace_back(Row{.parent = nodeIds.back(),
                                     .target = target,
                                     .key = static_cast<std::uint64_t>(tensor),
                                     .kind = Kind::Hold,
                                     .variant = variantOf(Role::Link)});
        };
        for (const auto input : node.inputs) link(nodeIds.at(input), {});
        for (const auto tensor : node.tensors) link(0, tensor);
        if (node.kernel) link(node.kernel.id(), {});
    }
}

std::shared_ptr<ExecutableGraph> Graph::executable() {
    std::shared_ptr<ExecutableGraph> stale;
    const std::scoped_lock lock(m_mutex);
    if (m_executable && !m_executable->isValid()) {
        stale = std::move(m_executable);
        m_row.setFlag(flag::kCaptured, false);
    }
    return m_executable;
}

void Graph::setExecutable(std::shared_ptr<ExecutableGraph> executable) {
    const std::scoped_lock lock(m_mutex);
    m_executable.swap(executable);
    m_row.setFlag(flag::kCaptured, m_executable != nullptr);
}

void Graph::setFlag(std::uint8_t bit, bool on) {
    const std::scoped_lock lock(m_mutex);
    m_row.setFlag(bit, on);
}

} // namespace tenure
