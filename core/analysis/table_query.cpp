#include <tenure/analysis/table_query.h>

#include <algorithm>
#include <bit>
#include <sstream>

namespace tenure {
namespace {

char lower(char letter) {
    return letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
}

class Query {
public:
    Query(const Scene& scene, const TableQuery& query)
        : m_scene(scene), m_query(query), m_spec(tableSpec(query.table)),
          m_sortBy(m_spec.columns.at(query.sortColumn.value_or(m_spec.sortColumn))),
          m_descending(sortsDescending(query)),
          m_bar(static_cast<std::size_t>(std::ranges::find(m_spec.columns, Look::Bar, &Column::look) -
                                         m_spec.columns.begin())) {
        std::istringstream words(query.filter);
        for (std::string word; words >> word;) {
            std::ranges::transform(word, word.begin(), lower);
            m_words.push_back(word);
        }
    }

    TablePage run(const Columns& trendColumns) {
        TablePage page{.query = m_query};
        m_trendColumns = trendColumns;
        const bool grouped = m_query.table == TableId::Tensors && m_query.grouping != Grouping::None;
        if (grouped) {
            runGrouped(page);
        } else {
            auto list = collect([&](const Row& row) { note(page, {1, barOf(row)}); });
            appendWindow(page, list, 0);
        }
        for (auto& row : page.rows) row.bar /= static_cast<double>(std::max<std::uint64_t>(m_largest, 1));
        return page;
    }

    void each(const RowSink& sink) {
        auto entries = collect([](const Row&) {}).entries;
        std::ranges::sort(entries, order());
        for (const auto& entry : entries) sink(*entry.row);
    }

private:
    struct Entry {
        Entry(Value value, const Row* of) : row(of), known(value.index() != 0) {
            if (const auto* whole = std::get_if<std::uint64_t>(&value)) number = *whole;
            // Fractions are not negative, so their bits are in their order.
            if (const auto* fraction = std::get_if<double>(&value)) number = std::bit_cast<std::uint64_t>(*fraction);
            if (auto* words = std::get_if<std::string>(&value)) text = std::move(*words);
        }
        const Row* row;
        bool known;
        std::uint64_t number = 0;
        std::string text;
    };
    /// Of all the entries offered, keeps at least the first `wanted` in order, so that showing the top of a million
    /// rows stores only a screenful.
    struct Shortlist {
        std::vector<Entry> entries;
        std::size_t offered = 0;
        bool full = false; ///< Then nothing after the entry at `wanted` can matter.
    };

    /// Unknown values come last either way, and ties keep one order from frame to frame.
    struct Order {
        bool descending;
        bool operator()(const Entry& left, const Entry& right) const {
            if (left.known != right.known) return left.known;
            if (left.number != right.number) return (left.number > right.number) == descending;
            if (const auto order = left.text.compare(right.text); order != 0) return (order > 0) == descending;
            return left.row->id < right.row->id;
        }
    };
    [[nodiscard]] Order order() const { return {m_descending}; }

    bool matches(const Row& row) {
        if (m_words.empty()) return true;
        m_haystack.clear();
        for (const auto& column : m_spec.columns) {
            if (column.unit != Unit::Text) continue;
            const auto value = column.get(m_scene, row);
            if (const auto* text = std::get_if<std::string>(&value)) m_haystack.append(*text).push_back(' ');
        }
        std::ranges::transform(m_haystack, m_haystack.begin(), lower);
        return std::ranges::all_of(m_words,
                                   [&](const auto& word) { return m_haystack.find(word) != std::string::npos; });
    }

    void offer(Shortlist& list, const Row& row) {
        const auto wanted = m_query.first + std::min(m_query.count, ~m_query.first);
        auto& entries = list.entries;
        Entry entry(m_sortBy.get(m_scene, row), &row);
        ++list.offered;
        if (list.full && order()(entries[wanted], entry)) return;
        if (m_spec.kind == Kind::None) entry.row = &m_madeUp.emplace_back(row);
        entries.push_back(std::move(entry));
        if (entries.size() / 2 <= wanted) return;
        const auto cut = entries.begin() + static_cast<std::ptrdiff_t>(wanted);
        std::ranges::nth_element(entries, cut, order());
        entries.erase(cut + 1, entries.end());
        list.full = true;
    }

    template <typename Note> Shortlist collect(Note noteMatch) {
        Shortlist list;
        m_spec.each(m_scene, m_query.subject, [&](const Row& row) {
            if (!matches(row)) return;
            noteMatch(row);
            offer(list, row);
        });
        return list;
    }

    [[nodiscard]] std::uint64_t barOf(const Row& row) const {
        return m_bar < m_spec.columns.size() ? std::get<std::uint64_t>(m_spec.columns[m_bar].get(m_scene, row)) : 0;
    }

    void note(TablePage& page, Tally tally) {
        page.matched += tally;
        m_largest = std::max(m_largest, tally.bytes);
    }

    /// Only the rows on screen are put in order.
    void appendWindow(TablePage& page, Shortlist& list, std::size_t level) {
        auto& entries = list.entries;
        const auto skipped = std::min(m_query.first - std::min(m_query.first, page.totalRows), entries.size());
        const auto taken = std::min(m_query.count - page.rows.size(), entries.size() - skipped);
        page.totalRows += list.offered;
        if (taken == 0) return;
        const auto rest = std::span(entries).subspan(skipped);
        if (skipped > 0)
            std::ranges::nth_element(entries, entries.begin() + static_cast<std::ptrdiff_t>(skipped), order());
        std::ranges::partial_sort(rest, rest.begin() + static_cast<std::ptrdiff_t>(taken), order());
        for (const auto& entry : rest.first(taken)) page.rows.push_back(present(*entry.row, level));
    }

    [[nodiscard]] TableRow present(const Row& row, std::size_t level) const {
        TableRow shown{.id = row.id,
                       .selection = {m_spec.kind, row.id},
                       .depth = level == 0 ? TableRow::Depth::Flat : TableRow::Depth::Child,
                       .bar = static_cast<double>(barOf(row)),
                       .level = level};
        for (const auto& column : m_spec.columns) shown.cells.push_back(column.get(m_scene, row));
        if (m_query.table == TableId::Tensors || m_query.table == TableId::Holders) shown.category = row.category();
        if (m_query.table == TableId::Holders && row.owner != 0) shown.selection = {Kind::Owner, row.owner};
        if (const auto* block =
                m_query.table == TableId::Events ? m_scene.state.find(Kind::Block, row.target) : nullptr)
            shown.selection = {Kind::Block, block->id};
        shown.leaked =
            row.kind == Kind::Block ? m_scene.isLeaked(row) : row.kind != Kind::None && m_scene.isLeaking(row.owner);
        if (row.kind == Kind::Kernel) {
            shown.leaked = std::ranges::any_of(m_scene.holdsOn(Role::KernelReference, row.id),
                                               [&](const Row* hold) { return m_scene.isLeaking(hold->owner); });
            for (const auto& sample :
                 m_scene.trace.timeline.of(Track::KernelReferences, row.id).sample(m_trendColumns)) {
                shown.trend.push_back(sample.peak.empty() ? 0 : static_cast<double>(sample.peak.front()));
            }
        }
        return shown;
    }

    /// Collapsed groups come from the running totals, so they cost nothing for each tensor.
    void runGrouped(TablePage& page) {
        const bool filtered = !m_words.empty();
        RowList matching;
        HashMap<Holding, Tally> matchingSums;
        if (filtered) {
            m_spec.each(m_scene, 0, [&](const Row& block) {
                if (!matches(block)) return;
                matching.push_back(&block);
                matchingSums[Holding::of(m_scene.device, block)] += {1, block.amount};
            });
        }
        const bool byName = &m_sortBy == &m_spec.columns.front();
        const auto groups = groupBlocks(m_scene, filtered ? matchingSums : m_scene.state.holdings(),
                                        {m_query.grouping, filtered ? nullptr : &m_query.expanded, byName,
                                         m_query.reversed && (byName || m_sortBy.look == Look::Bar)});

        std::vector<Shortlist> lists(groups.size());
        HashMap<Holding, Shortlist*> listOf;
        for (std::size_t index = 0; index < groups.size(); ++index) {
            for (const auto& holding : groups[index].members) listOf[holding] = &lists[index];
        }
        const auto sort = [&](const Row& block) {
            if (auto* const* list = lookUp(listOf, Holding::of(m_scene.device, block))) offer(**list, block);
        };
        if (!filtered && !listOf.empty()) m_spec.each(m_scene, 0, sort);
        for (const auto* block : matching) sort(*block);

        for (std::size_t index = 0; index < groups.size(); ++index) {
            const auto& group = groups[index];
            if (group.level == 0) note(page, group.tally);
            if (page.totalRows++ >= m_query.first && page.rows.size() < m_query.count)
                page.rows.push_back(present(group));
            appendWindow(page, lists[index], group.level + 1);
        }
    }

    [[nodiscard]] TableRow present(const BlockGroup& group) const {
        const auto owner = m_query.grouping == Grouping::Owner ? group.owner : 0;
        TableRow shown{.selection = {owner != 0 ? Kind::Owner : Kind::None, owner},
                       .depth = group.expanded ? TableRow::Depth::Expanded : TableRow::Depth::Collapsed,
                       .cells = std::vector<Value>(m_spec.columns.size(), std::string()),
                       .category = group.category,
                       .bar = static_cast<double>(group.tally.bytes),
                       .level = group.level,
                       .path = group.path};
        shown.cells[0] = group.name;
        shown.cells[1] = formatCount(group.tally.count, "tensor");
        shown.cells[m_bar] = group.tally.bytes;
        return shown;
    }

    const Scene& m_scene;
    const TableQuery& m_query;
    const TableSpec& m_spec;
    const Column& m_sortBy;
    bool m_descending;
    std::size_t m_bar;
    std::vector<std::string> m_words;
    std::string m_haystack;
    std::deque<Row> m_madeUp;
    Columns m_trendColumns;
    std::uint64_t m_largest = 0;
};

} // namespace

TablePage runQuery(const Scene& scene, const TableQuery& query, const Columns& trendColumns) {
    return Query(scene, query).run(trendColumns);
}

void eachMatch(const Scene& scene, const TableQuery& query, const RowSink& sink) {
    Query(scene, {query.table, query.subject, query.filter, query.sortColumn, query.reversed}).each(sink);
}

bool sortsDescending(const TableQuery& query) {
    const auto& spec = tableSpec(query.table);
    return (spec.columns.at(query.sortColumn.value_or(spec.sortColumn)).unit != Unit::Text) != query.reversed;
}

} // namespace tenure
