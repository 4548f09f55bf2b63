#include "support/devices.h"

#include <thread>

namespace tenure::test {
namespace {

std::vector<GraphNode> oneNode() {
    return std::vector<GraphNode>(1);
}

/// Writes its name when it is destroyed.
class Farewell {
public:
    Farewell(std::string* log, const char* name) : m_log(log), m_name(name) {}
    Farewell(const Farewell&) = delete;
    Farewell& operator=(const Farewell&) = delete;
    ~Farewell() {
        if (m_log != nullptr) m_log->append(m_name).append(" ");
    }

private:
    std::string* m_log;
    const char* m_name;
};

struct NotingSession final : GraphSession {
    explicit NotingSession(std::string* log = nullptr) : farewell(log, "session") {}
    [[nodiscard]] std::string name() const override { return "noting"; }
    Farewell farewell;
};

struct NotingRunner final : GraphRunner {
    explicit NotingRunner(std::string* log = nullptr) : farewell(log, "runner") {}
    [[nodiscard]] std::string name() const override { return "noting"; }
    Status run(Graph& graph, const std::any& /*call*/) override {
        ran = graph.name();
        return {};
    }
    Farewell farewell;
    std::string ran;
};

} // namespace

class TestGraphRegistry : public QObject {
    Q_OBJECT

private slots:
    void graphsAreAddedListedReplacedAndRemoved() {
        GraphRegistry registry;
        const auto first = need(registry.add({}, "b", oneNode(), {{"precision", "fp16"}}));
        const auto held = need(registry.get("b"));
        need(registry.add({}, "a", oneNode()));
        const auto second = need(registry.add({}, "b", oneNode()));
        QVERIFY(GraphId{0} < first && first < second);
        QCOMPARE(held->options().at("precision"), "fp16");
        QCOMPARE(registry.list().size(), 2U);
        QVERIFY(registry.list().back()->id() == second);
        QVERIFY(registry.remove("a") && !registry.remove("a"));
        registry.clear();
        QVERIFY(failsWith(registry.get("b"), ErrorCode::NotFound));
    }

    void replacingANameDropsItsSourceGraph() {
        GraphRegistry registry;
        const auto source = std::make_shared<int>(1);
        const auto id = need(registry.add({}, "net", oneNode()));
        need(registry.setSource(id, source));
        QVERIFY(std::any_cast<std::shared_ptr<int>>(*need(registry.source(id))) == source);
        const auto next = need(registry.add({}, "net", oneNode()));
        QCOMPARE(source.use_count(), 1);
        QVERIFY(failsWith(registry.source(id), ErrorCode::NotFound));
        need(registry.setSource(next, source));
        registry.clearSources();
        QCOMPARE(source.use_count(), 1);
    }

    void theSavedSetGoesWithItsGraphSession() {
        GraphRegistry registry;
        need(registry.add({}, "net", oneNode()));
        QVERIFY(failsWith(registry.markSaved("net"), ErrorCode::Misuse));
        need(registry.setSession(std::make_shared<NotingSession>()));
        need(registry.markSaved("net"));
        need(registry.setSession(registry.session()));
        QCOMPARE(registry.saved(), std::set<std::string>{"net"});
        need(registry.setSession(std::make_shared<NotingSession>()));
        QVERIFY(registry.saved().empty());
        need(registry.markSaved("net"));
        registry.deleteSession();
        QVERIFY(registry.saved().empty() && !registry.session());
    }

    void theSavedSetIsLocked() {
        GraphRegistry registry;
        need(registry.setSession(std::make_shared<NotingSession>()));
        std::vector<std::jthread> threads;
        threads.reserve(4);
        for (int thread = 0; thread < 4; ++thread) {
            threads.emplace_back([&, thread] {
                for (int turn = 0; turn < 50; ++turn) {
                    const auto name = std::to_string((thread * 100) + turn);
                    need(registry.add({}, name, oneNode()));
                    if (!registry.saved().contains(name)) need(registry.markSaved(name));
                }
            });
        }
        threads.clear();
        QCOMPARE(registry.saved().size(), 200U);
    }

    void idsDoNotOverflow() {
        GraphRegistry past32Bits(GraphId{std::numeric_limits<std::int32_t>::max()});
        need(past32Bits.add({}, "a", oneNode()));
        QVERIFY(need(past32Bits.add({}, "b", oneNode())) == GraphId{1LL << 31});
        GraphRegistry atTheEnd(GraphId{std::numeric_limits<std::int64_t>::max()});
        need(atTheEnd.add({}, "a", oneNode()));
        QVERIFY(failsWith(atTheEnd.add({}, "b", oneNode()), ErrorCode::Misuse));
    }

    void teardownGoesRunnerSessionGraphs() {
        std::string order;
        {
            GraphRegistry registry;
            need(registry.setSource(need(registry.add({}, "net", oneNode())),
                                    std::make_shared<Farewell>(&order, "graphs")));
            need(registry.setSession(std::make_shared<NotingSession>(&order)));
            need(registry.setRunner(std::make_shared<NotingRunner>(&order)));
        }
        QCOMPARE(order, "runner session graphs ");
    }

    void graphsRunThroughTheRunnerInPlace() {
        GraphRegistry registry;
        need(registry.add({}, "net", oneNode()));
        QVERIFY(failsWith(registry.run("net"), ErrorCode::Misuse));
        const auto runner = std::make_shared<NotingRunner>();
        need(registry.setRunner(std::make_shared<NotingRunner>()));
        need(registry.setRunner(runner));
        need(registry.run("net"));
        QCOMPARE(runner->ran, "net");
        registry.deleteRunner();
        QVERIFY(!registry.runner());
    }

    void misuseChangesNothing() {
        GraphRegistry registry;
        auto cyclic = oneNode();
        cyclic.front().inputs = {0};
        QVERIFY(failsWith(registry.add({}, "", oneNode()), ErrorCode::Misuse));
        QVERIFY(failsWith(registry.add({}, "empty", {}), ErrorCode::Misuse));
        QVERIFY(failsWith(registry.add({}, "cyclic", std::move(cyclic)), ErrorCode::Misuse));
        QVERIFY(failsWith(registry.setSource(GraphId{9}, 1), ErrorCode::Misuse));
        QVERIFY(failsWith(registry.setSession(nullptr), ErrorCode::Misuse));
        QVERIFY(failsWith(registry.setRunner(nullptr), ErrorCode::Misuse));
        QVERIFY(registry.list().empty());
    }
};

TENURE_TEST(TestGraphRegistry)

} // namespace tenure::test

#include "test_graph_registry.moc"
