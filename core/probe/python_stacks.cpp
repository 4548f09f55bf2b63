#include "python_stacks.h"

#include <tenure/events/stack.h>
#include <tenure/feed/writer.h>

#include <sys/mman.h>
#include <unistd.h>
#include <utf8.h>

#include <cstring>

namespace tenure::probe {
namespace {

using Address = const char*;

/// Byte offsets in CPython's 64-bit builds with a GIL, from `offsetof` on its headers.
struct Layout {
    std::string_view version;
    int threadFrame;              ///< PyThreadState: cframe, or from 3.13 current_frame.
    int withinCFrame;             ///< _PyCFrame: current_frame; negative where there is none.
    int code, previous, owner;    ///< _PyInterpreterFrame.
    int firstTraceable, bytecode; ///< PyCodeObject.
    int asciiText, wideText;      ///< The sizes of PyASCIIObject and PyCompactUnicodeObject.
};
constexpr std::array kLayouts{
    Layout{"3.11.", 56, 8, 32, 48, 69, 168, 184, 48, 72}, Layout{"3.12.", 56, 0, 0, 8, 70, 176, 192, 40, 56},
    Layout{"3.13.", 72, -1, 0, 8, 70, 184, 200, 40, 56}, Layout{"3.14.", 72, -1, 0, 8, 74, 192, 208, 40, 56}};
// The same in all of them.
constexpr int kTypeOffset = 8;
constexpr int kDeallocOffset = 48;
constexpr int kInstructionOffset = 56;
constexpr int kFileOffset = 112;
constexpr int kNameOffset = 120;
constexpr int kLengthOffset = 16;
constexpr int kTextStateOffset = 32;
constexpr char kOwnedByGenerator = 1;
constexpr char kFirstInternalOwner = 3;

enum class Trust : std::uint8_t { Unchecked, Given, Refused };
std::atomic<Trust> stackTrust = Trust::Unchecked;

template <typename T = Address> T read(Address object, int offset) {
    T value;
    std::memcpy(static_cast<void*>(&value), object + offset,
                sizeof(T)); // NOLINT(bugprone-sizeof-expression): often a pointer
    return value;
}

bool isMapped(Address object) {
    constexpr std::size_t kLargestHeader = 80;
    const auto within = reinterpret_cast<std::uintptr_t>(object) % static_cast<std::uintptr_t>(getpagesize());
    return object != nullptr && msync(const_cast<char*>(object - within), within + kLargestHeader, MS_ASYNC) == 0;
}

/// A code object's address is used again once it has gone, so each address also has a count of the deaths there.
std::array<std::atomic<std::uint32_t>, 8192> codeDeaths;
void (*freeCode)(void*) = nullptr;

std::atomic<std::uint32_t>& deathsAt(const void* code) {
    return codeDeaths[(reinterpret_cast<std::uintptr_t>(code) >> 4) % codeDeaths.size()];
}

const Layout* layout() {
    static const auto* const kLayout = []() -> const Layout* {
        const auto* python = PythonApi::get();
        if (python == nullptr || sizeof(void*) != 8) return nullptr;
        const std::string_view version = python->version();
        const auto* known =
            std::ranges::find_if(kLayouts, [&](const Layout& each) { return version.starts_with(each.version); });
        if (known == kLayouts.end() || version.contains("free-threading")) return nullptr;
        const auto* type = static_cast<Address>(python->codeType);
        constexpr int kTypeNameOffset = 24;
        if (!isMapped(read(type, kTypeNameOffset)) || std::strcmp(read(type, kTypeNameOffset), "code") != 0)
            return nullptr;
        std::atomic_ref dealloc(
            *reinterpret_cast<void (**)(void*)>(static_cast<char*>(python->codeType) + kDeallocOffset));
        freeCode = dealloc;
        dealloc = +[](void* code) {
            ++deathsAt(code);
            freeCode(code);
        };
        return known;
    }();
    return kLayout;
}

struct Frame {
    Address frame;
    Address code;
    Address instruction;

    [[nodiscard]] std::uint64_t hash() const {
        const auto mixed = ((reinterpret_cast<std::uintptr_t>(code) * 0x9E3779B97F4A7C15) ^
                            reinterpret_cast<std::uintptr_t>(instruction)) *
                           0xD6E8FEB86659FD93;
        return (mixed ^ (mixed >> 32)) + deathsAt(code).load(std::memory_order_relaxed);
    }
};

/// Innermost first.
template <typename Visit> void eachFrame(const Layout& at, Visit visit) {
    const bool checks = stackTrust.load(std::memory_order_relaxed) != Trust::Given;
    const auto usable = [&](Address object) { return checks ? isMapped(object) : object != nullptr; };
    const auto* thread = static_cast<Address>(PythonApi::get()->threadState());
    const auto* frame = thread != nullptr ? read(thread, at.threadFrame) : nullptr;
    if (at.withinCFrame >= 0) frame = usable(frame) ? read(frame, at.withinCFrame) : nullptr;
    for (std::size_t count = 0; count < 2 * feed::kMaxStackFrames && usable(frame);
         frame = read(frame, at.previous), ++count) {
        if (read<char>(frame, at.owner) >= kFirstInternalOwner) continue;
        const auto* tagged = read(frame, at.code);
        const auto* code = tagged - (reinterpret_cast<std::uintptr_t>(tagged) % 4);
        if (checks && (!isMapped(code) || read<void*>(code, kTypeOffset) != PythonApi::get()->codeType)) return;
        visit(Frame{frame, code, read(frame, kInstructionOffset)});
    }
}

std::string textOf(const Layout& at, Address object) {
    if (!isMapped(object) || read<void*>(object, kTypeOffset) != PythonApi::get()->textType) return "??";
    const auto state = read<std::uint32_t>(object, kTextStateOffset);
    const auto width = static_cast<int>(state >> 2 & 7);
    const bool isCompact = (state >> 5 & 1) != 0;
    const auto* letters = object + ((state >> 6 & 1) != 0 ? at.asciiText : at.wideText);
    std::string text;
    for (int index = 0;
         isCompact && width <= 4 && index < std::min<std::int64_t>(read<std::int64_t>(object, kLengthOffset), 2000);
         ++index) {
        std::uint32_t letter = 0;
        std::memcpy(&letter, letters + (index * width), static_cast<std::size_t>(width));
        utf8::unchecked::append(letter, std::back_inserter(text));
    }
    return text;
}

/// Adds nothing for a frame that has yet to begin, as Python shows none.
void spell(const Layout& at, const Frame& frame, std::string& stack) {
    const auto offset = static_cast<int>(frame.instruction - (frame.code + at.bytecode));
    if (read<char>(frame.frame, at.owner) != kOwnedByGenerator && offset < 2 * read<int>(frame.code, at.firstTraceable))
        return;
    const auto codeBytes = 2 * read<std::int64_t>(frame.code, kLengthOffset);
    const int line = offset < codeBytes ? PythonApi::get()->lineAt(const_cast<char*>(frame.code), offset) : 0;
    appendFrame(stack, textOf(at, read(frame.code, kNameOffset)), textOf(at, read(frame.code, kFileOffset)), line);
}

} // namespace

bool PythonStacks::canRead() noexcept {
    return layout() != nullptr && stackTrust.load(std::memory_order_relaxed) != Trust::Refused;
}

void PythonStacks::trust(bool agreesWithPython) noexcept {
    stackTrust = agreesWithPython ? Trust::Given : Trust::Refused;
}

std::string PythonStacks::text() {
    std::string stack;
    if (canRead()) eachFrame(*layout(), [&](const Frame& frame) { spell(*layout(), frame, stack); });
    return stack;
}

std::optional<PythonStacks::Stack> PythonStacks::current() {
    constexpr std::size_t kMostKnown = 200'000;
    const auto& at = *layout();
    std::uint64_t hash = 0;
    eachFrame(at, [&](const Frame& frame) { hash = (std::rotl(hash, 23) ^ frame.hash()) * 0xC2B2AE3D27D4EB4F; });
    if (hash == 0) return std::nullopt;
    if (const auto* known = lookUp(m_stacks, hash)) return *known;

    if (m_stacks.size() + m_frames.size() > kMostKnown) *this = {};
    std::vector<Ref> refs;
    Stack stack;
    eachFrame(at, [&](const Frame& frame) {
        const auto [known, isNew] = m_frames.try_emplace(frame.hash());
        if (isNew) {
            std::string text;
            spell(at, frame, text);
            known->second = {feed::intern(text), categoryOf(text)};
        }
        if (known->second.ref != 0) refs.push_back(known->second.ref);
        if (stack.category == Category::Other) stack.category = known->second.category;
    });
    stack.ref = feed::internStack(refs);
    return m_stacks[hash] = stack;
}

} // namespace tenure::probe
