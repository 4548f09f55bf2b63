#include "model.h"

#include "kernels/arithmetic.h"

#include <random>

namespace tenure::demo {

Model::Model(Engine& engine, Blueprint blueprint)
    : m_engine(&engine), m_blueprint(std::move(blueprint)), m_owner(m_blueprint.name),
      m_weights(m_blueprint.weights.size()) {
    std::ranges::generate(m_weights, newNodeKey);
}

Model::~Model() {
    for (const auto& graph : m_blueprint.graphs) m_engine->graphs.remove(fullName(graph.name));
    for (const auto key : m_weights) m_engine->tensors.remove(key);
}

Result<std::unique_ptr<Model>> Model::load(Engine& engine, Blueprint blueprint, std::uint64_t seed) {
    auto model = std::make_unique<Model>(engine, std::move(blueprint));
    TENURE_CHECK(model->loadWeights(seed));
    for (const auto& graph : model->m_blueprint.graphs) {
        TENURE_CHECK(model->addGraph(graph));
    }
    return model;
}

Status Model::loadWeights(std::uint64_t seed) {
    std::mt19937_64 seeds(seed);
    const auto stream = m_engine->stream(0);
    TENURE_TRY(random, m_engine->acquireKernel(m_owner, "random"));
    for (std::size_t index = 0; index < m_weights.size(); ++index) {
        const auto& weight = m_blueprint.weights[index];
        TENURE_TRY(tensor, Tensor::create(m_engine->pool, m_owner, weight.name, {DataType::F32, weight.shape},
                                          weight.category, stream));
        const KernelArguments arguments{.out = std::bit_cast<float*>(tensor.address()),
                                        .inner = static_cast<std::int64_t>(seeds() >> 32),
                                        .scale = weight.range};
        TENURE_CHECK(random.launch(stream, tensor.view().bytes / sizeof(float) / kTile, arguments));
        TENURE_CHECK(m_engine->tensors.insert(m_weights[index], std::move(tensor)));
    }
    return stream->synchronize();
}

Status Model::addGraph(const Blueprint::Graph& graph) {
    std::vector<GraphNode> nodes;
    for (const auto& described : graph.nodes) {
        auto& node = nodes.emplace_back(GraphNode{
            .name = described.name,
            .operation = described.operation,
            .inputs = described.inputs,
            .attributes = {static_cast<std::int64_t>(described.use), static_cast<std::int64_t>(described.index)}});
        for (const auto weight : described.weights) node.tensors.push_back(m_weights.at(weight));
        if (node.operation == "input" || node.operation == "gradient") continue;
        TENURE_TRY(kernel, m_engine->acquireKernel(m_owner, node.operation));
        node.kernel = std::move(kernel);
    }
    TENURE_TRY(id, m_engine->graphs.add(m_owner, fullName(graph.name), std::move(nodes), graph.options));
    TENURE_CHECK(m_engine->graphs.setSource(id, graph));
    return m_engine->graphs.markSaved(fullName(graph.name));
}

Status Model::run(std::string_view graph, Call& call) const {
    return m_engine->graphs.run(fullName(graph), &call);
}

} // namespace tenure::demo
