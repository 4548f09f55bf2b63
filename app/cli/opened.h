#pragma once

#include <tenure/analysis/scene.h>
#include <tenure/sources/source.h>

namespace tenure::cli {

struct SourceOptions {
    std::string source;
    std::string process;      ///< An id or a name. Empty for the one with the highest peak.
    std::string device;       ///< "cuda:1". Likewise.
    std::string at;           ///< "end", "peak", "oom" or seconds. Empty for the end.
    bool prefersPeak = false; ///< Then an empty `at` is the peak of a source that has a history.
};

/// A source as a command sees it: a live one as it is now.
struct Opened {
    [[nodiscard]] static Result<Opened> from(const SourceOptions& options);
    [[nodiscard]] static Result<Opened> from(Source source, const SourceOptions& options);

    /// The chosen process, moment and device.
    [[nodiscard]] Scene scene() const { return {*trace, moment ? *moment : *trace, device}; }

    /// That scene, then one for each other process.
    [[nodiscard]] std::vector<Scene> scenes() const;

    std::shared_ptr<const Trace> trace;
    Traces traces; ///< That one first, then unless a process or moment was asked for, the others.
    std::optional<Moment> moment;
    Id device = 0;
};

} // namespace tenure::cli
