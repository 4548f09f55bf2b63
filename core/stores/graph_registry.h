#pragma once

#include <tenure/stores/graph.h>

#include <any>
#include <set>

namespace tenure {

/// The engine's context, into which graphs are saved. The program derives from it.
class GraphSession {
public:
    virtual ~GraphSession() = default;
    [[nodiscard]] virtual std::string name() const = 0;
};

/// Runs graphs. The program derives from it, and decides what `call` carries.
class GraphRunner {
public:
    virtual ~GraphRunner() = default;
    [[nodiscard]] virtual std::string name() const = 0;
    [[nodiscard]] virtual Status run(Graph& graph, const std::any& call) = 0;
};

/// Named graphs, the source graphs that they were made from, one graph session and one runner. Thread-safe.
class GraphRegistry {
public:
    /// Ids count up from `firstId` and never wrap.
    explicit GraphRegistry(GraphId firstId = GraphId{1});
    GraphRegistry(const GraphRegistry&) = delete;
    GraphRegistry& operator=(const GraphRegistry&) = delete;
    /// Lets go of the runner, then the graph session, then the graphs.
    ~GraphRegistry();

    /// A graph of the same name is replaced, and loses its source graph and its place in the saved set.
    [[nodiscard]] Result<GraphId> add(const OwnerRef& owner, std::string_view name, std::vector<GraphNode> nodes,
                                      GraphOptions options = {}, const Site& site = Site::current());
    [[nodiscard]] Result<std::shared_ptr<Graph>> get(std::string_view name) const;
    /// In order of name.
    [[nodiscard]] std::vector<std::shared_ptr<Graph>> list() const;
    bool remove(std::string_view name);
    void clear();

    [[nodiscard]] Status setSource(GraphId id, std::any source);
    [[nodiscard]] Result<std::shared_ptr<const std::any>> source(GraphId id) const;
    void clearSources();

    /// Notes that the graph has been saved into the present graph session.
    [[nodiscard]] Status markSaved(std::string_view name);
    [[nodiscard]] std::set<std::string> saved() const;

    /// Replacing or deleting the graph session empties the saved set.
    [[nodiscard]] Status setSession(std::shared_ptr<GraphSession> session);
    [[nodiscard]] std::shared_ptr<GraphSession> session() const;
    void deleteSession();

    [[nodiscard]] Status setRunner(std::shared_ptr<GraphRunner> runner);
    [[nodiscard]] std::shared_ptr<GraphRunner> runner() const;
    void deleteRunner();

    /// Runs a graph through the runner, on the calling thread and with no lock held.
    [[nodiscard]] Status run(std::string_view name, const std::any& call = {});

private:
    struct Entry {
        std::shared_ptr<Graph> graph;
        std::shared_ptr<const std::any> source;
        bool saved = false;
    };
    using Entries = std::map<std::string, Entry, std::less<>>;
    template <typename T> struct Installed {
        std::shared_ptr<T> object;
        feed::Published row;
    };

    [[nodiscard]] Entries::node_type unlink(Entries::iterator entry);
    void swapSession(Installed<GraphSession> session);
    void swapRunner(Installed<GraphRunner> runner);

    mutable std::mutex m_mutex;
    std::int64_t m_lastId;
    Entries m_entries;
    std::map<GraphId, Entry*> m_byId;
    Installed<GraphSession> m_session;
    Installed<GraphRunner> m_runner;
};

} // namespace tenure
