#include <tenure/feed/reader.h>

#include <tenure/feed/clock.h>

#include <algorithm>
#include <cstring>

namespace tenure::feed {

Result<Reader> Reader::open(const std::filesystem::path& path, FrameNamer namer) {
    TENURE_TRY(mapping, Mapping::open(path));
    return Reader(std::move(mapping), std::move(namer));
}

Reader::Reader(std::unique_ptr<Mapping> mapping, FrameNamer namer)
    : m_mapping(std::move(mapping)), m_nanosecondsPerTick(nanosecondsPerTick(m_mapping->identity().usesTsc != 0)),
      m_texts(*m_mapping, std::move(namer)) {}

Time Reader::timeOf(std::uint64_t ticks) const {
    constexpr double kCentury = 3e18;
    const auto elapsed = static_cast<std::int64_t>(ticks - m_mapping->identity().startTicks);
    return static_cast<Time>(std::clamp(static_cast<double>(elapsed) * m_nanosecondsPerTick, 0.0, kCentury));
}

Status Reader::poll(Batch& batch) {
    batch.introduction = m_started ? std::nullopt : std::optional(process());
    batch.texts.clear();
    batch.events.clear();
    try {
        read(batch);
        return {};
    } catch (const Corrupt& corrupt) {
        return fail(ErrorCode::Input, "the feed of process " + std::to_string(m_mapping->identity().pid) +
                                          " is corrupt: " + corrupt.what);
    }
}

void Reader::read(Batch& batch) {
    // Liveness is tested first: a writer found dead has written all that it ever will.
    const bool running = m_mapping->file().writerLives();
    const auto ticks = readTicks(m_mapping->identity().usesTsc != 0);
    m_mapping->measure();
    const auto& header = m_mapping->header();
    const auto domainCount = header.domainCount.load(std::memory_order_acquire);
    if (domainCount > kMaxDomains) throw Corrupt{"it claims too many rings"};
    while (m_domains.size() < domainCount) m_domains.emplace_back(*m_mapping, m_domains.size());

    if (!m_started && !std::ranges::all_of(m_domains, &DomainReader::hasAllEvents)) lookBack(batch);
    std::vector<DomainReader*> behind;
    std::vector<std::size_t> overdue;
    Time latest = 0;
    batch.writtenEvents = 0;
    for (auto& domain : m_domains) {
        batch.writtenEvents += domain.head();
        overdue.push_back(domain.pending().size());
        if (!domain.follow()) {
            behind.push_back(&domain);
            latest = std::max(latest, timeOf(domain.lastTicks()));
        }
    }
    mergeByTime(running ? ticks : ~std::uint64_t{0}, overdue, batch);
    // A program found dead at the first look ended at its last event. One that was being followed ended just now.
    const auto now = running || m_started ? timeOf(ticks) : latest;
    if (!behind.empty()) resynchronise(behind, now, batch);
    m_time = std::max(m_time, now);
    sampleCounters(batch);
    m_texts.read(batch.texts); // Last, so that every text used above is there.

    const bool exited = header.exited.load(std::memory_order_acquire) != 0;
    batch.liveness = running ? Liveness::Running : Liveness::Died;
    if (!running && exited) batch.liveness = Liveness::Exited;
    batch.untrackedRows = header.untrackedRows.load(std::memory_order_relaxed);
    batch.now = m_polledAt = m_time;
    m_started = true;
}

/// An event stamped after the poll began may depend on one in a ring that had been read already, so it waits for the
/// next poll, but no longer, whatever its stamp claims.
void Reader::mergeByTime(std::uint64_t beforeTicks, std::span<const std::size_t> overdue, Batch& batch) {
    struct Run {
        std::uint64_t ticks;
        DomainReader* domain;
        std::size_t left;
    };
    std::vector<Run> runs;
    std::size_t total = 0;
    for (std::size_t index = 0; index < m_domains.size(); ++index) {
        const auto pending = m_domains[index].pending();
        auto count = pending.size();
        while (count > overdue[index] && pending[count - 1].ticks > beforeTicks) --count;
        if (count > 0) runs.push_back({pending.front().ticks, &m_domains[index], count});
        total += count;
    }
    batch.events.reserve(total);
    const auto later = [](const Run& left, const Run& right) { return left.ticks > right.ticks; };
    std::ranges::make_heap(runs, later);
    while (!runs.empty()) {
        std::ranges::pop_heap(runs, later);
        auto& run = runs.back();
        const auto until = runs.size() > 1 ? runs.front().ticks : ~std::uint64_t{0};
        while (run.left > 0 && run.ticks <= until) {
            const auto& record = run.domain->take();
            m_time = std::max(m_time, timeOf(std::min(record.ticks, beforeTicks)));
            append(record, batch);
            if (--run.left > 0) run.ticks = run.domain->pending().front().ticks;
        }
        if (run.left == 0) {
            runs.pop_back();
        } else {
            std::ranges::push_heap(runs, later);
        }
    }
}

void Reader::lookBack(Batch& batch) {
    std::uint64_t ticks = 0;
    for (auto& domain : m_domains) ticks = std::max(ticks, domain.lookBack());
    std::vector<Record> rows;
    for (auto& domain : m_domains) domain.rewind(ticks, rows);
    m_time = timeOf(ticks);
    appendCheckpoint(rows, 0, batch);
}

void Reader::resynchronise(std::span<DomainReader* const> domains, Time now, Batch& batch) {
    std::vector<Record> changes;
    std::uint64_t lost = 0;
    for (auto* domain : domains) lost += domain->resynchronise(changes);
    m_time = std::max(m_time, now);
    appendCheckpoint(changes, lost, batch);
}

void Reader::appendCheckpoint(const std::vector<Record>& changes, std::uint64_t lost, Batch& batch) {
    batch.events.push_back(
        {m_time, Op::Mark, {.since = m_started ? m_polledAt : m_time, .amount = lost, .kind = Kind::Gap}});

    // Drops go first, so that no total passes through a false peak. Rows come after those that they refer to.
    batch.events.reserve(batch.events.size() + changes.size() + (kMetrics * kMaxDomains)); // Counters follow.
    const auto rank = [](const Record& record) {
        return record.op == Op::Drop ? kStateKinds - variantOf(record.row.kind)
                                     : kStateKinds + variantOf(record.row.kind);
    };
    std::array<std::vector<const Record*>, 2 * kStateKinds> ranked;
    for (const auto& record : changes) ranked[rank(record)].push_back(&record);
    for (const auto& records : ranked) {
        for (const auto* record : records) append(*record, batch);
    }
}

void Reader::append(const Record& record, Batch& batch) {
    if (record.op == Op::Drop) {
        batch.events.push_back({m_time, Op::Drop, {.id = record.row.id, .kind = record.row.kind}});
        return;
    }
    auto& row = batch.events.emplace_back(Event{m_time, record.op, record.row}).row;
    row.since = timeOf(static_cast<std::uint64_t>(row.since));
    if (row.kind == Kind::Owner && row.has(flag::kClosed)) row.key = static_cast<std::uint64_t>(timeOf(row.key));
}

void Reader::sampleCounters(Batch& batch) {
    const auto& header = m_mapping->header();
    const auto count = header.counterSets.load(std::memory_order_acquire);
    if (count > kMaxFeedBytes / sizeof(CounterSet)) throw Corrupt{"it claims too many counters"};
    for (std::uint64_t index = 0; index < count; ++index) {
        const auto& set = m_mapping->from<CounterSet>(header.counters, index).front();
        SampledSet sample{.id = set.id.load(), .metrics = set.metrics.load()};
        const Id subject = set.subject.load();
        // Backwards, so that misses are read before the lookups that include them.
        for (auto metric = kMetrics; metric-- > 0;) sample.values[metric] = set.values[metric].load();
        if (sample.id == 0 || set.id.load() != sample.id) sample = {};

        if (index == m_sets.size()) m_sets.emplace_back();
        const auto former = std::exchange(m_sets[index], sample);
        for (std::uint8_t metric = 0; metric < kMetrics; ++metric) {
            const bool had = (former.metrics >> metric & 1) != 0;
            const bool has = (sample.metrics >> metric & 1) != 0;
            const bool same = had && has && former.id == sample.id;
            if (had && !same)
                batch.events.push_back({m_time, Op::Drop, {.id = former.id + metric, .kind = Kind::Counter}});
            if (!has || (same && former.values[metric] == sample.values[metric])) continue;
            Row row{.id = sample.id + metric, .parent = subject, .kind = Kind::Counter, .variant = metric};
            // A counter born since the last poll began at zero, so all that it has counted belongs to this interval.
            if (!same && m_started && sample.values[metric] != 0) batch.events.push_back({m_time, Op::Put, row});
            row.amount = sample.values[metric];
            if (row.is(Metric::LastLaunch) && row.amount != 0)
                row.amount = static_cast<std::uint64_t>(timeOf(row.amount));
            batch.events.push_back({m_time, Op::Put, row});
        }
    }
}

} // namespace tenure::feed
