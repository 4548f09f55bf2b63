#include <tenure/sources/ssh.h>

#include <tenure/sources/recording.h>
#include <tenure/trace/bytes.h>

#include <boost/endian/conversion.hpp>

#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>

#include <format>

namespace tenure {
namespace {

/// The far side's login shell reads the command, whichever shell that is.
std::string shellWord(std::string_view word) {
    std::string quoted = "'";
    for (const char letter : word) {
        const bool standsOutside = letter == '\'' || letter == '\\' || letter == '!';
        quoted += standsOutside ? std::string("'\\") + letter + '\'' : std::string(1, letter);
    }
    return quoted + "' ";
}

std::uint32_t wordAt(std::string_view bytes) {
    return boost::endian::load_little_u32(reinterpret_cast<const unsigned char*>(bytes.data()));
}

} // namespace

Result<SshAddress> SshAddress::parse(std::string_view text) {
    const auto whole = text;
    if (text.starts_with(kSshScheme)) text.remove_prefix(kSshScheme.size());
    SshAddress address{std::string(text.substr(0, text.find('/')))};
    address.target = text.substr(std::min(address.authority.size() + 1, text.size()));
    address.host = address.authority;
    const auto colon = address.host.rfind(':');
    const bool hasPort =
        colon != std::string::npos && colon > 0 && (address.host[colon - 1] == ']' || address.host.find(':') == colon);
    if (hasPort) {
        address.port = address.host.substr(colon + 1);
        address.host.resize(colon);
    }
    std::erase_if(address.host, [](char letter) { return letter == '[' || letter == ']'; });
    // A ProxyCommand hands the name to a shell, and ssh would take a leading dash for an option.
    const auto isPlain = [](unsigned char letter) {
        return std::isalnum(letter) != 0 || std::string_view("._-@:%+").contains(static_cast<char>(letter));
    };
    if (address.host.empty() || address.host.starts_with('-') || address.host.contains("@-") ||
        !std::ranges::all_of(address.host, isPlain) ||
        (hasPort && (address.port.empty() || address.port.find_first_not_of("0123456789") != std::string::npos)))
        return fail(ErrorCode::Input, std::string(whole) + " does not name a host; write ssh://[USER@]HOST[:PORT]/PID");
    return address;
}

Result<std::unique_ptr<SshLink>> SshLink::start(const SshAddress& address, bool mayPrompt) {
    const char* chosen = std::getenv("TENURE_REMOTE");
    std::string remote;
    for (const char* word : {"sh", "-c", R"(PATH=$PATH:$HOME/.local/bin; exec "$0" "$@")",
                             chosen != nullptr ? chosen : "tenure", "stream"})
        remote += shellWord(word);
    if (!address.target.empty()) remote += "-- " + shellWord(address.target);
    std::vector<std::string> command{"ssh",
                                     "-T",
                                     "-oServerAliveInterval=5",
                                     "-oServerAliveCountMax=2",
                                     "-oRemoteCommand=none",
                                     "-oClearAllForwardings=yes"};
    if (!mayPrompt) command.insert(command.end(), {"-oBatchMode=yes", "-oConnectTimeout=10"});
    if (!address.port.empty()) command.push_back("-p" + address.port);
    command.insert(command.end(), {"--", address.host, remote});

    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC) != 0) return failSystem("cannot start ssh");
    auto link = std::make_unique<SshLink>();
    link->m_host = address.authority;
    link->m_output = Descriptor(ends[0]);
    link->m_errors = Descriptor(memfd_create("ssh-errors", MFD_CLOEXEC));
    const Descriptor input(ends[1]);
    fcntl(ends[0], F_SETFL, O_NONBLOCK);
    TENURE_TRY(ssh, LaunchedProgram::start(command, {.blockedSignals = sigset_t{},
                                                     .streams = std::pair(input.get(), link->m_errors.get())}));
    link->m_ssh = std::move(ssh);
    return link;
}

void SshLink::sleep(std::chrono::milliseconds time) const {
    pollfd waiting{m_output.get(), POLLIN, 0};
    poll(&waiting, 1, static_cast<int>(time.count()));
}

bool SshLink::read(const std::function<void(Batch&)>& take) {
    constexpr std::size_t kPieceBytes = 1 << 16;
    const bool hadEnded = m_ssh->hasEnded(); // A shared connection's master may keep the pipe open.
    const auto before = m_buffer.size();
    m_buffer.resize(before + kPieceBytes);
    const auto count = ::read(m_output.get(), m_buffer.data() + before, kPieceBytes);
    m_buffer.resize(before + static_cast<std::size_t>(std::max<ssize_t>(count, 0)));
    m_isClosed = count == 0 || (count < 0 && hadEnded);

    std::string_view rest = m_buffer;
    if (!m_version) {
        // A login script may print something first.
        const auto start = rest.find(kRecordingMagic);
        m_isClosed |= start == std::string_view::npos && rest.size() > 16 * kPieceBytes;
        if (start == std::string_view::npos || rest.size() < start + kRecordingMagic.size() + 4) return count > 0;
        rest.remove_prefix(start + kRecordingMagic.size());
        m_version = wordAt(rest);
        rest.remove_prefix(4);
    }
    Batch batch;
    while (m_version == kRecordingVersion && rest.size() >= 4 && !m_isWhole) {
        const auto size = wordAt(rest);
        m_isWhole = size == kEndOfRecording;
        if (!m_isWhole && size > kMostRecordBytes) throw Undecodable{"a record has an impossible size"};
        if (rest.size() - 4 < size) break;
        decodeRecord(rest.substr(4, size), batch);
        take(batch);
        rest.remove_prefix(4 + size);
    }
    m_isClosed |= m_version != kRecordingVersion;
    m_buffer.erase(0, m_buffer.size() - rest.size());
    return count > 0;
}

Status SshLink::outcome() {
    const auto refuse = [](const std::string& why) { return fail(ErrorCode::Input, why); };
    if (m_version && m_version != kRecordingVersion)
        return refuse(
            std::format("the tenure on {} sends version {}, and this one reads version {}; install the same on both",
                        m_host, *m_version, kRecordingVersion));
    m_output = {};
    const int status = m_ssh->wait();
    if (m_isWhole && status == 0) return {};
    std::string said(16'384, '\0');
    said.resize(static_cast<std::size_t>(std::max<ssize_t>(pread(m_errors.get(), said.data(), said.size(), 0), 0)));
    const auto has = [&](std::string_view words) { return said.contains(words); };
    auto last = said.substr(0, said.find_last_not_of(".\r\n") + 1);
    last = validUtf8(last.substr(last.rfind('\n') + 1));

    constexpr int kSshFailed = 255;
    if (status == kSshFailed && has("IDENTIFICATION HAS CHANGED"))
        return refuse(std::format("the host key of {} has changed; `ssh` says what to do about that", m_host));
    if (status == kSshFailed && has("Host key verification failed"))
        return refuse(
            std::format("the host key of {} is not known; connect once with `ssh` to check and accept it", m_host));
    if (status == kSshFailed && (has("Permission denied (") || has("authentication failures")))
        return refuse(std::format("{} refused the login ({})", m_host, last));
    if (status == kSshFailed || m_ssh->fatalSignal() != 0)
        return fail(ErrorCode::System, std::format("cannot reach {}{}", m_host, last.empty() ? "" : " (" + last + ")"));
    if (m_version && last.starts_with("tenure: ")) return refuse(std::format("on {}, {}", m_host, last.substr(8)));
    if (m_version) return fail(ErrorCode::System, std::format("the tenure on {} ended early", m_host));
    if (status == 127)
        return refuse(std::format(
            "there is no tenure on {}; put it on PATH or in ~/.local/bin there, or set TENURE_REMOTE here to its path",
            m_host));
    return refuse(std::format("the tenure on {} is not of a version that this one understands{}", m_host,
                              last.empty() ? "" : " (" + last + ")"));
}

} // namespace tenure
