#include <tenure/feed/owner.h>

namespace tenure {

void OwnerRef::destroy() noexcept {
    delete m_state;
}

Owner::Owner(std::string_view name, const Site& site) {
    m_ref.m_state = new OwnerRef::State;
    auto& state = *m_ref.m_state;
    state.name = name;
    state.label = feed::intern(name);
    state.row = feed::Published({.label = state.label, .stack = feed::intern(site), .kind = Kind::Owner});
    state.id = state.row.id();
}

void Owner::close() noexcept {
    if (!m_ref || std::exchange(m_closed, true)) return;
    m_ref.m_state->row.edit([](Row& row) {
        row.flags |= flag::kClosed;
        row.key = feed::now();
    });
}

} // namespace tenure
