#pragma once

#include "networks.h"

#include <random>

namespace tenure::demo {

/// Token ids, the low ones far more often, as in a text.
[[nodiscard]] std::vector<std::int32_t> drawTokens(std::mt19937_64& random, std::int64_t count);

/// Teaches the tagger a fixed table of tags, on stream 0.
class Trainer {
public:
    [[nodiscard]] static Result<std::unique_ptr<Trainer>> create(Engine& engine, std::uint64_t seed);

    /// Runs forward and backward, leaves the gradients in the environ, and returns the mean loss.
    [[nodiscard]] Result<double> evaluate(std::span<const std::int32_t> tokens,
                                          const std::function<void()>& afterNode = {});
    /// Evaluates, updates the weights and clears the gradients. A step that fails clears them too.
    [[nodiscard]] Result<double> step(std::span<const std::int32_t> tokens,
                                      const std::function<void()>& afterNode = {});

    [[nodiscard]] const Model& model() const { return *m_model; }
    [[nodiscard]] EnvironHandle gradients() const { return m_gradients.handle(); }

private:
    Engine* m_engine = nullptr;
    std::unique_ptr<Model> m_model;
    Environ m_gradients;
    std::uint64_t m_updates = 0;
};

} // namespace tenure::demo
