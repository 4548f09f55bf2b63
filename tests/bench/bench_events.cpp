// What reporting costs the program.

#include "programs.h"

#include <tenure/analysis/format.h>

namespace tenure::bench {
namespace {

Body eventCost(const char* feed, unsigned threads, std::size_t live, const char* tracy = nullptr) {
    Words command{std::string("TENURE_FEED=") + feed, builtProgram("bench-event-cost"), std::to_string(threads),
                  std::to_string(live)};
    if (tracy != nullptr) command.emplace_back(tracy);
    return figureOf([=] { return std::stod(outputOf(command)); });
}

Body demoWith(const char* feed, unsigned threads) {
    auto command = flatOutDemo(200);
    command.insert(command.begin(), {"env", std::string("TENURE_FEED=") + feed});
    command.insert(command.end(), {"--threads", std::to_string(threads)});
    return running([=] { return command; });
}

} // namespace

void addEventComparisons() {
    const char* tracy = std::getenv("TENURE_TRACY");
    if (tracy == nullptr) leaveOut("Tracy", "TENURE_TRACY does not name libTracyClient.so");
    for (const unsigned threads : {1, 2}) {
        for (const std::size_t live : {1000, 100'000}) {
            if (tracy == nullptr) continue;
            compare({.work = "Event: cost added, " + formatCount(live) + " live" + onThreads(threads),
                     .subject = eventCost("on", threads, live),
                     .peers = {{"Tracy", eventCost("off", threads, live, tracy)}},
                     .limit = threads == 1 ? 0.5 : 0.1,
                     .baseline = eventCost("off", threads, live),
                     .difference = "Tracy reports address, size, thread and time. Tenure adds owner, name and site, "
                                   "and keeps a table of live blocks."});
        }
        compare({.work = "Event: the demo, flat out" + onThreads(threads),
                 .subject = demoWith("on", threads),
                 .peers = {{"the feed off", demoWith("off", threads)}},
                 .limit = 1.05});
    }
}

} // namespace tenure::bench
