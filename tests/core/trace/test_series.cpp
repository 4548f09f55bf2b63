#include "support/testing.h"

#include <tenure/trace/series.h>

#include <random>

namespace tenure::test {

class TestSeries : public QObject {
    Q_OBJECT

private slots:
    void columnsMatchAPlainScanAndNoSpikeIsLost() {
        for (unsigned seed = 0; seed < 20; ++seed) {
            std::mt19937_64 random(seed);
            Series series;
            std::vector<std::pair<Time, std::uint64_t>> changes;
            Time time = 0;
            for (int change = 0; change < 3000; ++change) {
                time += static_cast<Time>(random() % (std::uint64_t{1} << random() % 28));
                const auto value = random() % 500 == 0 ? 1'000'000 + (random() % 1000) : random() % 1000;
                series.record(time, std::array{value, value + 1}, 16);
                changes.emplace_back(time, value);
            }
            const auto start = static_cast<Time>(random() % static_cast<std::uint64_t>(time));
            const auto width = series.resolutionAt(start) << random() % 3;
            const auto from = (start + width - 1) / width * width;
            const Columns columns{from, width, 40};
            const auto samples = series.sample(columns);
            QCOMPARE(samples.size(), columns.count);
            for (std::size_t column = 0; column < columns.count; ++column) {
                std::uint64_t peak = 0;
                std::uint64_t last = 0;
                for (const auto& [when, value] : changes) {
                    if (when >= columns.startOf(column + 1)) break;
                    peak = when < columns.startOf(column) ? value : std::max(peak, value);
                    last = value;
                }
                QCOMPARE(samples[column].peak[0], peak);
                QCOMPARE(samples[column].peak[1], peak + 1);
                QCOMPARE(samples[column].last[0], last);
            }
        }
    }

    void memoryIsBoundedHoweverLongItRuns() {
        Series series;
        for (Time step = 0; step < 50'000; ++step)
            series.record(step * step * kSecond, std::array{std::uint64_t{1}}, 8);
        QCOMPARE(series.tiers.size(), Series::kTiers);
        for (const auto& tier : series.tiers) QVERIFY(tier.size() <= 8);
    }

    void beforeItBeganNothingIsKnown() {
        Series series;
        series.record(3 * kSecond, std::array{std::uint64_t{5}}, 8);
        const auto samples = series.sample({0, 2 * kSecond, 3});
        QVERIFY(samples[0].peak.empty() && samples[1].changed && !samples[2].changed);
        QCOMPARE(samples[2].peak[0], 5U);
    }
};

TENURE_TEST(TestSeries)

} // namespace tenure::test

#include "test_series.moc"
