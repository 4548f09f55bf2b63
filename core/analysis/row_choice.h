// Which rows a query keeps, and in what order.
#pragma once

#include <tenure/analysis/table_query.h>

#include <deque>

namespace tenure {

class RowFilter {
public:
    RowFilter(const Scene& scene, const TableQuery& query);

    [[nodiscard]] bool keepsAll() const { return m_words.empty(); }
    [[nodiscard]] bool keeps(const Row& row);

private:
    const Scene& m_scene;
    const TableSpec& m_spec;
    std::vector<std::string> m_words;
    std::string m_haystack;
};

/// Of all the rows offered, keeps at least the first `wanted` in the query's order, so that showing the top of a
/// million stores only a screenful.
class Shortlist {
public:
    Shortlist(const Scene& scene, const TableQuery& query, std::size_t wanted);

    /// From now on, turns away what comes after this row, which must outlast the list.
    void endAt(const Row& last) { m_last = entryOf(last); }
    /// The row must outlast the list, unless its table makes them up.
    void offer(const Row& row);

    /// Every row that was offered and does not come after `last`, in no order.
    [[nodiscard]] RowList kept() const;
    [[nodiscard]] std::size_t size() const { return m_entries.size(); }
    [[nodiscard]] std::size_t offered() const { return m_offered; }
    /// Null while nothing is turned away.
    [[nodiscard]] const Row* last() const { return m_last ? m_last->row : nullptr; }
    /// Only these rows are put in order.
    [[nodiscard]] RowList window(std::size_t first, std::size_t count);

private:
    struct Entry {
        const Row* row;
        Id id;
        bool known;
        std::uint64_t number = 0;
        std::string text;
    };

    [[nodiscard]] Entry entryOf(const Row& row) const;
    [[nodiscard]] auto order() const;

    const Scene& m_scene;
    const Column& m_column;
    bool m_descending;
    bool m_copiesRows;
    std::size_t m_wanted;
    std::size_t m_offered = 0;
    std::vector<Entry> m_entries;
    std::optional<Entry> m_last;
    std::deque<Row> m_copies;
};

} // namespace tenure
