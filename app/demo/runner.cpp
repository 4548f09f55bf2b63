#include "runner.h"

#include "operators.h"

#include <deque>

namespace tenure::demo {
namespace {

Use useOf(const GraphNode& node) {
    return static_cast<Use>(node.attributes.at(0));
}

/// The tensors of one pass through a graph.
class Pass {
public:
    Pass(Engine& engine, const Graph& graph)
        : values(graph.nodes().size()), m_engine(&engine), m_graph(&graph), m_borrowed(values.size()) {}

    void borrow(std::size_t position, const Tensor* tensor) { m_borrowed[position] = tensor; }

    /// Plans a node and allocates its output.
    Result<ExecutableGraph::Step> prepare(std::size_t position, const Call& call, const OwnerRef& owner,
                                          Category category) {
        const auto& node = m_graph->nodes()[position];
        std::vector<const Tensor*> operands;
        operands.reserve(node.inputs.size() + node.tensors.size());
        for (const auto input : node.inputs)
            operands.push_back(m_borrowed[input] != nullptr ? m_borrowed[input] : &values[input]);
        for (const auto key : node.tensors) {
            TENURE_TRY(weight, m_engine->tensors.fetch(m_graph->owner(), key, m_engine->device->key()));
            operands.push_back(&leases.emplace_back(std::move(weight)));
        }
        OperatorKey key{.operation = node.operation};
        for (const auto* operand : operands) key.inputs.push_back(operand->spec());
        TENURE_TRY(plan, m_engine->resources.operators().findOrBuild(key, [&] { return planOperator(key); }));
        if (!plan->outputs.empty()) {
            TENURE_TRY(output,
                       Tensor::create(m_engine->pool, owner, node.name, plan->outputs.front(), category, call.stream));
            values[position] = std::move(output);
        }
        const Address output = values[position] ? values[position].address() : 0;
        return ExecutableGraph::Step{{}, plan->items, argumentsFor(*plan, operands, output, call.scale)};
    }

    std::vector<Tensor> values;
    std::deque<Tensor> leases; ///< On tensors of other streams, so they are kept until the work is done.

private:
    Engine* m_engine;
    const Graph* m_graph;
    std::vector<const Tensor*> m_borrowed;
};

Status runNodes(Engine& engine, const Graph& graph, Call& call, Pass& pass) {
    const auto& nodes = graph.nodes();
    std::vector<std::size_t> lastUse(nodes.size());
    for (std::size_t position = 0; position < nodes.size(); ++position) {
        for (const auto input : nodes[position].inputs) lastUse[input] = position;
    }
    for (std::size_t position = 0; position < nodes.size(); ++position) {
        const auto& node = nodes[position];
        if (node.operation == "input") {
            pass.borrow(position, call.inputs.at(static_cast<std::size_t>(node.attributes.at(1))));
            continue;
        }
        if (node.operation == "gradient") {
            TENURE_TRY(gradient, engine.environs.get(graph.owner(), call.gradients, node.attributes.at(1)));
            pass.borrow(position, &pass.leases.emplace_back(std::move(gradient)));
            continue;
        }
        constexpr std::array kCategoryByUse{Category::Activations, Category::Results, Category::KvCache,
                                            Category::Gradients};
        const auto use = useOf(node);
        const auto& owner = use == Use::Answer ? call.client : graph.owner();
        TENURE_TRY(step, pass.prepare(position, call, owner, kCategoryByUse.at(static_cast<std::size_t>(use))));
        TENURE_CHECK(node.kernel.launch(call.stream, step.items, step.arguments));
        if (use == Use::Gradient) {
            TENURE_CHECK(engine.environs.set(call.gradients, node.attributes.at(1), std::move(pass.values[position])));
        }
        if (call.afterNode) call.afterNode();
        for (const auto input : node.inputs) {
            if (lastUse[input] == position && useOf(nodes[input]) == Use::Temporary) pass.values[input] = {};
        }
    }
    for (std::size_t position = 0; position < nodes.size(); ++position) {
        if (useOf(nodes[position]) == Use::Answer) call.answer = std::move(pass.values[position]);
        if (useOf(nodes[position]) == Use::KvCache) call.kvCache.push_back(std::move(pass.values[position]));
    }
    return {};
}

} // namespace

Status Runner::run(Graph& graph, const std::any& call) {
    auto& details = *std::any_cast<Call*>(call);
    return graph.options().contains("capture") ? replay(graph, details) : interpret(graph, details);
}

Status Runner::interpret(const Graph& graph, Call& call) {
    Pass pass(*m_engine, graph);
    auto ran = runNodes(*m_engine, graph, call, pass);
    TENURE_CHECK(call.stream->synchronize());
    return ran;
}

/// The graph's one input is the executable's first tensor, and its answer the last.
Result<std::shared_ptr<ExecutableGraph>> Runner::capture(const Graph& graph, const Call& call) {
    Pass pass(*m_engine, graph);
    TENURE_TRY(input, Tensor::create(m_engine->pool, graph.owner(), graph.nodes().front().name,
                                     call.inputs.front()->spec(), Category::Inputs, call.stream));
    pass.values.front() = std::move(input);
    std::vector<ExecutableGraph::Step> steps;
    for (std::size_t position = 1; position < graph.nodes().size(); ++position) {
        TENURE_TRY(step, pass.prepare(position, call, graph.owner(), Category::Activations));
        TENURE_TRY(kernel, graph.nodes()[position].kernel.share(graph.owner()));
        step.kernel = std::move(kernel);
        steps.push_back(std::move(step));
    }
    pass.values.insert(pass.values.begin() + 1, std::move_iterator(pass.leases.begin()),
                       std::move_iterator(pass.leases.end()));
    // The buffers will be used on other streams, so this one must be done with their former occupants.
    TENURE_CHECK(call.stream->synchronize());
    return ExecutableGraph::create(*m_engine->device, std::move(steps), std::move(pass.values));
}

Status Runner::replay(Graph& graph, Call& call) {
    const std::scoped_lock lock(m_replayMutex);
    auto executable = graph.executable();
    if (!executable) {
        TENURE_TRY(captured, capture(graph, call));
        executable = captured;
        graph.setExecutable(executable);
    }
    const auto& input = executable->tensors().front();
    const auto& output = executable->tensors().back();
    TENURE_TRY(answer, Tensor::create(m_engine->pool, call.client, graph.nodes().back().name, output.spec(),
                                      Category::Results, call.stream));
    call.answer = std::move(answer);
    auto queued =
        call.stream->copy(input.address(), call.inputs.front()->address(), input.view().bytes)
            .and_then([&] { return executable->launch(call.stream); })
            .and_then([&] { return call.stream->copy(call.answer.address(), output.address(), output.view().bytes); });
    TENURE_CHECK(call.stream->synchronize());
    return queued;
}

} // namespace tenure::demo
