#pragma once

#include <tenure/analysis/row_choice.h>

#include <boost/unordered/unordered_flat_set.hpp>

namespace tenure {

/// Finds the tensors that a query shows. Asked again of a later moment of the same trace, it costs by the blocks that
/// have changed and the rows on screen, since it remembers the first few hundred of each list.
class TensorList {
public:
    /// Without grouping there is one, which has no heading.
    struct Section {
        BlockGroup group;
        std::size_t firstRow = 0; ///< Of its heading.
        std::size_t first = 0;    ///< Of its blocks on screen.
        std::size_t count = 0;
        RowList blocks;
    };
    struct Listing {
        std::vector<Section> sections;
        std::size_t totalRows = 0;
        std::uint64_t largestBytes = 0; ///< Of a block, if there is no grouping.
    };

    [[nodiscard]] Listing list(const Scene& scene, const TableQuery& query);

private:
    /// False if it had to start anew.
    bool catchUp(const Scene& scene, const TableQuery& query, RowFilter& filter);
    [[nodiscard]] bool namesHaveChanged(const Scene& scene);
    void count(const Row& block, RowFilter& filter, bool isAdded);
    [[nodiscard]] Listing layOut(const Scene& scene, const TableQuery& query, bool isFiltered) const;
    /// False if the blocks that `each` gives are too few to be sure of the rows on screen.
    template <typename Each> bool fill(const Scene& scene, Listing& listing, Each each);

    TableQuery m_query;
    Id m_device = 0;
    std::optional<std::uint64_t> m_moment;
    HashMap<Id, Row> m_owners; ///< Of the live blocks.

    boost::unordered_flat_set<Id> m_matching; ///< Under a filter, as are the sums.
    HashMap<Holding, Tally> m_sums;
    HashMap<std::uint64_t, std::uint64_t> m_sizes; ///< How many blocks have each, if there is no grouping.

    /// The blocks of each list on screen, up to that list's last, if it has one.
    boost::unordered_flat_set<Id> m_candidates;
    std::map<std::string, Row> m_lasts;
};

} // namespace tenure
