#include <tenure/analysis/row_choice.h>

#include <algorithm>
#include <bit>
#include <sstream>

namespace tenure {
namespace {

char lower(char letter) {
    return letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
}

} // namespace

RowFilter::RowFilter(const Scene& scene, const TableQuery& query) : m_scene(scene), m_spec(tableSpec(query.table)) {
    std::istringstream words(query.filter);
    for (std::string word; words >> word;) {
        std::ranges::transform(word, word.begin(), lower);
        m_words.push_back(word);
    }
}

bool RowFilter::keeps(const Row& row) {
    if (keepsAll()) return true;
    m_haystack.clear();
    for (const auto& column : m_spec.columns) {
        if (column.unit != Unit::Text) continue;
        const auto value = column.get(m_scene, row);
        if (const auto* text = std::get_if<std::string>(&value)) m_haystack.append(*text).push_back(' ');
    }
    std::ranges::transform(m_haystack, m_haystack.begin(), lower);
    return std::ranges::all_of(m_words, [&](const auto& word) { return m_haystack.contains(word); });
}

Shortlist::Shortlist(const Scene& scene, const TableQuery& query, std::size_t wanted)
    : m_scene(scene), m_column(sortColumnOf(query)), m_descending(sortsDescending(query)),
      m_copiesRows(tableSpec(query.table).kind == Kind::None), m_wanted(wanted) {}

Shortlist::Entry Shortlist::entryOf(const Row& row) const {
    auto value = m_column.get(m_scene, row);
    Entry entry{&row, row.id, value.index() != 0};
    if (const auto* whole = std::get_if<std::uint64_t>(&value)) entry.number = *whole;
    // Fractions are not negative, so their bits are in their order.
    if (const auto* fraction = std::get_if<double>(&value)) entry.number = std::bit_cast<std::uint64_t>(*fraction);
    if (auto* words = std::get_if<std::string>(&value)) entry.text = std::move(*words);
    return entry;
}

/// Unknown values come last either way, and ties keep one order from frame to frame.
auto Shortlist::order() const {
    return [descending = m_descending](const Entry& left, const Entry& right) {
        if (left.known != right.known) return left.known;
        if (left.number != right.number) return (left.number > right.number) == descending;
        if (const auto order = left.text.compare(right.text); order != 0) return (order > 0) == descending;
        return left.id < right.id;
    };
}

void Shortlist::offer(const Row& row) {
    ++m_offered;
    auto entry = entryOf(row);
    if (m_last && order()(*m_last, entry)) return;
    if (m_copiesRows) entry.row = &m_copies.emplace_back(row);
    m_entries.push_back(std::move(entry));
    if (m_entries.size() / 2 <= m_wanted) return;
    const auto cut = m_entries.begin() + static_cast<std::ptrdiff_t>(m_wanted);
    std::ranges::nth_element(m_entries, cut, order());
    m_last = *cut;
    m_entries.erase(cut + 1, m_entries.end());
}

RowList Shortlist::kept() const {
    RowList rows(m_entries.size());
    std::ranges::transform(m_entries, rows.begin(), &Entry::row);
    return rows;
}

RowList Shortlist::window(std::size_t first, std::size_t count) {
    first = std::min(first, m_entries.size());
    RowList rows(std::min(count, m_entries.size() - first));
    const auto from = m_entries.begin() + static_cast<std::ptrdiff_t>(first);
    const auto to = from + std::ssize(rows);
    if (first > 0) std::ranges::nth_element(m_entries, from, order());
    std::ranges::nth_element(from, to, m_entries.end(), order());
    std::ranges::sort(from, to, order());
    std::ranges::transform(from, to, rows.begin(), &Entry::row);
    return rows;
}

} // namespace tenure
