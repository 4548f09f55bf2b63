#pragma once

// The probe's own thread, and the start of its Python half. That half is resources/python/tenure_probe.

namespace tenure::probe {

/// Call it after each allocation. The first starts the Python half, at the main thread's next bytecode, and a thread
/// that samples ten times a second.
void keepHelperRunning() noexcept;
/// Waits for that thread to end, so the GIL must not be held. Unless `forGood`, the next allocation starts another.
void stopHelper(bool forGood) noexcept;
/// For a forked child, in which the thread does not exist.
void forgetHelper() noexcept;

/// Samples resident memory, and what each card has free.
void sampleSystem() noexcept;
/// Whether Python has begun to take itself apart. What it frees from then on was still held when the program ended.
[[nodiscard]] bool programHasEnded() noexcept;

} // namespace tenure::probe
