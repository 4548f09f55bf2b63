#include "common/command_line.h"
#include "device_choice.h"
#include "server.h"

#include <csignal>
#include <format>

namespace tenure::demo {
namespace {

std::atomic<bool> interrupted = false;

struct Options {
    ServerOptions server;
    std::string device;
    std::optional<std::uint64_t> steps;
    std::uint64_t cacheCapacity = CacheBudget().entries;
};

template <typename... Arguments> void say(std::format_string<Arguments...> format, Arguments&&... arguments) {
    std::cout << std::format(format, std::forward<Arguments>(arguments)...) << '\n' << std::flush;
}

Status serve(const Options& options) {
    TENURE_TRY(choice, chooseDevice(options.device));
    TENURE_TRY(engine, Engine::create(choice.device, options.server.threads + 1, options.cacheCapacity));
    say("Process {} runs the {} scenario on {} ({}), because {}.", getpid(),
        kScenarios.at(static_cast<std::size_t>(options.server.scenario)).name, choice.device->key().text(),
        choice.device->description().name, choice.reason);

    Server server(*engine, options.server);
    std::uint64_t steps = 0;
    auto lastSaid = std::chrono::steady_clock::now();
    for (; !interrupted && steps != options.steps; ++steps) {
        TENURE_CHECK(server.step());
        const auto now = std::chrono::steady_clock::now();
        if (const auto loss = engine->resources.result<double>("loss");
            loss && now - lastSaid > std::chrono::seconds(10)) {
            say("Step {}: loss {:.3f}, {} requests answered.", steps + 1, *loss, server.totals().answered);
            lastSaid = now;
        }
    }
    TENURE_CHECK(server.shutDown());

    const auto& totals = server.totals();
    say("{} steps, {} requests answered (checksum {:.3f}), out of memory {} times.", steps, totals.answered,
        totals.checksum, totals.outOfMemory);
    if (!totals.losses.empty())
        say("Loss: {:.3f} at first, {:.3f} at last.", totals.losses.front(), totals.losses.back());
    say("Left over: {} blocks, {} kernels.", engine->pool.statistics().liveBlocks, engine->kernels.size());
    return {};
}

int run(int argc, char** argv) {
    Options options;
    std::vector<std::string> names;
    std::string footer = "Scenarios:";
    for (const auto& [name, description] : kScenarios) {
        names.emplace_back(name);
        footer += std::format("\n  {:<15}{}", name, description);
    }
    std::string scenario = names.front();
    bool flatOut = false;
    bool onlyCheck = false;
    const auto upTo = [](std::int64_t most) { return CLI::Range(std::int64_t{0}, most); };

    CLI::App app("A small model server that keeps its resources in Tenure's stores.", "tenure-demo");
    app.footer(footer);
    app.add_option("--scenario", scenario, "The fault to plant, if any")->check(CLI::IsMember(names));
    app.add_option("--steps", options.steps, "Stop after this many steps")->check(upTo(1'000'000'000));
    app.add_flag("--flat-out", flatOut, "Do not pace the steps");
    app.add_option("--device", options.device, "host or cuda[:N] (the first GPU if there is one)");
    app.add_option("--threads", options.server.threads, "Threads that answer requests (2)")->check(CLI::Range(1, 256));
    app.add_option("--cache-capacity", options.cacheCapacity, "Entries in the operator cache (500)")
        ->check(upTo(100'000'000));
    app.add_option("--seed", options.server.seed, "Decides the weights and the requests (1)");
    app.add_flag("--check", onlyCheck, "Only check the options and the device");
    if (const auto status = parseCommandLine(app, argc, argv)) return *status;
    options.server.scenario = static_cast<Scenario>(std::ranges::find(names, scenario) - names.begin());
    if (onlyCheck) options.steps = 0;
    if (flatOut) options.server.stepTime = {};

    for (const int number : {SIGINT, SIGTERM}) std::signal(number, [](int) { interrupted = true; });
    const auto served = serve(options);
    return served ? 0 : refuse(app.get_name(), served.error().message);
}

} // namespace
} // namespace tenure::demo

int main(int argc, char** argv) try { return tenure::demo::run(argc, argv); } catch (const std::exception& error) {
    return tenure::refuse("tenure-demo", error.what());
}
