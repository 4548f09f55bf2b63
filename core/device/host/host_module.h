#pragma once

#include <tenure/base/descriptor.h>
#include <tenure/device/device.h>

namespace tenure {

class HostModule final : public Module {
public:
    [[nodiscard]] static Result<std::unique_ptr<Module>> load(const KernelBinary& binary);

    HostModule() = default;
    HostModule(const HostModule&) = delete;
    HostModule& operator=(const HostModule&) = delete;
    ~HostModule() override;

    static void run(const Launch& launch) {
        static_cast<const HostModule*>(launch.module)->m_entry(launch.arguments.data(), launch.items);
    }

private:
    /// The loader knows a library by its path, so the number stays taken for as long as the library is loaded.
    [[nodiscard]] std::string path() const { return "/proc/self/fd/" + std::to_string(m_file.get()); }

    Descriptor m_file;
    void* m_library = nullptr;
    void (*m_entry)(const void*, std::uint64_t) = nullptr;
};

struct HostExecutable final : Executable {
    std::vector<Launch> launches;
};

} // namespace tenure
