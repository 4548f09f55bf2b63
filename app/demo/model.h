#pragma once

#include "runner.h"

namespace tenure::demo {

/// A network, described before anything is taken for it.
struct Blueprint {
    struct Weight {
        std::string name;
        Shape shape;
        float range = 0; ///< Its values start uniform in plus or minus this.
        Category category = Category::Weights;
    };
    struct Node {
        std::string name;
        std::string operation;
        std::vector<std::uint32_t> inputs;
        std::vector<std::size_t> weights;
        Use use = Use::Temporary;
        std::size_t index = 0; ///< An input's position, or the weight that a gradient belongs to.
    };
    struct Graph {
        std::string name;
        GraphOptions options;
        std::vector<Node> nodes;
    };

    std::string name;
    std::vector<Weight> weights;
    std::vector<Graph> graphs;
};

/// A loaded network: its weights are in the tensor store and its graphs, named "model/graph", in the registry.
class Model {
public:
    /// A load that fails leaves nothing behind.
    [[nodiscard]] static Result<std::unique_ptr<Model>> load(Engine& engine, Blueprint blueprint, std::uint64_t seed);

    Model(Engine& engine, Blueprint blueprint);
    Model(const Model&) = delete;
    Model& operator=(const Model&) = delete;
    ~Model();

    [[nodiscard]] const OwnerRef& owner() const { return m_owner; }
    [[nodiscard]] const std::vector<NodeKey>& weights() const { return m_weights; }
    [[nodiscard]] Status run(std::string_view graph, Call& call) const;

    /// Makes the weights from `seed`, replacing any that are there.
    [[nodiscard]] Status loadWeights(std::uint64_t seed);

private:
    [[nodiscard]] std::string fullName(std::string_view graph) const {
        return m_blueprint.name + "/" + std::string(graph);
    }
    Status addGraph(const Blueprint::Graph& graph);

    Engine* m_engine;
    Blueprint m_blueprint;
    Owner m_owner;
    std::vector<NodeKey> m_weights;
};

} // namespace tenure::demo
