#include "watched.h"

#include "system.h"

#include <tenure/events/stack.h>
#include <tenure/feed/clock.h>

namespace tenure::probe {
namespace {

constinit ShortLock watchedLock;
constinit std::atomic<Watched*> watchedProcess = nullptr;
constinit bool isForkedChild = false;

} // namespace

Watched::Watched() : m_heap({}, "CPU allocator") {
    for (const char* variable : {"PYTORCH_CUDA_ALLOC_CONF", "PYTORCH_ALLOC_CONF"}) {
        if (const char* value = std::getenv(variable)) note(Topic::Setting, variable, value);
    }
}

ShortLock& Watched::mutex() {
    return watchedLock;
}

Watched& Watched::instance() {
    if (watchedProcess.load(std::memory_order_relaxed) == nullptr) [[unlikely]] {
        feed::startAsProbe(processName(isForkedChild));
        feed::forgetDevices();
        watchedProcess = new Watched;
    }
    return *watchedProcess.load(std::memory_order_relaxed);
}

bool Watched::exists() noexcept {
    return watchedProcess != nullptr;
}

/// The parent's may have been in mid-change, so it is left as it is.
void Watched::forget() noexcept {
    watchedProcess = nullptr;
    watchedLock.unlock();
    isForkedChild = true;
}

Allocator& Watched::mappings() {
    return m_mappings ? *m_mappings : m_mappings.emplace(DeviceKey(), "mapped");
}

Allocator& Watched::card(std::uint32_t index) {
    return m_cards.try_emplace(index, DeviceKey{DeviceKind::Cuda, index}, "caching allocator").first->second;
}

BlockLabel Watched::labelHere(DeviceKind device) {
    BlockLabel label;
    if (!PythonStacks::canRead()) return label;
    if (const auto stack = m_stacks.current()) {
        label.stack = stack->ref;
        label.category = stack->category;
    } else {
        // A backward pass on the CPU runs on the caller's thread.
        const auto text = device == DeviceKind::Cuda ? kNoPythonStack : "worker thread\tno Python frames";
        label.stack = feed::intern(text);
        label.category = categoryOf(text);
    }
    m_weightsAllocated += label.category == Category::Weights ? 1 : 0;
    return label;
}

std::uint64_t Watched::addName(std::string_view name, std::string_view type, std::string_view owner,
                               Category category) {
    auto known = m_owners.find(owner);
    if (known == m_owners.end())
        known = m_owners.emplace(owner, Row{.label = feed::intern(owner), .kind = Kind::Owner}).first;
    m_names.push_back({known->second.id(), BlockLabel(name, category, type)});
    return m_names.size() - 1;
}

void Watched::applyName(std::uint64_t address, std::uint64_t name) {
    const auto& [owner, label] = m_names.at(name);
    for (auto& [index, allocator] : m_cards) {
        if (allocator.rename(address, owner, label)) return;
    }
    if (!m_heap.rename(address, owner, label) && m_mappings) m_mappings->rename(address, owner, label);
}

std::uint64_t Watched::openSpan(std::string_view name, std::uint64_t thread) {
    constexpr std::size_t kMostOpen = 4096;
    if (m_spans.size() == kMostOpen) m_spans.erase(m_spans.begin());
    feed::Published span({.target = thread, .label = feed::intern(name), .kind = Kind::Span});
    const auto id = span.id();
    m_spans.emplace(id, std::move(span));
    return id;
}

void Watched::note(Topic topic, std::string_view text, std::string_view value) {
    if (m_notes.contains(text)) return;
    m_notes.emplace(text, Row{.label = feed::intern(text),
                              .detail = feed::intern(value),
                              .kind = Kind::Note,
                              .variant = variantOf(topic)});
}

void Watched::lookedUp(std::string_view cache, bool tellsOfHits, bool hit, std::string_view key,
                       std::chrono::nanoseconds cost) {
    auto& ledger =
        m_caches
            .try_emplace(std::string(cache),
                         feed::CacheDescription{.name = cache, .tellsOfHits = tellsOfHits, .tellsOfEvictions = false})
            .first->second;
    if (key.empty()) return ledger.lookedUp(hit);
    const auto text = feed::intern(key);
    auto& domain = feed::commonDomain();
    const std::scoped_lock lock(domain);
    ledger.lookedUp(domain, TextHash()(key), hit, text);
    ledger.inserted(domain, TextHash()(key), 0, cost);
}

void Watched::step() {
    sampleResident(true);
    markStep(++m_steps);
}

void Watched::sampleResident(bool isStep) {
    const auto now = feed::nanosecondsOf(CLOCK_MONOTONIC);
    if (isStep) m_steppedAt = now;
    if (m_firstSteppedAt == 0) m_firstSteppedAt = m_steppedAt;
    // Enough samples to judge a short run by, and few enough to cost a long one nothing.
    const auto period = std::min((now - m_firstSteppedAt) / 40, 100 * kMillisecond);
    if (isStep ? now - m_sampledAt < period : now - m_steppedAt < 5 * kSecond) return;
    m_sampledAt = now;
    if (const auto resident = privateResidentBytes())
        m_heap.sampledResident(*resident - std::min(*resident, m_heap.liveBytes()));
}

} // namespace tenure::probe
