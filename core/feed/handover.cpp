#include <tenure/feed/handover.h>

#include <sys/socket.h>
#include <sys/un.h>

#include <array>
#include <cstdlib>
#include <cstring>

namespace tenure::feed {
namespace {

sockaddr_un socketAddress(std::string_view path) {
    sockaddr_un address{.sun_family = AF_UNIX, .sun_path = {}};
    path.copy(address.sun_path, sizeof address.sun_path - 1);
    return address;
}

/// A datagram of one byte, with room for one descriptor.
struct DescriptorMessage {
    char byte = 0;
    iovec content{&byte, 1};
    alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control{};
    msghdr header{
        .msg_iov = &content, .msg_iovlen = 1, .msg_control = control.data(), .msg_controllen = control.size()};
};

} // namespace

void handOver(int descriptor) noexcept {
    const char* path = secure_getenv(kHandoverVariable);
    if (path == nullptr) return;
    auto address = socketAddress(path);
    DescriptorMessage message;
    message.header.msg_name = &address;
    message.header.msg_namelen = sizeof address;
    auto* control = CMSG_FIRSTHDR(&message.header);
    control->cmsg_len = CMSG_LEN(sizeof descriptor);
    control->cmsg_level = SOL_SOCKET;
    control->cmsg_type = SCM_RIGHTS;
    std::memcpy(CMSG_DATA(control), &descriptor, sizeof descriptor);
    const Descriptor sender(socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0));
    sendmsg(sender.get(), &message.header, MSG_DONTWAIT | MSG_NOSIGNAL);
}

Result<std::unique_ptr<HandoverSocket>> HandoverSocket::create() {
    // Not TMPDIR, which may be longer than a socket's address can be.
    std::string folder = "/tmp/tenure-XXXXXX";
    if (mkdtemp(folder.data()) == nullptr) return failSystem("cannot make a folder in /tmp");
    auto handover = std::make_unique<HandoverSocket>();
    handover->m_path = folder + "/socket";
    handover->m_socket = Descriptor(socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0));
    const auto address = socketAddress(handover->m_path.native());
    if (bind(handover->m_socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) {
        return failSystem("cannot make the socket " + handover->m_path.string());
    }
    return handover;
}

HandoverSocket::~HandoverSocket() {
    unlink(m_path.c_str());
    rmdir(m_path.parent_path().c_str());
}

Descriptor receiveFeed(int socket) {
    DescriptorMessage message;
    if (recvmsg(socket, &message.header, MSG_DONTWAIT | MSG_CMSG_CLOEXEC) < 0) return {};
    int number = -1;
    if (const auto* control = CMSG_FIRSTHDR(&message.header); control != nullptr && control->cmsg_type == SCM_RIGHTS) {
        std::memcpy(&number, CMSG_DATA(control), sizeof number);
    }
    return Descriptor(number);
}

} // namespace tenure::feed
