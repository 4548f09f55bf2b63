#include "trainer.h"

#include <cmath>
#include <numeric>

namespace tenure::demo {

std::vector<std::int32_t> drawTokens(std::mt19937_64& random, std::int64_t count) {
    std::vector<std::int32_t> tokens(static_cast<std::size_t>(count));
    for (auto& token : tokens) {
        const auto bits = random();
        token = static_cast<std::int32_t>(bits % kVocabulary >> (bits >> 32) % 10);
    }
    return tokens;
}

Result<std::unique_ptr<Trainer>> Trainer::create(Engine& engine, std::uint64_t seed) {
    auto trainer = std::make_unique<Trainer>();
    trainer->m_engine = &engine;
    TENURE_TRY(model, Model::load(engine, taggerNetwork(), seed));
    trainer->m_model = std::move(model);
    TENURE_TRY(gradients, engine.environs.create(trainer->m_model->owner(), "gradients"));
    trainer->m_gradients = std::move(gradients);
    return trainer;
}

Result<double> Trainer::evaluate(std::span<const std::int32_t> tokens, const std::function<void()>& afterNode) {
    std::vector<std::int32_t> tags;
    for (const auto token : tokens)
        tags.push_back(static_cast<std::int32_t>(static_cast<std::uint32_t>(token) * 0x9E3779B1U >> 16) % kTags);
    const auto& owner = m_model->owner();
    const auto stream = m_engine->stream(0);
    TENURE_TRY(inputs, m_engine->uploadTokens(owner, "tokens", tokens, stream));
    TENURE_TRY(labels, m_engine->uploadTokens(owner, "tags", tags, stream));
    Call call{.stream = stream,
              .inputs = {&inputs, &labels},
              .client = owner,
              .gradients = gradients(),
              .afterNode = afterNode};
    TENURE_CHECK(m_model->run("train", call));
    TENURE_TRY(losses, download(*stream, call.answer));
    return std::accumulate(losses.begin(), losses.end(), 0.0) / static_cast<double>(losses.size());
}

Result<double> Trainer::step(std::span<const std::int32_t> tokens, const std::function<void()>& afterNode) {
    auto loss = evaluate(tokens, afterNode);
    Status updated;
    if (loss) {
        const auto count = static_cast<double>(++m_updates);
        const auto rate = 0.01 * std::sqrt(1 - std::pow(0.999, count)) / (1 - std::pow(0.9, count));
        Call call{.stream = m_engine->stream(0), .gradients = gradients(), .scale = static_cast<float>(rate)};
        updated = m_model->run("update", call);
    }
    TENURE_CHECK(m_engine->environs.clear(gradients()));
    TENURE_CHECK(updated);
    return loss;
}

} // namespace tenure::demo
