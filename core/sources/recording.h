#pragma once

// The .tenure file: the batches of any number of processes, in records that can each be checked and read alone.
// docs/formats.md has the layout.

#include <tenure/sources/input_file.h>
#include <tenure/trace/trace.h>

#include <map>

namespace tenure {

inline constexpr std::string_view kRecordingMagic{"\x89TENURE\n"};
inline constexpr std::uint32_t kRecordingVersion = 1;

class RecordingWriter {
public:
    explicit RecordingWriter(std::function<void(std::string_view)> sink);

    /// Writes whenever a record is full.
    void add(const Batch& batch);
    /// A process's whole history, as process number `process`.
    void add(const Trace& trace, std::size_t process, Progress& progress);
    /// Writes all that has been added.
    void flush();
    /// Without this, the file counts as cut.
    void finish();

    [[nodiscard]] std::uint64_t events() const { return m_events; }
    [[nodiscard]] std::uint64_t sizeBytes() const { return m_sizeBytes; }

private:
    struct Pending {
        Batch batch; ///< But for its events.
        std::size_t textBytes = 0;
        EventColumns columns;
    };

    void write(Pending& pending);
    void pour(std::string_view bytes);

    std::function<void(std::string_view)> m_sink;
    std::map<std::size_t, Pending> m_pending;
    std::uint64_t m_events = 0;
    std::uint64_t m_sizeBytes = 0;
};

/// A whole file.
void writeRecording(const Traces& traces, const std::function<void(std::string_view)>& sink, Progress& progress);

inline constexpr std::uint32_t kEndOfRecording = ~std::uint32_t{0};
inline constexpr std::size_t kMostRecordBytes = 2 * EventColumns::kMostUnpackedBytes;

/// Replaces `batch`, or throws Undecodable.
void decodeRecord(std::string_view packed, Batch& batch);

/// Gives each batch to `take`, which may throw Undecodable. For a file that is cut or damaged after its first record,
/// the result is a sentence that says so; otherwise it is empty.
[[nodiscard]] Result<std::string> readRecording(InputFile& file, const std::function<void(const Batch&)>& take);

} // namespace tenure
