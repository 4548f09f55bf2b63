#include <tenure/sources/source.h>

#include <tenure/sources/programs.h>
#include <tenure/sources/snapshot_reader.h>

#include <charconv>

namespace tenure {

Result<Source> openFeed(feed::Reader reader) {
    Source source;
    source.trace.process = reader.process();
    source.trace.process.name = validUtf8(source.trace.process.name);
    source.trace.process.host = validUtf8(source.trace.process.host);
    Batch batch;
    TENURE_CHECK(reader.poll(batch));
    source.trace.apply(batch);
    if (batch.liveness == Liveness::Running) source.feed = std::move(reader);
    return source;
}

Result<Source> openSource(const std::string& name) {
    if (!name.empty() && name.find_first_not_of("0123456789") == std::string::npos) {
        std::int64_t pid = 0;
        if (std::from_chars(name.data(), name.data() + name.size(), pid).ec != std::errc()) {
            return fail(ErrorCode::Input, "there is no process " + name);
        }
        return findFeed(pid).and_then(feed::Reader::open).and_then(openFeed);
    }
    if (name.ends_with(".feed")) return feed::Reader::open(name).and_then(openFeed);
    TENURE_TRY(trace, readSnapshot(name));
    return Source{std::move(trace), std::nullopt};
}

} // namespace tenure
