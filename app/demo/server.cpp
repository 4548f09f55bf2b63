#include "server.h"

namespace tenure::demo {
namespace {

constexpr std::uint64_t kCycleSteps = 40; ///< Models come and go in a cycle of this many steps.
constexpr std::int64_t kBatchTokens = 2048;

} // namespace

Server::Server(Engine& engine, const ServerOptions& options)
    : m_engine(&engine), m_options(options), m_random(options.seed), m_barrier(options.threads + 2) {
    for (unsigned stream = 0; stream <= options.threads; ++stream)
        m_workers.emplace_back([this, stream] { work(stream); });
}

Server::~Server() {
    m_stopping = true;
    m_barrier.arrive_and_wait();
}

Status Server::step() {
    markStep(++m_step);
    m_stepStart = Clock::now();
    TENURE_CHECK(collectAnswers());
    endConversations();
    TENURE_CHECK(loadAndUnloadModels());
    planRequests();
    const bool oversized = m_options.scenario == Scenario::OutOfMemory && m_step % kCycleSteps == 4;
    m_batch = drawTokens(m_random, oversized ? 36 * kBatchTokens : kBatchTokens);
    if (oversized) {
        TENURE_CHECK(overreach());
    }

    m_barrier.arrive_and_wait();
    m_barrier.arrive_and_wait();

    std::this_thread::sleep_until(m_stepStart + m_options.stepTime);
    if (!m_loss) return tolerate(m_loss.error());
    m_totals.losses = {m_totals.losses.empty() ? *m_loss : m_totals.losses.front(), *m_loss};
    return m_engine->resources.setResult("loss", *m_loss);
}

/// An oversized batch is enough to fill the host device. To fill a real card would starve whoever shares it, so there
/// the tagger asks for its whole data set at once, which is refused before anything is taken.
Status Server::overreach() {
    if (!m_engine->device->isShared()) return {};
    const auto floats = static_cast<std::int64_t>(m_engine->device->description().capacityBytes / 2);
    const auto set = Tensor::create(m_engine->pool, m_trainer->model().owner(), "data set", {DataType::F32, {floats}},
                                    Category::Inputs);
    return set ? Status() : tolerate(set.error());
}

Status Server::shutDown() {
    auto collected = collectAnswers();
    m_conversations.clear();
    m_ranker.reset();
    m_summariser.reset();
    m_chat.reset();
    m_trainer.reset();
    return collected;
}

Status Server::tolerate(const Error& error) {
    if (error.code != ErrorCode::OutOfMemory) return Failure(error);
    ++m_totals.outOfMemory;
    return {};
}

Status Server::keepLoaded(std::unique_ptr<Model>& model, bool wanted, Blueprint (*describe)()) {
    if (!wanted) model.reset();
    if (!wanted || model) return {};
    auto loaded = Model::load(*m_engine, describe(), m_random());
    if (!loaded) return tolerate(loaded.error());
    model = std::move(*loaded);
    return {};
}

Status Server::loadAndUnloadModels() {
    if (!m_trainer) {
        TENURE_TRY(trainer, Trainer::create(*m_engine, m_random()));
        m_trainer = std::move(trainer);
    }
    const auto phase = m_step % kCycleSteps;
    const bool summarising = (phase >= 1 && phase < 5) || (phase >= 18 && phase < 33);
    if (m_summariser && !summarising && m_options.scenario == Scenario::StuckKernel) {
        // The planted fault: a reference is taken for a last summary, and never given back.
        TENURE_TRY(pooling, m_engine->acquireKernel(m_summariser->owner(), "mean_pool"));
        pooling.detach();
    }
    TENURE_CHECK(keepLoaded(m_chat, true, chatNetwork));
    TENURE_CHECK(keepLoaded(m_summariser, summarising, summariserNetwork));
    TENURE_CHECK(keepLoaded(m_ranker, phase >= 3 && phase < 26, rankerNetwork));
    // New weights arrive for the ranker, so its captured graph has to be built again.
    if (m_ranker && phase == 12) {
        if (const auto swapped = m_ranker->loadWeights(m_random()); !swapped) return tolerate(swapped.error());
    }
    return {};
}

void Server::endConversations() {
    for (auto next = m_conversations.begin(); next != m_conversations.end();) {
        const auto conversation = next++;
        if (conversation->lastStep >= m_step && !conversation->kvCache.empty()) continue;
        if (m_options.scenario == Scenario::Leak && m_random() % 3 != 0) {
            m_transcripts.splice(m_transcripts.end(), m_conversations, conversation);
        } else {
            m_conversations.erase(conversation);
        }
    }
}

/// Padding a request to one of four lengths keeps the number of plans small.
std::int64_t Server::drawLength(std::int64_t longest) {
    const auto length = static_cast<std::int64_t>(m_random() % static_cast<std::uint64_t>(longest)) + 1;
    const auto multiple = m_options.scenario == Scenario::Thrash ? 1 : longest / 4;
    return (length + multiple - 1) / multiple * multiple;
}

void Server::planRequests() {
    const auto ask = [&](const std::unique_ptr<Model>& model, std::string_view graph, std::int64_t length,
                         Conversation* about) {
        if (model) m_requests.push_back({model.get(), graph, drawTokens(m_random, length), about, {}});
    };
    for (auto& conversation : m_conversations) ask(m_chat, "reply", drawLength(32), &conversation);
    ask(m_chat, "prompt", drawLength(192),
        &m_conversations.emplace_back(Conversation{{}, m_step + 4 + (m_random() % 12)}));
    ask(m_summariser, "summarise", drawLength(96), nullptr);
    ask(m_summariser, "summarise", drawLength(96), nullptr);
    ask(m_ranker, "score", kRankerCandidates, nullptr);
    m_nextRequest = 0;
}

void Server::work(unsigned stream) {
    while (true) {
        m_barrier.arrive_and_wait();
        if (m_stopping) return;
        if (stream == 0) train();
        for (std::size_t index = 0; stream != 0 && (index = m_nextRequest++) < m_requests.size();) {
            std::this_thread::sleep_until(m_stepStart + (m_options.stepTime * index / m_requests.size()));
            m_requests[index].answer = answer(m_requests[index], m_engine->stream(stream));
        }
        m_barrier.arrive_and_wait();
    }
}

void Server::train() {
    constexpr int kPauses = 27; // A few more than the training graph has kernels.
    int done = 0;
    m_loss = m_trainer->step(
        m_batch, [&] { std::this_thread::sleep_until(m_stepStart + (m_options.stepTime * ++done / kPauses)); });
}

Result<Handle> Server::answer(const Request& request, const std::shared_ptr<Stream>& stream) {
    TENURE_TRY(tokens, m_engine->uploadTokens(m_client, "request", request.tokens, stream));
    Call call{.stream = stream, .inputs = {&tokens}, .client = m_client};
    if (request.conversation != nullptr) {
        for (const auto& cached : request.conversation->kvCache) call.inputs.push_back(&cached);
    }
    TENURE_CHECK(request.model->run(request.graph, call));
    if (!call.kvCache.empty()) request.conversation->kvCache = std::move(call.kvCache);
    return m_engine->resources.handles().store(m_client, std::string(request.graph) + " answer",
                                               std::make_shared<Tensor>(std::move(call.answer)));
}

/// Clients fetch their answers a step after they asked.
Status Server::collectAnswers() {
    auto& handles = m_engine->resources.handles();
    for (const auto& request : std::exchange(m_requests, {})) {
        if (!request.answer) {
            TENURE_CHECK(tolerate(request.answer.error()));
            continue;
        }
        TENURE_TRY(tensor, handles.get<Tensor>(*request.answer));
        TENURE_TRY(values, download(*m_engine->stream(0), *tensor));
        for (const double value : values) m_totals.checksum += value * value;
        ++m_totals.answered;
        TENURE_CHECK(handles.release(*request.answer));
    }
    return {};
}

} // namespace tenure::demo
