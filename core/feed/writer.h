#pragma once

// The process's one feed, created on first use and never destroyed. Everything here is safe from any thread.

#include <tenure/feed/domain.h>

#include <memory>
#include <source_location>
#include <span>
#include <string_view>

namespace tenure::feed {

/// False under `TENURE_FEED=off`, where the system allows no feed, and in a forked child.
[[nodiscard]] bool active() noexcept;

/// For the probe, before any other call: the process gets this name, and a forked child, in which the caller must have
/// forgotten all that it had of the old feed, gets a feed of its own.
void startAsProbe(std::string_view processName);
/// Tells readers that this process is ending of its own will. Safe in a signal handler, and after `vfork`.
void markExited() noexcept;

/// The present in the feed's ticks, for fields that hold a time.
[[nodiscard]] std::uint64_t now() noexcept;

/// Texts are cut at kMaxTextBytes. Past the budget for texts, new ones become kUnrecordedText.
[[nodiscard]] Ref intern(std::string_view text, TextForm form = TextForm::Plain) noexcept;
/// From the Refs of its frames, innermost first.
[[nodiscard]] Ref internStack(std::span<const Ref> frames) noexcept;
/// A call site, as a stack of one frame; or the whole stack, where native stacks are on.
[[nodiscard]] Ref intern(const std::source_location& site) noexcept;

/// The domain of rows that change too rarely to need their own.
[[nodiscard]] Domain& commonDomain();
/// One of a few, among which threads are spread. It needs the feed to be active.
[[nodiscard]] Domain& threadDomain() noexcept;
/// A domain for a hot path, not shared unless the feed has run out of them.
[[nodiscard]] std::shared_ptr<Domain> claimDomain();

/// Null if the feed has no room.
[[nodiscard]] CounterSet* claimCounterSet() noexcept;
void returnCounterSet(CounterSet* set) noexcept;

} // namespace tenure::feed
