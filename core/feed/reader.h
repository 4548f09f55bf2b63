#pragma once

#include <tenure/feed/domain_reader.h>
#include <tenure/feed/text_reader.h>

namespace tenure::feed {

/// Turns a feed, live or dead, into batches of events. It only reads, so the writer cannot tell that it is there.
class Reader {
public:
    [[nodiscard]] static Result<Reader> open(const std::filesystem::path& path, FrameNamer namer = {});

    [[nodiscard]] ProcessInfo process() const { return m_mapping->process(); }

    /// Replaces `batch` with what has happened since the last call. The first call goes back as far as every ring does,
    /// and begins with the state then. After an error, or once the program has ended, do not call again.
    [[nodiscard]] Status poll(Batch& batch);

private:
    struct SampledSet {
        Id id = 0;
        std::uint64_t metrics = 0;
        std::array<std::uint64_t, kMetrics> values{};
    };

    Reader(std::unique_ptr<Mapping> mapping, FrameNamer namer);

    void read(Batch& batch);
    void mergeByTime(std::uint64_t beforeTicks, std::span<const std::size_t> overdue, Batch& batch);
    void resynchronise(std::span<DomainReader* const> domains, Time now, Batch& batch);
    void lookBack(Batch& batch);
    void appendCheckpoint(const std::vector<Record>& changes, std::uint64_t lost, Batch& batch);
    void sampleCounters(Batch& batch);
    void append(const Record& record, Batch& batch);
    [[nodiscard]] Time timeOf(std::uint64_t ticks) const;

    std::unique_ptr<Mapping> m_mapping;
    double m_nanosecondsPerTick;
    std::vector<DomainReader> m_domains;
    std::vector<SampledSet> m_sets;
    TextReader m_texts;
    Time m_time = 0;     ///< Of the last event given out.
    Time m_polledAt = 0; ///< When the feed was last read.
    bool m_started = false;
};

} // namespace tenure::feed
