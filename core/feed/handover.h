#pragma once

// A program that Tenure starts hands over its feed as it creates it, so that even one which exits at once is seen.

#include <tenure/base/descriptor.h>
#include <tenure/base/result.h>

#include <filesystem>
#include <memory>

namespace tenure::feed {

inline constexpr const char* kHandoverVariable = "TENURE_HANDOVER";

/// Sends the descriptor to the socket that the variable names, if any. Never waits.
void handOver(int descriptor) noexcept;

/// A feed that has been sent to the socket, if any. Never waits.
[[nodiscard]] Descriptor receiveFeed(int socket);

/// The receiving socket, in a folder of its own that only this user can enter.
class HandoverSocket {
public:
    [[nodiscard]] static Result<std::unique_ptr<HandoverSocket>> create();
    HandoverSocket() = default;
    HandoverSocket(const HandoverSocket&) = delete;
    HandoverSocket& operator=(const HandoverSocket&) = delete;
    ~HandoverSocket();

    /// The value for kHandoverVariable.
    [[nodiscard]] const std::filesystem::path& path() const { return m_path; }
    /// For `receiveFeed`. Once it is closed, programs keep their feeds to themselves.
    [[nodiscard]] Descriptor takeSocket() { return std::exchange(m_socket, {}); }

private:
    std::filesystem::path m_path;
    Descriptor m_socket;
};

} // namespace tenure::feed
