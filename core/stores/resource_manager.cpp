#include <tenure/stores/resource_manager.h>

#include <algorithm>

namespace tenure {

ResourceManager::ResourceManager(CacheBudget operatorBudget, Policy policy) : m_operators(operatorBudget, policy) {}

ResourceManager::~ResourceManager() {
    while (!m_backends.empty()) {
        const auto cached = m_backends.extract(m_backends.begin());
        if (!isCached(*cached.mapped().backend)) cached.mapped().backend->clearResources();
    }
}

bool ResourceManager::isCached(const Backend& backend) const {
    return std::ranges::any_of(m_backends, [&](const auto& each) { return each.second.backend.get() == &backend; });
}

Status ResourceManager::cacheBackend(DeviceKey device, std::shared_ptr<Backend> backend) {
    if (!backend) return misuse("a null back end was cached for " + device.text());
    feed::Published row({.parent = feed::publishDevice({.key = device}),
                         .label = feed::intern(backend->name()),
                         .detail = feed::intern("back end"),
                         .kind = Kind::Service});
    CachedBackend cached{std::move(backend), std::move(row)};
    std::unique_lock lock(m_mutex);
    std::swap(m_backends[device], cached);
    m_backendLedger.holds(m_backends.size(), 0);
    const bool retired = cached.backend && !isCached(*cached.backend);
    lock.unlock();
    if (retired) cached.backend->clearResources();
    return {};
}

std::shared_ptr<Backend> ResourceManager::backend(DeviceKey device) {
    const std::scoped_lock lock(m_mutex);
    const auto* cached = lookUp(m_backends, device);
    m_backendLedger.lookedUp(cached != nullptr);
    return cached != nullptr ? cached->backend : nullptr;
}

Status ResourceManager::setResult(std::string_view name, std::any value) {
    if (name.empty() || !value.has_value()) return misuse("a result was set with an empty name or value");
    auto held = std::make_shared<const std::any>(std::move(value));
    const std::scoped_lock lock(m_mutex);
    m_results[std::string(name)].swap(held);
    return {};
}

Result<std::shared_ptr<const std::any>> ResourceManager::findResult(std::string_view name) const {
    const std::scoped_lock lock(m_mutex);
    if (const auto* value = lookUp(m_results, name)) return *value;
    return fail(ErrorCode::NotFound, "there is no result named \"" + std::string(name) + "\"");
}

ExecutionSettings ResourceManager::settings() const {
    const std::scoped_lock lock(m_mutex);
    return m_settings;
}

void ResourceManager::setSettings(ExecutionSettings settings) {
    const std::scoped_lock lock(m_mutex);
    m_settings = std::move(settings);
}

bool ResourceManager::autoInfer() const {
    const std::scoped_lock lock(m_mutex);
    return m_settings.autoInfer;
}

void ResourceManager::setAutoInfer(bool on) {
    const std::scoped_lock lock(m_mutex);
    m_settings.autoInfer = on;
}

} // namespace tenure
