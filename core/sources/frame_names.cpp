#include <tenure/sources/frame_names.h>

#include <tenure/base/hash_map.h>
#include <tenure/events/stack.h>

#include <boost/core/demangle.hpp>
#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <sys/stat.h>

#include <format>

namespace tenure {
namespace {

/// Those of the library, and not of a program that lives in its namespace, as the demo does.
bool isTenuresOwn(std::string_view function) {
    function = function.substr(0, function.find('('));
    if (function.starts_with("tenure_")) return true;
    const auto at = function.rfind("tenure::", function.find('<'));
    if (at == std::string_view::npos || (at > 0 && function[at - 1] != ' ')) return false;
    const auto rest = function.substr(at + 8);
    return rest.empty() || rest.starts_with("feed::") || std::isupper(rest.front()) != 0 || !rest.contains("::");
}

class Binary {
public:
    Binary(const std::string& path, std::int64_t modifiedNanoseconds) : m_path(path) {
        // This looks for separate debugging files by build id on this machine, and never asks a server.
        static constexpr Dwfl_Callbacks kCallbacks{.find_debuginfo = dwfl_build_id_find_debuginfo};
        struct stat status{};
        if (stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode) ||
            (status.st_mtim.tv_sec * kSecond) + status.st_mtim.tv_nsec != modifiedNanoseconds)
            return;
        m_session.reset(dwfl_begin(&kCallbacks), dwfl_end);
        m_module = dwfl_report_elf(m_session.get(), path.c_str(), path.c_str(), -1, 0, true);
        dwfl_report_end(m_session.get(), nullptr, nullptr);
    }

    /// One address may lie in several functions that were inlined into each other.
    [[nodiscard]] std::string framesAt(std::uint64_t address) const {
        const char* symbol = m_module != nullptr ? dwfl_module_addrname(m_module, address) : nullptr;
        std::string frames;
        int line = 0;
        auto* source = m_module != nullptr ? dwfl_module_getsrc(m_module, address) : nullptr;
        const char* file =
            source != nullptr ? dwfl_lineinfo(source, nullptr, &line, nullptr, nullptr, nullptr) : nullptr;
        const auto add = [&](const std::string& function) {
            if (!isTenuresOwn(function)) appendFrame(frames, function, file != nullptr ? file : m_path, line);
        };
        const auto outermost = symbol != nullptr ? boost::core::demangle(symbol) : std::format("{:#x}", address);
        if (isTenuresOwn(outermost)) return {};

        Dwarf_Addr bias = 0;
        auto* unit = file != nullptr ? dwfl_module_addrdie(m_module, address, &bias) : nullptr;
        Dwarf_Files* files = nullptr;
        for (auto scope : unit != nullptr && dwarf_getsrcfiles(unit, &files, nullptr) == 0
                              ? scopesAt(*unit, address - bias)
                              : std::vector<Dwarf_Die>()) {
            if (dwarf_tag(&scope) != DW_TAG_inlined_subroutine) continue;
            Dwarf_Attribute attribute{};
            const char* name = dwarf_formstring(dwarf_attr_integrate(&scope, DW_AT_linkage_name, &attribute));
            if (name == nullptr) name = dwarf_diename(&scope);
            add(name != nullptr ? boost::core::demangle(name) : "??");
            Dwarf_Word number = 0;
            dwarf_formudata(dwarf_attr(&scope, DW_AT_call_file, &attribute), &number);
            file = dwarf_filesrc(files, number, nullptr, nullptr);
            dwarf_formudata(dwarf_attr(&scope, DW_AT_call_line, &attribute), &number);
            line = static_cast<int>(number);
        }
        add(outermost);
        return frames;
    }

private:
    /// Innermost first.
    static std::vector<Dwarf_Die> scopesAt(Dwarf_Die& unit, Dwarf_Addr address) {
        using Scopes = std::unique_ptr<Dwarf_Die, decltype(&free)>;
        Dwarf_Die* found = nullptr;
        if (dwarf_getscopes(&unit, address, &found) <= 0) return {};
        const Scopes declared(found, free);
        const auto count = dwarf_getscopes_die(declared.get(), &found);
        if (count <= 0) return {};
        const Scopes nested(found, free);
        return {found, found + count};
    }

    std::string m_path;
    std::shared_ptr<Dwfl> m_session;
    Dwfl_Module* m_module = nullptr;
};

} // namespace

feed::FrameNamer makeFrameNamer() {
    return [binaries = std::make_shared<HashMap<std::pair<std::string, std::int64_t>, Binary>>()](
               const std::string& path, const feed::NativeFrame& frame) {
        return binaries->try_emplace({path, frame.modifiedNanoseconds}, path, frame.modifiedNanoseconds)
            .first->second.framesAt(frame.offset);
    };
}

} // namespace tenure
