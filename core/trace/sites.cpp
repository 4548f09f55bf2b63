#include <tenure/trace/sites.h>

#include <tenure/events/stack.h>

namespace tenure {

const CallSite& Sites::of(Ref stack, const Texts& texts) {
    const std::scoped_lock lock(m_mutex);
    const auto [place, isNew] = m_sites.try_emplace(stack < texts.size() ? stack : 0);
    auto& site = place->second;
    if (!isNew) return site;
    const auto frames = tellingFramesOf(texts[stack]);
    site.name = siteOf(frames, true);
    site.function = siteOf(frames, false);
    site.frames.reserve(frames.size());
    for (const auto& frame : frames) site.frames.emplace_back(*m_frames.insert(frame.text()).first);
    return site;
}

} // namespace tenure
