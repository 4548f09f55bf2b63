#include <tenure/analysis/details.h>

#include <tenure/analysis/tables.h>

#include <algorithm>
#include <format>

namespace tenure {
namespace {

class Describer {
public:
    Describer(const Scene& scene, const Row& row) : m_scene(scene), m_state(scene.state), m_row(row) {}

    Details describe(const TableSpec& spec) {
        m_details = {{m_row.kind, m_row.id},
                     std::string(nounOf(m_row.kind)),
                     format(spec.columns.front().get(m_scene, m_row), Unit::Text)};
        for (const auto& column : std::span(spec.columns).subspan(1)) {
            if (column.look == Look::Trend || column.key == "holders" || column.key == "taken_at") continue;
            Selection link;
            if (column.key == "owner") link = {Kind::Owner, m_row.owner};
            if (column.key == "graph") link = {Kind::Graph, m_row.parent};
            add("Facts", std::string(column.title), format(column.get(m_scene, m_row), column.unit), link);
        }
        if (m_row.kind != Kind::Block || m_scene.isLeaked(m_row)) warnOfLeak(m_row.owner, "this");
        switch (m_row.kind) {
        case Kind::Block: describeBlock(); break;
        case Kind::Kernel: describeKernel(); break;
        case Kind::Node: describeNode(); break;
        case Kind::Owner: describeOwner(); break;
        case Kind::Hold: addObject("Holds", m_state.find(Kind::Block, m_row.target)); break;
        case Kind::Environ:
            for (const auto* hold : m_scene.holdsIn(Role::EnvironValue, m_row.id))
                addObject("Values", m_state.find(Kind::Block, hold->target));
            break;
        default: break;
        }
        addStack(m_row.stack);
        return std::move(m_details);
    }

private:
    void add(std::string_view section, std::string_view name, std::string value, Selection link = {}) {
        constexpr std::size_t kMostLines = 24;
        auto& sections = m_details.sections;
        auto found = std::ranges::find(sections, section, &Details::Section::title);
        if (found == sections.end()) found = sections.insert(found, {std::string(section), {}});
        if (m_state.find(link.kind, link.id) == nullptr) link = {};
        auto& lines = found->lines;
        if (lines.size() < kMostLines) return lines.push_back({printable(name), std::move(value), link});
        lines.resize(kMostLines + 1);
        lines.back() = {"and " + formatCount(++m_leftOut[found->title]) + " more", {}, {}};
    }

    void addObject(std::string_view section, const Row* row) {
        if (row == nullptr) return;
        const auto value = row->kind == Kind::Block ? formatBytes(row->amount) : printable(m_scene.text(row->detail));
        add(section, row->label != 0 ? m_scene.text(row->label) : "(unnamed)", row->kind == Kind::Graph ? "" : value,
            {row->kind, row->id});
    }

    void addStack(Ref stack) {
        if (stack == 0 || !m_stacks.emplace(stack, true).second) return;
        for (const auto frame : m_scene.trace.site(stack).frames) {
            const auto place = frame.ends_with(')') ? frame.rfind(" (") : std::string_view::npos;
            add("Taken at", frame.substr(0, place),
                place == std::string_view::npos ? "" : printable(frame.substr(place + 2, frame.size() - place - 3)));
        }
    }

    void warnOfLeak(Id ownerId, std::string_view what) {
        if (!m_scene.isLeaking(ownerId) || !m_details.warning.empty()) return;
        const auto& owner = *m_state.find(Kind::Owner, ownerId);
        m_details.warningTitle = "Leaked reference";
        m_details.warning =
            printable(std::format("{} is gone but still holds {}.", quote(m_scene.text(owner.label)), what));
    }

    /// Scans instead of asking the scene, whose index of a million holds would be built to answer this once.
    template <typename Use> void eachWhere(const Rows& rows, Id Row::* field, Id value, Use use) const {
        RowList found;
        for (const auto& [id, row] : rows) {
            if (row.*field == value) found.push_back(&row);
        }
        std::ranges::sort(found, {}, &Row::id);
        for (const auto* row : found) use(*row);
    }

    void addUsers(Id Row::* field, Id value) {
        eachWhere(m_state.holds(Role::Link), field, value, [&](const Row& link) {
            const auto* node = m_state.find(Kind::Node, link.parent);
            const auto* graph = node != nullptr ? m_state.find(Kind::Graph, node->parent) : nullptr;
            if (graph != nullptr)
                add("Used by", m_scene.text(node->label), printable(m_scene.text(graph->label)),
                    {Kind::Node, node->id});
        });
    }

    void describeBlock() {
        const auto holders = [&](Role role, auto use) {
            for (const auto* hold : m_state.holdsOnBlock(role, m_row.id)) use(*hold);
        };
        const auto ownerOf = [&](const Row& hold) { return printable(m_scene.ownerName(hold.owner)); };
        holders(Role::Stored,
                [&](const Row& hold) { add("Held by", "Tensor store", ownerOf(hold), {Kind::Service, hold.parent}); });
        holders(Role::EnvironValue, [&](const Row& hold) {
            add("Held by", std::format("Environ, key {}", static_cast<std::int64_t>(hold.key)), ownerOf(hold),
                {Kind::Environ, hold.parent});
        });
        holders(Role::Handle, [&](const Row& hold) {
            add("Held by", std::format("Handle {}", hold.key), ownerOf(hold), {Kind::Hold, hold.id});
        });
        holders(Role::Stored, [&](const Row& hold) { addUsers(&Row::key, hold.key); });
        addStack(m_row.stack);
        // Leases come and go within milliseconds, so they are last, where they do not move the rest.
        holders(Role::Lease, [&](const Row& hold) {
            add("Leased by", m_scene.ownerName(hold.owner), formatMoment(hold.since), {Kind::Owner, hold.owner});
            warnOfLeak(hold.owner, "a lease, so this stays allocated");
        });
    }

    void describeKernel() {
        for (const auto& hold : m_scene.holdersOf(m_row.id)) {
            add("Holders", m_scene.ownerName(hold.owner), formatCount(hold.amount), {Kind::Owner, hold.owner});
            warnOfLeak(hold.owner, formatCount(hold.amount) + ", so this kernel stays loaded");
        }
        // Where some references have leaked, only their call sites are of interest.
        for (const auto* hold : m_scene.referencesTo(m_row.id)) {
            if (m_details.warning.empty() || m_scene.isLeaking(hold->owner)) addStack(hold->stack);
        }
        if (const auto* changes = lookUp(m_scene.journal.referenceChanges, m_row.id)) {
            constexpr std::ptrdiff_t kShown = 6;
            for (auto change = changes->rbegin(); change != changes->rend() && change - changes->rbegin() < kShown;
                 ++change) {
                const bool took = change->after > change->before;
                add("History",
                    std::format("{}  {} {} {}", formatMoment(change->time),
                                change->holder != 0 ? m_scene.text(change->holder) : "no owner",
                                took ? "took" : "released",
                                took ? change->after - change->before : change->before - change->after),
                    std::format("{} → {}", change->before, change->after));
            }
        }
        addUsers(&Row::target, m_row.id);
    }

    void describeNode() {
        for (const auto* link : m_scene.holdsIn(Role::Link, m_row.id)) {
            addObject("Inputs", m_state.find(Kind::Node, link->target));
            if (link->key != 0) addObject("Tensors", m_scene.storedBlock(link->key));
            if (const auto* kernel = m_state.find(Kind::Kernel, link->target)) {
                add("Kernel", m_scene.text(kernel->label), formatCount(m_state.references(kernel->id), "reference"),
                    {Kind::Kernel, kernel->id});
            }
        }
    }

    void describeOwner() {
        std::map<std::size_t, Tally> byCategory;
        for (const auto& [holding, tally] : m_state.holdings()) {
            if (holding.device == m_scene.device && holding.owner == m_row.id) byCategory[holding.category] += tally;
        }
        for (const auto& [category, tally] : byCategory)
            add("Memory", std::format("{} ({})", kCategoryNames.at(category), formatCount(tally.count)),
                formatBytes(tally.bytes));
        eachWhere(m_state.rows(Kind::Graph), &Row::owner, m_row.id, [&](const Row& row) { addObject("Graphs", &row); });
        eachWhere(m_state.rows(Kind::Environ), &Row::owner, m_row.id,
                  [&](const Row& row) { addObject("Environs", &row); });
        eachWhere(m_state.holds(Role::KernelReference), &Row::owner, m_row.id, [&](const Row& hold) {
            if (const auto* kernel = m_state.find(Kind::Kernel, hold.target)) {
                add("Kernel references", m_scene.text(kernel->label), formatCount(hold.amount),
                    {Kind::Kernel, kernel->id});
            }
        });
        eachWhere(m_state.holds(Role::Handle), &Row::owner, m_row.id, [&](const Row& hold) {
            add("Handles", m_scene.text(hold.detail), std::to_string(hold.key), {Kind::Hold, hold.id});
        });
    }

    const Scene& m_scene;
    const State& m_state;
    const Row& m_row;
    Details m_details;
    std::map<std::string, std::uint64_t> m_leftOut;
    HashMap<Ref, bool> m_stacks;
};

} // namespace

std::optional<Details> describe(const Scene& scene, Selection selection) {
    const auto* row = scene.state.find(selection.kind, selection.id);
    const auto spec = std::ranges::find(tableSpecs(), selection.kind, &TableSpec::kind);
    if (row == nullptr || spec == tableSpecs().end()) return std::nullopt;
    return Describer(scene, *row).describe(*spec);
}

Details asGone(Details last) {
    last.kind = nounOf(last.of.kind);
    last.warningTitle = "Gone";
    if (last.of.kind == Kind::Block) last.warningTitle = "Freed";
    if (last.of.kind == Kind::Kernel) last.warningTitle = "Unloaded";
    last.warning = last.sections.empty()
                       ? "It was given back before it could be inspected. Pause to look at short-lived objects."
                       : "It is not held at this moment. These are its last known facts.";
    return last;
}

} // namespace tenure
