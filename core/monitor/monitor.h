#pragma once

#include <tenure/monitor/frame.h>

#include <filesystem>
#include <memory>

namespace tenure {

/// The outcome of a command.
struct Notice {
    enum class Kind : std::uint8_t { Opened, OpenFailed, Done, Failed };
    Kind kind = Kind::Done;
    std::string text;
};

/// Follows a source and answers views on worker threads. No call waits for them: commands are carried out in order, and
/// their effect shows in later frames and notices. Safe from any thread.
class Monitor {
public:
    Monitor();
    Monitor(const Monitor&) = delete;
    Monitor& operator=(const Monitor&) = delete;
    /// Finishes pending exports, and ends a program that it launched.
    ~Monitor();

    /// See `openSource`.
    void open(std::string source);
    void launch(std::vector<std::string> command);
    void closeProgram();

    void setView(View view);
    void setPaused(bool paused);

    void takeSnapshot();
    void renameSnapshot(Id number, std::string name);
    void removeSnapshot(Id number);
    /// Zero goes back to the program.
    void showSnapshot(Id number);

    /// Zero is what is shown.
    void exportSnapshot(Id number, std::filesystem::path path);
    void exportTable(TableQuery query, std::filesystem::path path);
    void exportBytes(std::string bytes, std::filesystem::path path);

    /// The newest frame; never null.
    [[nodiscard]] std::shared_ptr<const Frame> frame() const;
    [[nodiscard]] std::vector<Notice> takeNotices();

private:
    class Workers;
    std::unique_ptr<Workers> m_workers;
};

} // namespace tenure
