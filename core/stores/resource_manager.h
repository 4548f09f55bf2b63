#pragma once

#include <tenure/stores/handle_table.h>
#include <tenure/stores/operator_cache.h>

#include <any>
#include <map>

namespace tenure {

/// What executes work on one device. The program derives from it.
class Backend {
public:
    virtual ~Backend() = default;
    [[nodiscard]] virtual std::string name() const = 0;
    /// Called once, when the manager is destroyed or the back end is replaced.
    virtual void clearResources() noexcept = 0;
};

enum class ExecutionMode : std::uint8_t { Graph, Eager };

struct ExecutionSettings {
    ExecutionMode mode = ExecutionMode::Graph;
    std::string backendPolicy = "default";
    bool autoInfer = true; ///< Whether output shapes are inferred, or must be given.
};

/// The resources of one execution context. Thread-safe.
class ResourceManager {
public:
    explicit ResourceManager(CacheBudget operatorBudget = {}, Policy policy = Policy::Adaptive);
    ResourceManager(const ResourceManager&) = delete;
    ResourceManager& operator=(const ResourceManager&) = delete;
    ~ResourceManager();

    [[nodiscard]] HandleTable& handles() { return m_handles; }
    [[nodiscard]] OperatorCache& operators() { return m_operators; }

    [[nodiscard]] Status cacheBackend(DeviceKey device, std::shared_ptr<Backend> backend);
    /// Null on a miss.
    [[nodiscard]] std::shared_ptr<Backend> backend(DeviceKey device);

    [[nodiscard]] Status setResult(std::string_view name, std::any value);
    template <typename T> [[nodiscard]] Result<T> result(std::string_view name) const {
        TENURE_TRY(value, findResult(name));
        if (const auto* typed = std::any_cast<T>(value.get())) return *typed;
        return misuse("the result \"" + std::string(name) + "\" was read as another type than it holds");
    }

    [[nodiscard]] ExecutionSettings settings() const;
    void setSettings(ExecutionSettings settings);
    [[nodiscard]] bool autoInfer() const;
    void setAutoInfer(bool on);

private:
    struct CachedBackend {
        std::shared_ptr<Backend> backend;
        feed::Published row;
    };

    [[nodiscard]] Result<std::shared_ptr<const std::any>> findResult(std::string_view name) const;
    /// One back end may serve several devices. Needs the mutex.
    [[nodiscard]] bool isCached(const Backend& backend) const;

    HandleTable m_handles;
    OperatorCache m_operators;
    mutable std::mutex m_mutex;
    feed::CacheLedger m_backendLedger{{.name = "back ends", .policy = "one per device"}};
    std::map<DeviceKey, CachedBackend> m_backends;
    TextMap<std::shared_ptr<const std::any>> m_results;
    ExecutionSettings m_settings;
};

} // namespace tenure
