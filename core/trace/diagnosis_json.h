#pragma once

// Lets `boost::json::value_from` and `value_to` take the types of a diagnosis. Its user links Boost.JSON.

#include <tenure/trace/diagnosis.h>

#include <boost/json/value_from.hpp>
#include <boost/json/value_to.hpp>

namespace tenure {

template <typename T>
concept HasFields = requires(T value) { T::fields(value, [](const char*, auto&) {}); };

inline void tag_invoke(boost::json::value_from_tag, boost::json::value& out, Kind kind) {
    out = variantOf(kind);
}
inline void tag_invoke(boost::json::value_from_tag, boost::json::value& out, FindingKind kind) {
    out = kFindingKeys.at(variantOf(kind));
}

template <HasFields T> void tag_invoke(boost::json::value_from_tag, boost::json::value& out, const T& value) {
    auto& object = out.emplace_object();
    T::fields(value, [&](const char* key, const auto& member) { object[key] = boost::json::value_from(member); });
}

// These throw for a value of another type.
inline Kind tag_invoke(boost::json::value_to_tag<Kind>, const boost::json::value& in) {
    return Kind{in.to_number<std::uint8_t>()};
}

inline FindingKind tag_invoke(boost::json::value_to_tag<FindingKind>, const boost::json::value& in) {
    const auto* key = std::ranges::find(kFindingKeys, std::string_view(in.as_string()));
    if (key == kFindingKeys.end()) throw std::invalid_argument("an unknown kind of finding");
    return static_cast<FindingKind>(key - kFindingKeys.begin());
}

template <HasFields T> T tag_invoke(boost::json::value_to_tag<T>, const boost::json::value& in) {
    T value;
    T::fields(value, [&]<typename Member>(const char* key, Member& member) {
        if (const auto* found = in.as_object().if_contains(key)) member = boost::json::value_to<Member>(*found);
    });
    return value;
}

} // namespace tenure
