#include <tenure/feed/writer.h>

#include <tenure/base/hash_map.h>
#include <tenure/feed/native_stack.h>
#include <tenure/feed/region.h>

#include <pthread.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>

namespace tenure::feed {
namespace {

constexpr std::uint64_t kTextBudgetBytes = TextLog::startOf(9); // 16 MiB
constexpr std::uint64_t kMaxCounterSets = CounterTable::startOf(10);

class Writer {
public:
    /// Outlives every static destructor that still frees something.
    static Writer*& instancePlace(std::string_view probedName = {}) {
        static auto* writer = new Writer(probedName);
        return writer;
    }
    static Writer& instance() { return *instancePlace(); }

    static void startAsProbe(std::string_view name) {
        if (auto*& writer = instancePlace(name); writer->m_pid != getpid()) writer = new Writer(name);
    }

    static void markExited() {
        if (watched != nullptr && watched->m_pid == getpid()) watched->m_region->markExited();
    }

    [[nodiscard]] bool active() const { return m_active; }
    [[nodiscard]] bool usesTsc() const { return m_usesTsc; }
    [[nodiscard]] Domain& common() const { return *m_common; }

    Ref intern(std::string_view text, TextForm form) {
        const std::scoped_lock lock(m_textLock);
        auto& refs = m_refs[variantOf(form)];
        if (const auto* known = lookUp(refs, text)) return *known;
        const auto length = static_cast<std::uint32_t>(text.size());
        auto start = m_textBytes;
        auto chunk = TextLog::chunkOf(start);
        if (start + sizeof length + length > TextLog::startOf(chunk + 1)) start = TextLog::startOf(++chunk);
        if (start >= kTextBudgetBytes) return kUnrecordedText;
        auto* bytes = elementOf<char>(m_region->header().texts, start);
        if (bytes == nullptr) return kUnrecordedText;

        const auto heading = length | (std::uint32_t{variantOf(form)} << kTextFormShift);
        std::memcpy(bytes, &heading, sizeof heading);
        std::memcpy(bytes + sizeof length, text.data(), length);
        refs.emplace(std::string_view(bytes + sizeof length, length), m_nextRef);
        m_textBytes = start + sizeof length + length;
        m_region->header().textBytes.store(m_textBytes, std::memory_order_release);
        return m_nextRef++;
    }

    std::shared_ptr<Domain> claimDomain() {
        if (!m_active) return std::make_shared<Domain>(nullptr, nullptr, false);
        const std::scoped_lock lock(m_mutex);
        const auto users = [](const auto& domain) { return domain.use_count() - 1; };
        const auto quietest = std::ranges::min_element(m_domains, {}, users);
        if (quietest != m_domains.end() && (users(*quietest) == 0 || m_domains.size() == kMaxDomains)) return *quietest;
        auto& header = m_region->header();
        m_domains.push_back(std::make_shared<Domain>(m_region.get(), &header.domains[m_domains.size()], m_usesTsc));
        header.domainCount.store(m_domains.size(), std::memory_order_release);
        return m_domains.back();
    }

    Domain& nextThreadDomain() noexcept try {
        const std::scoped_lock lock(m_threadMutex);
        auto& domain = m_threadDomains[m_threads++ % m_threadDomains.size()];
        if (!domain) domain = claimDomain();
        return *domain;
    } catch (const std::bad_alloc&) {
        return *m_common;
    }

    CounterSet* claimCounterSet() {
        const std::scoped_lock lock(m_mutex);
        if (!m_freeSets.empty()) {
            auto* set = m_freeSets.back();
            m_freeSets.pop_back();
            return set;
        }
        auto& header = m_region->header();
        if (m_counterSets == kMaxCounterSets) return nullptr;
        auto* set = elementOf<CounterSet>(header.counters, m_counterSets);
        if (set != nullptr) header.counterSets.store(++m_counterSets, std::memory_order_release);
        return set;
    }

    void returnCounterSet(CounterSet* set) {
        const std::scoped_lock lock(m_mutex);
        m_freeSets.push_back(set);
    }

private:
    explicit Writer(std::string_view probedName) {
        const int savedErrno = errno;
        const char* setting = secure_getenv("TENURE_FEED");
        if (setting == nullptr || std::string_view(setting) != "off") {
            m_usesTsc = tscIsStable();
            m_region = Region::create(m_usesTsc, probedName);
        }
        m_active = m_region != nullptr;
        m_domains.reserve(kMaxDomains);
        m_common = claimDomain();
        if (m_active && std::exchange(watched, this) == nullptr) {
            std::atexit(markExited);
            pthread_atfork(nullptr, nullptr, [] { watched->disown(); });
        }
        errno = savedErrno;
    }

    void disown() {
        if (!std::exchange(m_active, false)) return;
        m_region->disown();
        for (const auto& domain : m_domains) domain->disown();
    }

    /// Adds the element's chunk if need be. Null if there is no room.
    template <typename T, typename List> T* elementOf(List& list, std::uint64_t index) {
        const auto chunk = List::chunkOf(index);
        auto offset = list.chunks[chunk].load(std::memory_order_relaxed);
        if (offset == 0) {
            offset = m_region->extend(List::sizeOf(chunk) * sizeof(T));
            list.chunks[chunk].store(offset, std::memory_order_release);
        }
        return offset == 0 ? nullptr : m_region->at<T>(offset) + (index - List::startOf(chunk));
    }

    /// For the exit and fork handlers, which must not wait on the guard of `instance`.
    static inline Writer* watched = nullptr;

    std::unique_ptr<Region> m_region;
    pid_t m_pid = getpid();
    bool m_active = false;
    bool m_usesTsc = false;
    std::shared_ptr<Domain> m_common;

    std::mutex m_mutex;
    std::vector<std::shared_ptr<Domain>> m_domains;
    std::vector<CounterSet*> m_freeSets;
    std::uint64_t m_counterSets = 0;

    std::mutex m_threadMutex;
    std::array<std::shared_ptr<Domain>, 4> m_threadDomains;
    std::size_t m_threads = 0;

    alignas(64) ShortLock m_textLock;
    /// By form. The keys point into the feed.
    std::array<boost::unordered_flat_map<std::string_view, Ref, TextHash>, 3> m_refs;
    Ref m_nextRef = kUnrecordedText + 1;
    std::uint64_t m_textBytes = 0;
};

/// "Model::load" from "tenure::Result<int> tenure::demo::Model::load(int) const".
std::string_view shortFunctionName(std::string_view signature) {
    signature = signature.substr(0, signature.find('('));
    signature = signature.substr(signature.rfind(' ') + 1);
    const auto last = signature.rfind("::");
    const auto previous = last == std::string_view::npos || last == 0 ? last : signature.rfind("::", last - 1);
    return previous == std::string_view::npos ? signature : signature.substr(previous + 2);
}

} // namespace

bool active() noexcept {
    return Writer::instance().active();
}

void startAsProbe(std::string_view processName) {
    Writer::startAsProbe(processName);
}

void markExited() noexcept {
    Writer::markExited();
}

std::uint64_t now() noexcept {
    return readTicks(Writer::instance().usesTsc());
}

Ref intern(std::string_view text, TextForm form) noexcept {
    if (text.empty() || !active()) return 0;
    try {
        return Writer::instance().intern(text.substr(0, kMaxTextBytes), form);
    } catch (const std::bad_alloc&) {
        return kUnrecordedText;
    }
}

Ref internStack(std::span<const Ref> frames) noexcept {
    frames = frames.first(std::min(frames.size(), kMaxStackFrames));
    return intern({reinterpret_cast<const char*>(frames.data()), frames.size_bytes()}, TextForm::Stack);
}

Ref intern(const std::source_location& site) noexcept {
    if (takesNativeStacks() && site.line() != 0) return internNativeStack();
    struct Known {
        const char* function;
        std::uint_least32_t line;
        Ref ref;
    };
    thread_local std::array<Known, 64> recent{};
    auto& known = recent[site.line() % recent.size()];
    if (known.function == site.function_name() && known.line == site.line()) return known.ref;
    try {
        const auto frame = std::string(shortFunctionName(site.function_name())) + '\t' + site.file_name() + ':' +
                           std::to_string(site.line());
        known = {site.function_name(), site.line(), intern(frame)};
        return known.ref;
    } catch (const std::bad_alloc&) {
        return 0;
    }
}

Domain& commonDomain() {
    return Writer::instance().common();
}

Domain& threadDomain() noexcept {
    thread_local Domain* domain = nullptr;
    if (domain == nullptr) domain = &Writer::instance().nextThreadDomain();
    return *domain;
}

std::shared_ptr<Domain> claimDomain() {
    return Writer::instance().claimDomain();
}

CounterSet* claimCounterSet() noexcept {
    return active() ? Writer::instance().claimCounterSet() : nullptr;
}

void returnCounterSet(CounterSet* set) noexcept {
    try {
        if (active()) Writer::instance().returnCounterSet(set);
    } catch (const std::bad_alloc&) { // NOLINT(bugprone-empty-catch): the set just stays unused
    }
}

} // namespace tenure::feed
