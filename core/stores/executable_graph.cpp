#include <tenure/stores/executable_graph.h>

namespace tenure {

Result<std::shared_ptr<ExecutableGraph>> ExecutableGraph::create(Device& device, std::vector<Step> steps,
                                                                 std::vector<Tensor> tensors) {
    if (steps.empty() || !std::ranges::all_of(tensors, &Tensor::operator bool)) {
        return misuse("an executable graph was given no steps, or an empty tensor lease");
    }
    std::vector<Launch> launches;
    for (const auto& step : steps) {
        if (!step.kernel || &step.kernel.device() != &device) {
            return misuse("a step of an executable graph has no kernel on " + device.key().text());
        }
        launches.push_back({&step.kernel.module(), step.items, step.arguments});
    }
    TENURE_TRY(executable, device.instantiate(launches));
    auto graph = std::make_shared<ExecutableGraph>();
    graph->m_tensors = std::move(tensors);
    graph->m_steps = std::move(steps);
    graph->m_executable = std::move(executable);
    return graph;
}

bool ExecutableGraph::isValid() const {
    return m_executable && std::ranges::none_of(m_tensors, &Tensor::isSuperseded);
}

Status ExecutableGraph::launch(const std::shared_ptr<Stream>& stream) {
    if (!isValid()) return misuse("an executable graph was launched after one of its tensors had been replaced");
    if (!stream || &stream->device() != &m_steps.front().kernel.device()) {
        return misuse("an executable graph was launched without a stream of its own device");
    }
    TENURE_CHECK(stream->launch(*m_executable));
    m_streams.add(stream);
    for (const auto& step : m_steps) step.kernel.countLaunch();
    return {};
}

} // namespace tenure
