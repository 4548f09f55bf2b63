#include <tenure/feed/published.h>

namespace tenure::feed {

// These test `active` before locking: in a forked child the lock may belong to a thread that no longer exists.

Published::Published(const Row& row) noexcept {
    if (!active()) {
        m_id = takeIds(1);
        return;
    }
    // Many threads may refer to kernels at once, and no row depends on such a hold.
    m_domain = row.kind == Kind::Hold && row.is(Role::KernelReference) ? &threadDomain() : &commonDomain();
    const std::scoped_lock lock(*m_domain);
    auto numbered = row;
    m_id = numbered.id = m_domain->newId();
    m_slot = m_domain->add(numbered);
}

void Published::drop() noexcept {
    if (!active()) return;
    const std::scoped_lock lock(*m_domain);
    m_domain->drop(m_slot);
}

void mark(const Row& row) noexcept {
    if (!active()) return;
    auto& domain = commonDomain();
    const std::scoped_lock lock(domain);
    domain.mark(row);
}

Counters::Counters(Id subject, std::initializer_list<Metric> metrics) : m_set(claimCounterSet()) {
    if (m_set == nullptr) {
        m_private = std::make_unique<CounterSet>();
        m_set = m_private.get();
    }
    for (auto& value : m_set->values) value.store(0, std::memory_order_release);
    m_set->metrics = 0;
    for (const auto metric : metrics) enable(metric);
    m_set->subject = subject;
    m_set->id = takeIds(kMetrics);
}

Counters::~Counters() {
    if (m_set == nullptr) return;
    m_set->id = 0;
    if (!m_private) returnCounterSet(m_set);
}

} // namespace tenure::feed

namespace tenure {

void markStep(std::uint64_t number) noexcept {
    feed::mark({.amount = number, .kind = Kind::Step});
}

Failure misuse(std::string message, Id owner) {
    feed::mark({.owner = owner, .label = feed::intern(message), .kind = Kind::Misuse});
    return fail(ErrorCode::Misuse, std::move(message));
}

} // namespace tenure
