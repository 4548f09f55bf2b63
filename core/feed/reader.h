#pragma once

#include <tenure/feed/domain_reader.h>

namespace tenure::feed {

/// Turns a feed, live or dead, into batches of events. It only reads, so the writer cannot tell that it is there.
class Reader {
public:
    [[nodiscard]] static Result<Reader> open(const std::filesystem::path& path);

    [[nodiscard]] ProcessInfo process() const { return m_mapping->process(); }

    /// Replaces `batch` with what has happened since the last call. The first call gives the program's whole history if
    /// the feed still has it, and otherwise its present state. After an error, or once the program has ended, do not
    /// call again.
    [[nodiscard]] Status poll(Batch& batch);

private:
    struct SampledSet {
        Id id = 0;
        std::uint64_t metrics = 0;
        std::array<std::uint64_t, kMetrics> values{};
    };

    explicit Reader(std::unique_ptr<Mapping> mapping);

    void read(Batch& batch);
    void mergeByTime(std::uint64_t beforeTicks, std::span<const std::size_t> overdue, Batch& batch);
    void resynchronise(std::span<DomainReader* const> domains, Time now, Batch& batch);
    void sampleCounters(Batch& batch);
    void readTexts(Batch& batch);
    void append(const Record& record, Batch& batch);
    [[nodiscard]] Time timeOf(std::uint64_t ticks) const;

    std::unique_ptr<Mapping> m_mapping;
    double m_nanosecondsPerTick;
    std::vector<DomainReader> m_domains;
    std::vector<SampledSet> m_sets;
    std::uint64_t m_textBytes = 0;
    Time m_time = 0;     ///< Of the last event given out.
    Time m_polledAt = 0; ///< When the feed was last read.
    bool m_started = false;
};

} // namespace tenure::feed
