#pragma once

#include <tenure/base/hash_map.h>

namespace tenure {

/// Notices keys whose texts differ from an earlier one's in one number, wherever that number stands.
class NearTwins {
public:
    /// Remembers the key. Gives "dim 1 was 127, now 128", or nothing if it has no twin.
    std::string add(std::string_view key);

private:
    /// By the hash of a key with one number left out, the last number that stood there.
    HashMap<std::size_t, std::string> m_numbers;
};

} // namespace tenure
