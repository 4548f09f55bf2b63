#include <tenure/pool/tlsf.h>

#include <utility>

namespace tenure {

void Tlsf::addSpare() {
    m_nodes.push_back({.nextFree = m_spare});
    m_spare = static_cast<Index>(m_nodes.size() - 1);
}

void Tlsf::grow(List list, std::uint32_t units) {
    if (m_spare == kNone) addSpare();
    const Index index = std::exchange(m_spare, m_nodes[m_spare].nextFree);
    m_nodes[index] = {.offset = totalUnits(), .units = units, .below = m_last};
    if (m_last != kNone) m_nodes[m_last].above = index;
    m_last = index;
    give(index, list);
}

void Tlsf::moveAll(List from, List to) noexcept {
    auto& bins = m_lists[from];
    while (bins.levels != 0) {
        const Index index = firstAbove(bins, 0);
        unlink(bins, index);
        give(index, to);
    }
}

std::vector<Tlsf::Span> Tlsf::freeSpans(List list) const {
    std::vector<Span> spans;
    for (const Index head : m_lists[list].heads) {
        for (Index index = head; index != kNone; index = m_nodes[index].nextFree) spans.push_back(spanOf(index));
    }
    return spans;
}

} // namespace tenure
