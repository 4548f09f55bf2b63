#pragma once

#include <charconv>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <optional>

namespace tenure {

/// This process's place in a job, as torchrun, MPI or Slurm has said. The innermost launcher is asked first.
[[nodiscard]] inline std::optional<std::uint32_t> rankFromEnvironment() {
    for (const char* name :
         {"RANK", "OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK", "MV2_COMM_WORLD_RANK", "SLURM_PROCID"}) {
        const char* text = std::getenv(name);
        std::uint32_t rank = 0;
        if (text == nullptr) continue;
        if (const auto [end, error] = std::from_chars(text, text + std::strlen(text), rank);
            error == std::errc() && *end == '\0')
            return rank;
    }
    return std::nullopt;
}

} // namespace tenure
