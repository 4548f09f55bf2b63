#include <tenure/analysis/table_query.h>

#include <tenure/analysis/tensor_list.h>

#include <algorithm>

namespace tenure {
namespace {

class Query {
public:
    Query(const Scene& scene, const TableQuery& query, const Columns& trendColumns)
        : m_scene(scene), m_query(query), m_spec(tableSpec(query.table)),
          m_bar(static_cast<std::size_t>(std::ranges::find(m_spec.columns, Look::Bar, &Column::look) -
                                         m_spec.columns.begin())),
          m_trendColumns(trendColumns) {}

    TablePage run(TensorList& tensors) {
        TablePage page{.query = m_query};
        m_query.table == TableId::Tensors ? listTensors(page, tensors) : listRows(page);
        for (auto& row : page.rows) row.bar /= static_cast<double>(std::max<std::uint64_t>(m_largest, 1));
        return page;
    }

private:
    void listRows(TablePage& page) {
        RowFilter filter(m_scene, m_query);
        Shortlist list(m_scene, m_query, m_query.end());
        m_spec.each(m_scene, m_query.subject, [&](const Row& row) {
            if (!filter.keeps(row)) return;
            page.matched += {1, barOf(row)};
            m_largest = std::max(m_largest, barOf(row));
            list.offer(row);
        });
        page.totalRows = list.offered();
        for (const auto* row : list.window(m_query.first, m_query.count)) page.rows.push_back(present(*row, 0));
    }

    void listTensors(TablePage& page, TensorList& tensors) {
        const auto listing = tensors.list(m_scene, m_query);
        const bool isGrouped = m_query.grouping != Grouping::None;
        page.totalRows = listing.totalRows;
        m_largest = listing.largestBytes;
        for (const auto& section : listing.sections) {
            const auto& group = section.group;
            if (group.level == 0) page.matched += group.tally;
            if (isGrouped) m_largest = std::max(m_largest, group.tally.bytes);
            if (isGrouped && section.firstRow >= m_query.first && section.firstRow < m_query.end())
                page.rows.push_back(present(group));
            for (const auto* block : section.blocks)
                page.rows.push_back(present(*block, isGrouped ? group.level + 1 : 0));
        }
    }

    [[nodiscard]] std::uint64_t barOf(const Row& row) const {
        return m_bar < m_spec.columns.size() ? std::get<std::uint64_t>(m_spec.columns[m_bar].get(m_scene, row)) : 0;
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
            shown.leaked = std::ranges::any_of(m_scene.referencesTo(row.id),
                                               [&](const Row* hold) { return m_scene.isLeaking(hold->owner); });
            for (const auto& sample :
                 m_scene.trace.timeline.of(Track::KernelReferences, row.id).sample(m_trendColumns)) {
                shown.trend.push_back(sample.peak.empty() ? 0 : static_cast<double>(sample.peak.front()));
            }
        }
        return shown;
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
    std::size_t m_bar;
    Columns m_trendColumns;
    std::uint64_t m_largest = 0;
};

} // namespace

TablePage runQuery(const Scene& scene, const TableQuery& query, const Columns& trendColumns, TensorList* tensors) {
    TensorList fresh;
    return Query(scene, query, trendColumns).run(tensors != nullptr ? *tensors : fresh);
}

void eachMatch(const Scene& scene, const TableQuery& query, const RowSink& sink) {
    constexpr auto kAll = ~std::size_t{0};
    RowFilter filter(scene, query);
    Shortlist list(scene, query, kAll);
    tableSpec(query.table).each(scene, query.subject, [&](const Row& row) {
        if (filter.keeps(row)) list.offer(row);
    });
    for (const auto* row : list.window(0, kAll)) sink(*row);
}

const Column& sortColumnOf(const TableQuery& query) {
    const auto& spec = tableSpec(query.table);
    return spec.columns.at(query.sortColumn.value_or(spec.sortColumn));
}

bool sortsDescending(const TableQuery& query) {
    return (sortColumnOf(query).unit != Unit::Text) != query.reversed;
}

} // namespace tenure
