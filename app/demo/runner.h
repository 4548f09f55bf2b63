#pragma once

#include "engine.h"

namespace tenure::demo {

/// What becomes of a node's output: the first of its attributes. The second is an input's position or an environ key.
enum class Use : std::uint8_t { Temporary, Answer, KvCache, Gradient };

/// One run of a graph. The runner takes a pointer to it, and returns when the stream has done the work.
struct Call {
    std::shared_ptr<Stream> stream;
    std::vector<const Tensor*> inputs;
    OwnerRef client; ///< Owns the answer.
    EnvironHandle gradients{};
    float scale = 0;
    std::function<void()> afterNode;

    Tensor answer;
    std::vector<Tensor> kvCache;
};

/// Runs a graph node by node, freeing each value after its last use. A graph with the option "capture" has fixed
/// shapes, so it is made into an executable graph once, and replayed.
class Runner final : public GraphRunner {
public:
    explicit Runner(Engine& engine) : m_engine(&engine) {}

    [[nodiscard]] std::string name() const override { return "stream runner"; }
    [[nodiscard]] Status run(Graph& graph, const std::any& call) override;

private:
    Status interpret(const Graph& graph, Call& call);
    Status replay(Graph& graph, Call& call);
    Result<std::shared_ptr<ExecutableGraph>> capture(const Graph& graph, const Call& call);

    Engine* m_engine;
    std::mutex m_replayMutex; ///< An executable graph has one set of buffers.
};

} // namespace tenure::demo
