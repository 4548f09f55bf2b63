#pragma once

#include <tenure/analysis/charts.h>

namespace tenure {

/// What differs between two scenes, each on its own device. Nothing in it depends on addresses or line numbers.
struct Difference {
    struct Change {
        std::string name;
        std::uint64_t before = 0;
        std::uint64_t after = 0;

        [[nodiscard]] std::int64_t amount() const { return static_cast<std::int64_t>(after - before); }
    };
    struct HitRates {
        std::string name;
        std::optional<double> before;
        std::optional<double> after;
    };
    /// The most live bytes within some steps, where the run has them.
    struct Steps {
        std::uint64_t first = 0;
        std::optional<std::uint64_t> before;
        std::optional<std::uint64_t> after;
    };

    Change liveBytes;
    /// These list only what has changed, the largest change first. The changes of `memory` add up to that of
    /// `liveBytes`.
    std::vector<Change> memory;
    std::vector<Change> kernelReferences;
    std::vector<Change> graphNodes;
    std::vector<HitRates> caches;
    std::vector<Steps> steps; ///< At most 1,024, evenly spaced.
};

/// The live bytes of a device by name. Asked again of a later moment of the same trace, it costs by the blocks that
/// have changed and by the names.
class NamedMemory {
public:
    using Amounts = std::map<std::string, std::uint64_t>;

    [[nodiscard]] const Amounts& of(const Scene& scene);

private:
    void count(const Row& block, std::uint64_t sign);

    std::optional<std::uint64_t> m_moment;
    Id m_device = 0;
    HashMap<Holding, HashMap<Ref, Tally>> m_sums;
    Amounts m_amounts;
};

/// `memory`, if any, has served the same two traces before.
[[nodiscard]] Difference compare(const Scene& before, const Scene& after, std::array<NamedMemory, 2>* memory = nullptr);
/// Has no plots unless a run has steps.
[[nodiscard]] Chart overlaySteps(const Difference& difference);

} // namespace tenure
