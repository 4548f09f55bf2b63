// For libFuzzer: gives its input to the reader that TENURE_FUZZ names, and whatever opens to every page and export.

#include "support/show_everything.h"

#include <tenure/sources/recording.h>
#include <tenure/sources/source.h>

#include <zstd.h>

#include <cstring>
#include <fstream>

namespace tenure::test {
namespace {

/// The input is the content of one record. A fuzzer would never get past the checksums otherwise.
std::string asRecording(std::string_view input) {
    std::string packed(ZSTD_compressBound(input.size()), '\0');
    const std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context(ZSTD_createCCtx(), ZSTD_freeCCtx);
    ZSTD_CCtx_setParameter(context.get(), ZSTD_c_checksumFlag, 1);
    packed.resize(ZSTD_compress2(context.get(), packed.data(), packed.size(), input.data(), input.size()));
    const std::array words{kRecordingVersion, static_cast<std::uint32_t>(packed.size())};
    return std::string(kRecordingMagic) + std::string(reinterpret_cast<const char*>(words.data()), sizeof words) +
           packed;
}

/// A feed is mostly zeros, so the input is a list of changes to a real one: which of its used words, and the new value.
std::string asFeed(std::string_view input) {
    static const auto kIntact =
        std::string(std::istreambuf_iterator<char>(std::ifstream(std::getenv("TENURE_FUZZ_FEED")).rdbuf()), {});
    static const auto kUsed = [] {
        std::vector<std::size_t> used;
        for (std::size_t offset = 0; offset + 8 <= kIntact.size(); offset += 8) {
            if (kIntact.substr(offset, 8) != std::string(8, '\0')) used.push_back(offset);
        }
        return used;
    }();
    auto bytes = kIntact;
    for (; input.size() >= 10; input.remove_prefix(10)) {
        std::uint16_t word = 0;
        std::memcpy(&word, input.data(), 2);
        std::memcpy(&bytes[kUsed[word % kUsed.size()]], input.data() + 2, 8);
    }
    return bytes;
}

void read(std::string_view input) {
    static const std::string kReader = std::getenv("TENURE_FUZZ");
    static const auto kPath = "input-" + kReader + (kReader == "feed" ? ".feed" : "");
    auto bytes = kReader == "feed" ? asFeed(input) : std::string(input);
    if (kReader == "recording") bytes = asRecording(input);
    std::ofstream(kPath, std::ios::binary) << bytes;
    if (auto source = openSource(kPath)) showEverything(*source->traces.begin()->second);
}

} // namespace
} // namespace tenure::test

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
    tenure::test::read({data, size});
    return 0;
}
