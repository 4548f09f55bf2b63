#include <tenure/stores/graph_registry.h>

#include <limits>

namespace tenure {
namespace {

feed::Published serviceRow(std::string_view name, std::string_view role) {
    return feed::Published({.label = feed::intern(name), .detail = feed::intern(role), .kind = Kind::Service});
}

} // namespace

// Below, whatever is removed is declared before the lock or is a parameter, so that it is freed after unlocking.

GraphRegistry::GraphRegistry(GraphId firstId)
    : m_lastId(std::max<std::int64_t>(static_cast<std::int64_t>(firstId), 1) - 1) {}

GraphRegistry::~GraphRegistry() {
    deleteRunner();
    deleteSession();
    clear();
}

Result<GraphId> GraphRegistry::add(const OwnerRef& owner, std::string_view name, std::vector<GraphNode> nodes,
                                   GraphOptions options, const Site& site) {
    if (name.empty()) return misuse("a graph was given an empty name", owner.id());
    const auto quoted = "the graph \"" + std::string(name) + "\"";
    if (nodes.empty()) return misuse(quoted + " has no nodes", owner.id());
    for (std::size_t position = 0; position < nodes.size(); ++position) {
        if (std::ranges::any_of(nodes[position].inputs, [&](auto input) { return input >= position; })) {
            return misuse("in " + quoted + ", an input of \"" + nodes[position].name + "\" is not an earlier node",
                          owner.id());
        }
    }
    Entries::node_type former;
    const std::scoped_lock lock(m_mutex);
    if (m_lastId == std::numeric_limits<std::int64_t>::max())
        return misuse("the registry has run out of graph ids", owner.id());
    const GraphId id{++m_lastId};
    auto graph = std::make_shared<Graph>(owner, id, name, std::move(nodes), std::move(options), site);
    if (const auto entry = m_entries.find(name); entry != m_entries.end()) former = unlink(entry);
    m_byId[id] = &m_entries.emplace(name, Entry{.graph = std::move(graph)}).first->second;
    return id;
}

GraphRegistry::Entries::node_type GraphRegistry::unlink(Entries::iterator entry) {
    auto& graph = *entry->second.graph;
    graph.setFlag(flag::kClosed, true);
    graph.setFlag(flag::kSaved, false);
    graph.setFlag(flag::kHasSource, false);
    m_byId.erase(graph.id());
    return m_entries.extract(entry);
}

Result<std::shared_ptr<Graph>> GraphRegistry::get(std::string_view name) const {
    if (name.empty()) return misuse("a graph was asked for by an empty name");
    const std::scoped_lock lock(m_mutex);
    if (const auto entry = m_entries.find(name); entry != m_entries.end()) return entry->second.graph;
    return fail(ErrorCode::NotFound, "there is no graph named \"" + std::string(name) + "\"");
}

std::vector<std::shared_ptr<Graph>> GraphRegistry::list() const {
    std::vector<std::shared_ptr<Graph>> graphs;
    const std::scoped_lock lock(m_mutex);
    graphs.reserve(m_entries.size());
    for (const auto& [name, entry] : m_entries) graphs.push_back(entry.graph);
    return graphs;
}

bool GraphRegistry::remove(std::string_view name) {
    Entries::node_type removed;
    const std::scoped_lock lock(m_mutex);
    if (const auto entry = m_entries.find(name); entry != m_entries.end()) removed = unlink(entry);
    return !removed.empty();
}

void GraphRegistry::clear() {
    Entries removed;
    const std::scoped_lock lock(m_mutex);
    while (!m_entries.empty()) removed.insert(unlink(m_entries.begin()));
}

Status GraphRegistry::setSource(GraphId id, std::any source) {
    if (!source.has_value()) return misuse("an empty source graph was set");
    auto held = std::make_shared<const std::any>(std::move(source));
    const std::scoped_lock lock(m_mutex);
    const auto entry = m_byId.find(id);
    if (entry == m_byId.end()) return misuse("a source graph was set for a graph id that is not registered");
    entry->second->source.swap(held);
    entry->second->graph->setFlag(flag::kHasSource, true);
    return {};
}

Result<std::shared_ptr<const std::any>> GraphRegistry::source(GraphId id) const {
    const std::scoped_lock lock(m_mutex);
    if (const auto entry = m_byId.find(id); entry != m_byId.end() && entry->second->source)
        return entry->second->source;
    return fail(ErrorCode::NotFound, "graph " + std::to_string(static_cast<std::int64_t>(id)) + " has no source graph");
}

void GraphRegistry::clearSources() {
    std::vector<std::shared_ptr<const std::any>> removed;
    const std::scoped_lock lock(m_mutex);
    for (auto& [name, entry] : m_entries) {
        removed.push_back(std::move(entry.source));
        entry.graph->setFlag(flag::kHasSource, false);
    }
}

Status GraphRegistry::markSaved(std::string_view name) {
    const std::scoped_lock lock(m_mutex);
    const auto entry = m_entries.find(name);
    if (entry == m_entries.end() || !m_session.object) {
        return misuse("\"" + std::string(name) + "\" was marked as saved, but there is no " +
                      (m_session.object ? "such graph" : "graph session"));
    }
    entry->second.saved = true;
    entry->second.graph->setFlag(flag::kSaved, true);
    return {};
}

std::set<std::string> GraphRegistry::saved() const {
    std::set<std::string> names;
    const std::scoped_lock lock(m_mutex);
    for (const auto& [name, entry] : m_entries) {
        if (entry.saved) names.insert(name);
    }
    return names;
}

void GraphRegistry::swapSession(Installed<GraphSession> session) {
    const std::scoped_lock lock(m_mutex);
    if (session.object == m_session.object) return;
    std::swap(m_session, session);
    for (auto& [name, entry] : m_entries) {
        entry.saved = false;
        entry.graph->setFlag(flag::kSaved, false);
    }
}

Status GraphRegistry::setSession(std::shared_ptr<GraphSession> session) {
    if (!session) return misuse("a null graph session was set");
    auto row = serviceRow(session->name(), "graph session");
    swapSession({std::move(session), std::move(row)});
    return {};
}

std::shared_ptr<GraphSession> GraphRegistry::session() const {
    const std::scoped_lock lock(m_mutex);
    return m_session.object;
}

void GraphRegistry::deleteSession() {
    swapSession({});
}

void GraphRegistry::swapRunner(Installed<GraphRunner> runner) {
    const std::scoped_lock lock(m_mutex);
    std::swap(m_runner, runner);
}

Status GraphRegistry::setRunner(std::shared_ptr<GraphRunner> runner) {
    if (!runner) return misuse("a null graph runner was set");
    auto row = serviceRow(runner->name(), "runner");
    swapRunner({std::move(runner), std::move(row)});
    return {};
}

std::shared_ptr<GraphRunner> GraphRegistry::runner() const {
    const std::scoped_lock lock(m_mutex);
    return m_runner.object;
}

void GraphRegistry::deleteRunner() {
    swapRunner({});
}

Status GraphRegistry::run(std::string_view name, const std::any& call) {
    TENURE_TRY(graph, get(name));
    const auto current = runner();
    if (!current) return misuse("the graph \"" + graph->name() + "\" was run with no runner set", graph->owner().id());
    graph->m_counters.addShared(Metric::Launches);
    graph->m_counters.set(Metric::LastLaunch, feed::now());
    return current->run(*graph, call);
}

} // namespace tenure
