#include <tenure/analysis/diagnosis/near_twins.h>

#include <format>

namespace tenure {
namespace {

struct NumberInKey {
    std::string_view digits;
    std::string field;
};

/// Also gives the hash of all the rest. Digits that end a word, as in f32, are part of that.
std::vector<NumberInKey> numbersIn(std::string_view key, std::size_t& restHash) {
    constexpr std::size_t kMostNumbers = 32;
    std::vector<NumberInKey> numbers;
    std::optional<std::size_t> dimension;
    std::size_t plain = 0;
    for (std::size_t at = 0; at < key.size(); ++at) {
        const auto letter = static_cast<unsigned char>(key[at]);
        const bool endsWord =
            at > 0 && (std::isalnum(static_cast<unsigned char>(key[at - 1])) != 0 || key[at - 1] == '_');
        const bool followsTimes =
            at > 1 && key[at - 1] == 'x' && std::isdigit(static_cast<unsigned char>(key[at - 2])) != 0;
        if (std::isdigit(letter) != 0 && (!endsWord || followsTimes) && numbers.size() < kMostNumbers) {
            const auto digits = key.substr(at, key.find_first_not_of("0123456789", at) - at);
            numbers.push_back(
                {digits, dimension ? std::format("dim {}", (*dimension)++) : std::format("number {}", ++plain)});
            at += digits.size() - 1;
        }
        if (letter == '[' || letter == '(') dimension = 0;
        if (letter == ']' || letter == ')') dimension.reset();
        boost::hash_combine(restHash, numbers.empty() || &numbers.back().digits.back() != &key[at] ? letter : 0);
    }
    return numbers;
}

} // namespace

std::string NearTwins::add(std::string_view key) {
    std::size_t restHash = 0;
    const auto numbers = numbersIn(key, restHash);
    std::string difference;
    for (const auto& number : numbers) {
        // One length may stand in several places, and then changes in them all.
        for (const bool everywhere : {false, true}) {
            auto hash = restHash;
            for (const auto& other : numbers)
                boost::hash_combine(hash, &other == &number || (everywhere && other.digits == number.digits)
                                              ? 0
                                              : TextHash()(other.digits));
            auto& former = m_numbers[hash];
            if (difference.empty() && !former.empty() && former != number.digits)
                difference = std::format("{} was {}, now {}", number.field, former, number.digits);
            former = number.digits;
        }
    }
    return difference;
}

} // namespace tenure
