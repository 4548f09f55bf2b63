#pragma once

#include <tenure/analysis/scene.h>

#include <set>

namespace tenure {

enum class Grouping : std::uint8_t { None, Owner, Category };

/// A heading of the table of tensors.
struct BlockGroup {
    std::string name;
    std::string path; ///< Its parents' names and its own.
    std::size_t level = 0;
    Tally tally;
    std::optional<std::size_t> category;
    Id owner = 0;
    bool expanded = false;
    std::vector<Holding> members; ///< Where it is expanded and has no groups within: whose blocks it lists.
};

struct GroupOptions {
    Grouping grouping = Grouping::Owner;
    const std::set<std::string>* expanded = nullptr; ///< Paths. With none, every group lists its blocks.
    bool byName = false;                             ///< Otherwise the largest is first.
    bool reversed = false;
};

/// The headings in order, each followed by those within it. Blocks without an owner divide by the code that allocated
/// them, and then by its callers, wherever those differ.
[[nodiscard]] std::vector<BlockGroup> groupBlocks(const Scene& scene, const HashMap<Holding, Tally>& holdings,
                                                  const GroupOptions& options);

} // namespace tenure
