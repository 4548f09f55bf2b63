#pragma once

#include <tenure/trace/texts.h>

#include <mutex>
#include <unordered_map>
#include <unordered_set>

namespace tenure {

/// What a stack says of the code that allocated.
struct CallSite {
    std::string name;                     ///< As `siteOf`.
    std::string function;                 ///< The same without line numbers, which change when code is edited.
    std::vector<std::string_view> frames; ///< The telling ones, innermost first.
};

/// Works out each site once. A trace shares one with its copies, on any thread.
class Sites {
public:
    /// Valid for as long as this is.
    [[nodiscard]] const CallSite& of(Ref stack, const Texts& texts);

private:
    std::mutex m_mutex;
    std::unordered_map<Ref, CallSite> m_sites;
    std::unordered_set<std::string> m_frames;
};

} // namespace tenure
