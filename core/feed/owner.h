#pragma once

#include <tenure/feed/published.h>

#include <source_location>
#include <string>

namespace tenure {

/// Where a resource was taken. Every call that takes one defaults it to its caller.
using Site = std::source_location;

/// Keeps an owner's name known to the monitor without keeping it open. Empty means "no owner".
class OwnerRef {
public:
    OwnerRef() = default;
    OwnerRef(const OwnerRef& other) noexcept : m_state(other.m_state) {
        if (m_state != nullptr) m_state->references.fetch_add(1, std::memory_order_relaxed);
    }
    OwnerRef(OwnerRef&& other) noexcept : m_state(std::exchange(other.m_state, nullptr)) {}
    OwnerRef& operator=(OwnerRef other) noexcept {
        std::swap(m_state, other.m_state);
        return *this;
    }
    ~OwnerRef() {
        if (m_state != nullptr && m_state->references.fetch_sub(1, std::memory_order_acq_rel) == 1) destroy();
    }

    explicit operator bool() const { return m_state != nullptr; }
    [[nodiscard]] Id id() const { return m_state != nullptr ? m_state->id : 0; }
    [[nodiscard]] std::string name() const { return m_state != nullptr ? m_state->name : "no owner"; }

    /// The row that says this owner holds `target` once.
    [[nodiscard]] Row hold(Role role, Id target, Ref stack) const {
        return {.owner = id(),
                .target = target,
                .amount = 1,
                .label = m_state != nullptr ? m_state->label : 0,
                .stack = stack,
                .kind = Kind::Hold,
                .variant = variantOf(role)};
    }

private:
    friend class Owner;
    struct State {
        std::atomic<std::uint64_t> references = 1;
        Id id = 0;
        Ref label = 0;
        std::string name;
        feed::Published row;
    };
    void destroy() noexcept;

    State* m_state = nullptr;
};

/// That on whose behalf resources are taken: a model, a request. Closing one revokes nothing; whatever it still holds
/// afterwards is a leak. Declare it before its leases, so that it is destroyed after them.
class Owner {
public:
    explicit Owner(std::string_view name, const Site& site = Site::current());
    Owner(Owner&&) noexcept = default;
    Owner& operator=(Owner&&) = delete;
    ~Owner() { close(); }

    void close() noexcept;

    operator const OwnerRef&() const { return m_ref; }
    [[nodiscard]] const OwnerRef& ref() const { return m_ref; }

private:
    OwnerRef m_ref;
    bool m_closed = false;
};

} // namespace tenure
