#pragma once

#include <tenure/base/descriptor.h>
#include <tenure/sources/recording.h>

namespace tenure::cli {

/// Where a recorder writes: one file, or with %r in the name, one for each rank. Each is written as it goes, so that
/// whatever stops the recorder leaves files that open.
class RecordingFiles {
public:
    /// Makes sure that writing will work, and leaves what is there until there is something to record. "-" is standard
    /// output.
    [[nodiscard]] static Result<std::unique_ptr<RecordingFiles>> open(const std::string& pattern);

    /// Begins the one file now.
    RecordingWriter& begin() { return *writerOf(m_files.begin()->second); }
    /// It changes the batch's process number.
    void add(Batch& batch);
    void flush();
    /// Gives a sentence about what was written, or nothing if nothing was.
    std::string finish();

    /// The first failure. Other files are still written.
    [[nodiscard]] const Status& status() const { return m_status; }
    [[nodiscard]] bool hasAllFailed() const;

private:
    struct File {
        std::string path;
        Descriptor descriptor; ///< Closed after a failure.
        bool isNew = false;
        std::optional<RecordingWriter> writer;
        std::size_t processes = 0;
    };

    [[nodiscard]] static Status claim(File& file, const std::string& path);
    [[nodiscard]] File& fileFor(const ProcessInfo& process);
    RecordingWriter* writerOf(File& file);
    void pour(File& file, std::string_view bytes);

    std::string m_pattern;
    std::map<std::string, File> m_files;
    std::map<std::size_t, std::pair<File*, std::size_t>> m_places; ///< By process: its file, and its number there.
    Status m_status;
};

} // namespace tenure::cli
