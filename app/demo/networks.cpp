#include "networks.h"

#include "kernels/arithmetic.h"

#include <algorithm>
#include <cmath>

namespace tenure::demo {
namespace {

using Value = std::uint32_t;

/// Adds to a blueprint's last graph. Weights are shared by name among its graphs.
class Builder {
public:
    explicit Builder(std::string name) : blueprint{.name = std::move(name)} {}

    void begin(std::string graph, GraphOptions options = {}) {
        blueprint.graphs.push_back({std::move(graph), std::move(options), {}});
        m_inputs = 0;
    }

    std::size_t weight(const Blueprint::Weight& wanted) {
        auto& weights = blueprint.weights;
        auto found = std::ranges::find(weights, wanted.name, &Blueprint::Weight::name);
        if (found == weights.end()) found = weights.insert(found, wanted);
        return static_cast<std::size_t>(found - weights.begin());
    }

    Value add(Blueprint::Node node) {
        auto& nodes = blueprint.graphs.back().nodes;
        nodes.push_back(std::move(node));
        return static_cast<Value>(nodes.size() - 1);
    }
    [[nodiscard]] std::size_t weightOf(Value value) const {
        return blueprint.graphs.back().nodes[value].weights.front();
    }

    Value input(std::string name) { return add({.name = std::move(name), .operation = "input", .index = m_inputs++}); }

    Value embed(Value tokens, std::int64_t rows, std::int64_t width) {
        return add({"embed", "embedding", {tokens}, {weight({"embed.table", {rows, width}, 1})}});
    }

    Value linear(const std::string& name, Value x, std::int64_t from, std::int64_t to, Use use = Use::Temporary) {
        const float range = std::sqrt(3 / static_cast<float>(from));
        return add({name, "matmul", {x}, {weight({name + ".weight", {from, to}, range})}, use});
    }

    Value activate(const std::string& name, Value x, std::int64_t width) {
        return add({name + ".act", "bias_squareplus", {x}, {weight({name + ".bias", {width}, 0.1F})}});
    }

    /// `cached` is the layer's earlier keys and values, or nothing.
    Value transformerLayer(const std::string& name, Value x, Use keyUse, const std::vector<Value>& cached = {}) {
        constexpr std::int64_t kWide = std::int64_t{2} * kHeadWidth;
        const auto normal = add({name + ".norm", "layer_norm", {x}});
        std::vector operands{linear(name + ".query", normal, kHeadWidth, kHeadWidth),
                             linear(name + ".key", normal, kHeadWidth, kHeadWidth, keyUse),
                             linear(name + ".value", normal, kHeadWidth, kHeadWidth, keyUse)};
        operands.insert(operands.end(), cached.begin(), cached.end());
        const auto mixed = add({name + ".mix", "add", {x, add({name + ".attend", "attention", operands})}});
        const auto hidden = activate(name + ".up", linear(name + ".up", mixed, kHeadWidth, kWide), kWide);
        return add({name + ".out", "add", {mixed, linear(name + ".down", hidden, kWide, kHeadWidth)}});
    }

    Blueprint blueprint;

private:
    std::size_t m_inputs = 0;
};

} // namespace

Blueprint chatNetwork() {
    Builder b("chat-small");
    for (const bool isReply : {false, true}) {
        b.begin(isReply ? "reply" : "prompt", {{"shapes", "dynamic"}});
        auto x = b.embed(b.input("tokens"), kVocabulary, kHeadWidth);
        for (const std::string layer : {"layer0", "layer1"}) {
            x = isReply ? b.transformerLayer(layer, x, Use::Temporary,
                                             {b.input(layer + ".keys"), b.input(layer + ".values")})
                        : b.transformerLayer(layer, x, Use::KvCache);
        }
        b.add({"next", "softmax", {b.linear("head", x, kHeadWidth, 32)}, {}, Use::Answer});
    }
    return std::move(b.blueprint);
}

Blueprint summariserNetwork() {
    Builder b("summariser");
    b.begin("summarise", {{"shapes", "dynamic"}});
    const auto x = b.transformerLayer("encoder", b.embed(b.input("tokens"), kVocabulary, kHeadWidth), Use::Temporary);
    b.add({"summary", "mean_pool", {x}, {}, Use::Answer});
    return std::move(b.blueprint);
}

Blueprint rankerNetwork() {
    Builder b("ranker");
    b.begin("score", {{"capture", "on"}});
    const auto normal = b.add({"norm", "layer_norm", {b.embed(b.input("candidates"), kVocabulary, 48)}});
    const auto hidden = b.activate("hidden", b.linear("hidden", normal, 48, 96), 96);
    b.add({"scores", "softmax", {b.linear("head", hidden, 96, 16)}, {}, Use::Answer});
    return std::move(b.blueprint);
}

Blueprint taggerNetwork() {
    constexpr std::int64_t kNarrow = 32;
    constexpr std::int64_t kWide = 64;
    Builder b("tagger");
    b.begin("train", {{"loss", "cross entropy"}});
    const auto tokens = b.input("tokens");
    const auto tags = b.input("tags");
    const auto embedded = b.embed(tokens, kVocabulary, kNarrow);
    const auto sum0 = b.linear("hidden0", embedded, kNarrow, kWide);
    const auto hidden0 = b.activate("hidden0", sum0, kWide);
    const auto sum1 = b.linear("hidden1", hidden0, kWide, kWide);
    const auto hidden1 = b.activate("hidden1", sum1, kWide);
    const auto logits = b.linear("head", hidden1, kWide, kTags);
    const auto odds = b.add({"odds", "softmax", {logits}});
    b.add({"loss", "cross_entropy", {odds, tags}, {}, Use::Answer});

    const auto gradientOf = [&](Value node, const char* operation, std::vector<Value> inputs,
                                std::vector<std::size_t> weights = {}) {
        const auto weight = b.weightOf(node);
        b.add({b.blueprint.weights[weight].name + ".grad", operation, std::move(inputs), std::move(weights),
               Use::Gradient, weight});
    };
    const auto backThroughLinear = [&](const std::string& name, Value output, Value input, Value upstream) {
        gradientOf(output, "matmul_tn", {input, upstream});
        const auto flipped = b.add({name + ".flipped", "transpose", {}, {b.weightOf(output)}});
        return b.add({name + ".back", "matmul", {upstream, flipped}});
    };
    const auto backThroughActivation = [&](const std::string& name, Value output, Value input, Value upstream) {
        const auto back = b.add({name + ".act.back", "squareplus_grad", {upstream, input}, {b.weightOf(output)}});
        gradientOf(output, "column_sum", {back});
        return back;
    };
    auto back = b.add({"loss.back", "cross_entropy_grad", {odds, tags}});
    back = backThroughLinear("head", logits, hidden1, back);
    back = backThroughLinear("hidden1", sum1, hidden0, backThroughActivation("hidden1", hidden1, sum1, back));
    back = backThroughLinear("hidden0", sum0, embedded, backThroughActivation("hidden0", hidden0, sum0, back));
    gradientOf(embedded, "embedding_grad", {tokens, back}, {b.weightOf(embedded)});

    b.begin("update", {{"optimizer", "Adam"}});
    for (std::size_t index = 0; index < kTaggerParameters; ++index) {
        const auto weight = b.blueprint.weights[index];
        const auto moment = [&](const char* suffix) {
            return b.weight({weight.name + suffix, weight.shape, 0, Category::Optimizer});
        };
        const auto gradient = b.add({.name = weight.name + ".grad", .operation = "gradient", .index = index});
        b.add({weight.name + ".step", "adam_step", {gradient}, {index, moment(".mean"), moment(".variance")}});
    }
    return std::move(b.blueprint);
}

} // namespace tenure::demo
