#pragma once

#include "scenario.h"
#include "trainer.h"

#include <barrier>
#include <list>
#include <thread>

namespace tenure::demo {

struct ServerOptions {
    Scenario scenario = Scenario::Steady;
    unsigned threads = 2; ///< Those that answer requests. Training has one more.
    std::uint64_t seed = 1;
    std::chrono::milliseconds stepTime{1000}; ///< A step's work is spread over this long. Zero is flat out.
};

struct ServerTotals {
    std::uint64_t answered = 0;
    std::uint64_t outOfMemory = 0; ///< Requests, loads and training steps that the device had no room for.
    double checksum = 0;           ///< Of the answers. It depends on the seed, and not on threads or timing.
    std::vector<double> losses;    ///< The first and the latest.
};

/// A model server. In each step it loads or unloads models, trains the tagger on one batch, and answers some requests.
class Server {
public:
    /// The engine needs `options.threads + 1` streams.
    Server(Engine& engine, const ServerOptions& options);
    Server(const Server&) = delete;
    Server& operator=(const Server&) = delete;
    ~Server();

    [[nodiscard]] Status step();
    /// Gives back all that the server knows it holds.
    [[nodiscard]] Status shutDown();
    [[nodiscard]] const ServerTotals& totals() const { return m_totals; }

private:
    using Clock = std::chrono::steady_clock;

    struct Conversation {
        std::vector<Tensor> kvCache;
        std::uint64_t lastStep = 0;
    };
    struct Request {
        const Model* model = nullptr;
        std::string_view graph;
        std::vector<std::int32_t> tokens;
        Conversation* conversation = nullptr;
        Result<Handle> answer;
    };

    Status loadAndUnloadModels();
    Status keepLoaded(std::unique_ptr<Model>& model, bool wanted, Blueprint (*describe)());
    Status overreach();
    void endConversations();
    void planRequests();
    [[nodiscard]] std::int64_t drawLength(std::int64_t longest);
    void work(unsigned stream);
    void train();
    Result<Handle> answer(const Request& request, const std::shared_ptr<Stream>& stream);
    Status collectAnswers();
    /// A server outlives a full device, but nothing else.
    Status tolerate(const Error& error);

    Engine* m_engine;
    ServerOptions m_options;
    ServerTotals m_totals;
    std::mt19937_64 m_random;
    std::uint64_t m_step = 0;
    Clock::time_point m_stepStart;

    Owner m_client{"clients"};
    std::unique_ptr<Trainer> m_trainer;
    std::unique_ptr<Model> m_chat;
    std::unique_ptr<Model> m_summariser;
    std::unique_ptr<Model> m_ranker;
    std::list<Conversation> m_conversations;
    std::list<Conversation> m_transcripts; ///< The planted leak: nothing ever reads or empties it.

    // Between the two barriers of a step, each of these belongs to one worker.
    std::vector<Request> m_requests;
    std::vector<std::int32_t> m_batch;
    Result<double> m_loss;

    std::atomic<std::size_t> m_nextRequest = 0;
    bool m_stopping = false;
    std::barrier<> m_barrier;
    std::vector<std::jthread> m_workers;
};

} // namespace tenure::demo
