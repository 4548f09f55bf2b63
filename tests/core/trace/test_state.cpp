#include "support/testing.h"

#include <tenure/trace/state.h>

#include <random>

namespace tenure::test {

class TestState : public QObject {
    Q_OBJECT

private slots:
    /// Rows come in any order and refer to anything, as from a damaged source.
    void totalsAndLayoutsFollowTheRowsAndComeBackToNothing() {
        for (unsigned seed = 0; seed < 12; ++seed) {
            std::mt19937_64 random(seed);
            State state;
            const auto ids = std::uint64_t{8} << seed % 8;
            for (int turn = 0; turn < 6000; ++turn) {
                const auto kind = random() % 2 == 0 ? Kind::Block : static_cast<Kind>(random() % kStateKinds);
                const Row row{.id = 1 + (random() % (kind == Kind::Pool ? 3 : ids)),
                              .parent = 1 + (random() % 3),
                              .owner = random() % 4,
                              .target = random() % 4,
                              .key = random() % 100'000,
                              .amount = 1 + (random() % 50),
                              .kind = kind,
                              .variant = static_cast<std::uint8_t>(kind == Kind::Hold ? 0 : random() % 3)};
                std::ignore = random() % 3 == 0 ? state.drop(kind, row.id) : state.put(row);
                if (random() % 100 != 0) continue;
                state.refreshLayouts();
                std::vector<std::tuple<Id, std::uint64_t, Id>> expected;
                std::vector<std::tuple<Id, std::uint64_t, Id>> walked;
                Tally sum;
                Tally held;
                for (const auto& [id, block] : state.rows(Kind::Block)) {
                    expected.emplace_back(block.parent, block.key, id);
                    sum = {sum.count + 1, sum.bytes + block.amount};
                }
                for (Id pool = 1; pool <= 3; ++pool) {
                    const auto* layout = lookUp(state.layouts(), pool);
                    if (layout != nullptr)
                        layout->blocks.walk([](const auto&) { return true; },
                                            [&](const auto& leaf) { walked.emplace_back(pool, leaf.start, leaf.id); });
                }
                for (const auto& [holding, tally] : state.holdings())
                    held = {held.count + tally.count, held.bytes + tally.bytes};
                std::ranges::sort(expected);
                QVERIFY(walked == expected);
                QVERIFY(held == sum);
            }
            for (const auto tables = state.tables(); const auto& table : tables) {
                for (const auto& [id, row] : table) state.drop(row.kind, id);
            }
            QVERIFY(state.holdings().empty() && state.layouts().empty());
            for (Id id = 0; id < 4; ++id)
                QVERIFY(state.usage(id).live == Tally() && state.usage(id).reservedBytes + state.references(id) == 0);
        }
    }

    void holdsAreFoundByBlockAndByKeyAsAScanFindsThem() {
        std::mt19937_64 random(1);
        State state;
        const auto scan = [&](Role role, Id Row::* field, Id value) {
            RowList found;
            for (const auto& [id, hold] : state.holds(role)) {
                if (hold.*field == value) found.push_back(&hold);
            }
            std::ranges::sort(found, {}, &Row::id);
            return found;
        };
        for (int turn = 0; turn < 5000; ++turn) {
            const auto role = kBlockRoles.at(random() % kBlockRoles.size());
            const Row hold{.id = 1 + (random() % 40),
                           .target = random() % 12,
                           .key = random() % 12,
                           .kind = Kind::Hold,
                           .variant = variantOf(role)};
            std::ignore = random() % 3 != 0 ? state.drop(Kind::Hold, hold.id) : state.put(hold);
            const auto value = random() % 12;
            QVERIFY(state.holdsOnBlock(role, value) == scan(role, &Row::target, value));
            QVERIFY(state.storedUnder(value) == scan(Role::Stored, &Row::key, value));
        }
    }
};

TENURE_TEST(TestState)

} // namespace tenure::test

#include "test_state.moc"
