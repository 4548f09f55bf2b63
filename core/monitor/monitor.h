#pragma once

#include <tenure/monitor/frame.h>

#include <filesystem>
#include <memory>

namespace tenure {

/// The outcome of a command.
struct Notice {
    enum class Kind : std::uint8_t { Opened, OpenFailed, Done, Failed, Arrived, Stayed };
    Kind kind = Kind::Done;
    std::string text;
    Time time = 0; ///< Where a jump arrived.
};

/// Follows a source and answers views on worker threads. No call waits for them: their effect shows in later frames and
/// notices. Commands are carried out in order, except that none waits for a source to open. Safe from any thread.
class Monitor {
public:
    Monitor();
    Monitor(const Monitor&) = delete;
    Monitor& operator=(const Monitor&) = delete;
    /// Finishes pending exports, and ends a program that it launched.
    ~Monitor();

    /// See `openSource`.
    void open(const std::string& source);
    void launch(const std::vector<std::string>& command);
    /// Follows a command that someone else has launched; see Feeds::receiveOn.
    void receive(const std::string& name, int socket, std::function<bool()> commandRuns);
    /// Stops all opening and saving. A file that was being replaced stays as it was.
    void cancel();
    void closeProgram();
    void showProcess(std::size_t number);
    /// See Session.
    void compareProcesses(std::size_t baseline, std::size_t other);
    /// Has the start page list the programs of a host, once; or with none, those of this machine.
    void listProgramsOn(const std::string& host);

    void setView(View view);
    /// Resuming also goes back to the latest moment.
    void setPaused(bool paused);
    void travel(Jump jump);

    /// What is shown becomes what the Compare page compares with.
    void setBaseline();
    void takeSnapshot();
    void renameSnapshot(Id number, std::string name);
    void removeSnapshot(Id number);
    /// Zero goes back to the program.
    void showSnapshot(Id number);

    /// Zero is what is shown.
    void exportSnapshot(Id number, std::filesystem::path path);
    enum class HistoryFormat : std::uint8_t { Recording, Perfetto };
    /// Every process of the program or file.
    void exportHistory(HistoryFormat format, std::filesystem::path path);
    void exportTable(TableQuery query, std::filesystem::path path);
    void exportBytes(std::string bytes, const std::filesystem::path& path);

    /// The newest frame; never null.
    [[nodiscard]] std::shared_ptr<const Frame> frame() const;
    [[nodiscard]] std::vector<Notice> takeNotices();

private:
    class Workers;
    std::unique_ptr<Workers> m_workers;
};

} // namespace tenure
