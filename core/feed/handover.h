#pragma once

// A program that Tenure starts hands over its feed as it creates it, so that even one which exits at once is seen.

#include <tenure/base/descriptor.h>
#include <tenure/base/result.h>

#include <chrono>
#include <filesystem>
#include <memory>

namespace tenure::feed {

inline constexpr const char* kHandoverVariable = "TENURE_HANDOVER";

/// Sends the descriptor to the socket that the variable names, if any. Never waits.
void handOver(int descriptor) noexcept;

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
    /// Empty if none came in time.
    [[nodiscard]] Descriptor receive(std::chrono::milliseconds patience) const;

private:
    std::filesystem::path m_path;
    Descriptor m_socket;
};

} // namespace tenure::feed
