#pragma once

#include <tenure/base/result.h>
#include <tenure/feed/writer.h>

#include <initializer_list>

namespace tenure::feed {

/// A row that is shown for as long as this object lives. Its owner serialises changes.
class Published {
public:
    Published() = default;
    /// Assigns the row's id and `since`.
    explicit Published(const Row& row) noexcept;
    Published(Published&& other) noexcept
        : m_id(other.m_id), m_domain(std::exchange(other.m_domain, nullptr)), m_slot(other.m_slot) {}
    Published& operator=(Published&& other) noexcept {
        Published taken(std::move(other));
        m_id = taken.m_id;
        std::swap(m_domain, taken.m_domain);
        std::swap(m_slot, taken.m_slot);
        return *this;
    }
    ~Published() {
        if (m_domain != nullptr) drop();
    }

    [[nodiscard]] Id id() const { return m_id; }

    /// The feed has the only copy of the row, so `change` is not called where there is none. It must take no lock.
    template <typename Edit> void edit(Edit change) noexcept {
        if (m_slot == kNoSlot || m_domain == nullptr || !active()) return;
        const std::scoped_lock lock(*m_domain);
        auto row = m_domain->published(m_slot);
        change(row);
        if (row != m_domain->published(m_slot)) m_domain->update(m_slot, row);
    }
    void setFlag(std::uint16_t bit, bool on) noexcept {
        edit([&](Row& row) { row.flags = on ? row.flags | bit : row.flags & ~bit; });
    }

private:
    void drop() noexcept;

    Id m_id = 0;
    Domain* m_domain = nullptr;
    Slot m_slot = kNoSlot;
};

/// Totals about one row, kept in shared memory. They are for readers alone: no decision of the program may rest on
/// them.
class Counters {
public:
    /// Without a subject, they can only be assigned to.
    Counters() = default;
    Counters(Id subject, std::initializer_list<Metric> metrics);
    Counters(Counters&& other) noexcept { *this = std::move(other); }
    Counters& operator=(Counters&& other) noexcept {
        std::swap(m_set, other.m_set);
        std::swap(m_private, other.m_private);
        return *this;
    }
    ~Counters();

    /// Starts to show a metric that was unknown so far.
    void enable(Metric metric) noexcept { m_set->metrics.fetch_or(1ULL << variantOf(metric)); }
    void set(Metric metric, std::uint64_t value) noexcept { at(metric).store(value, std::memory_order_relaxed); }
    /// For callers that exclude each other. To subtract, add the negation.
    void add(Metric metric, std::uint64_t change = 1) noexcept {
        set(metric, at(metric).load(std::memory_order_relaxed) + change);
    }
    /// Safe from any thread, as is `raise`.
    void addShared(Metric metric, std::uint64_t change = 1) noexcept {
        at(metric).fetch_add(change, std::memory_order_relaxed);
    }
    void raise(Metric metric, std::uint64_t value) noexcept {
        auto seen = at(metric).load(std::memory_order_relaxed);
        while (seen < value && !at(metric).compare_exchange_weak(seen, value, std::memory_order_relaxed)) {
        }
    }

private:
    Word& at(Metric metric) noexcept { return m_set->values[variantOf(metric)]; }

    CounterSet* m_set = nullptr;
    std::unique_ptr<CounterSet> m_private; ///< Takes the writes when the feed is off or full.
};

/// Writes a mark in the common domain.
void mark(const Row& row) noexcept;

} // namespace tenure::feed

namespace tenure {

/// Marks the start of step `number` of a training or serving loop.
void markStep(std::uint64_t number) noexcept;

/// Reports a refused call to the monitor, and gives the error to return. Call it with no domain locked.
[[nodiscard]] Failure misuse(std::string message, Id owner = 0);

} // namespace tenure
