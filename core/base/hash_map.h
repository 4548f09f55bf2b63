#pragma once

#include <boost/unordered/unordered_flat_map.hpp>

#include <functional>
#include <string>
#include <string_view>

namespace tenure {

/// An open-addressing map: inserting invalidates references.
template <typename Key, typename Value> using HashMap = boost::unordered_flat_map<Key, Value>;

struct TextHash {
    using is_transparent = void;
    using is_avalanching = void;
    std::size_t operator()(std::string_view text) const noexcept { return std::hash<std::string_view>{}(text); }
};

/// Keyed by string, and searched by `std::string_view` without a copy.
template <typename Value> using TextMap = boost::unordered_flat_map<std::string, Value, TextHash, std::equal_to<>>;

/// The value at `key`, or null.
template <typename Map, typename Key> [[nodiscard]] auto* lookUp(Map& map, const Key& key) {
    const auto found = map.find(key);
    return found == map.end() ? nullptr : &found->second;
}

} // namespace tenure
