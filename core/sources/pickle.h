#pragma once

#include <tenure/base/hash_map.h>
#include <tenure/sources/input_file.h>

#include <memory_resource>
#include <optional>
#include <vector>

namespace tenure::pickle {

inline constexpr std::uint64_t kMostBytes = std::uint64_t{64} << 30;
inline constexpr std::size_t kMostTextBytes = 16 << 20;
inline constexpr unsigned kMostDepth = 32;

/// Any Python value in one word. Equal texts are the same value.
class Value {
public:
    enum class Type : std::uint8_t { Nothing, Boolean, Integer, LargeInteger, Real, Text, List, Dict };

    Value() = default;
    Value(Type type, std::uint64_t payload) : m_bits((payload << 3) | static_cast<std::uint64_t>(type)) {}

    [[nodiscard]] Type type() const { return static_cast<Type>(m_bits % 8); }
    [[nodiscard]] std::uint64_t payload() const { return m_bits >> 3; }
    [[nodiscard]] std::int64_t signedPayload() const { return static_cast<std::int64_t>(m_bits) >> 3; }
    [[nodiscard]] bool isInteger() const { return type() == Type::Integer || type() == Type::LargeInteger; }
    [[nodiscard]] bool isContainer() const { return type() >= Type::List; }
    explicit operator bool() const { return type() != Type::Nothing; }
    bool operator==(const Value&) const = default;

private:
    std::uint64_t m_bits = 0;
};

/// A pickle of plain data. Nothing in it is ever imported or called. Equal lists are stored once, so that a stack
/// which a million events repeat costs little. Asking for what a value is not gives nothing.
class Document {
public:
    [[nodiscard]] static Result<Document> read(InputFile& file);

    [[nodiscard]] Value root() const { return m_root; }
    /// Of a list, tuple or set; or the values of a dict.
    [[nodiscard]] std::span<const Value> items(Value value) const {
        return value.isContainer() ? m_runs[m_containers[value.payload()].items] : std::span<const Value>();
    }
    [[nodiscard]] std::span<const Value> keys(Value value) const {
        return value.isContainer() ? m_runs[m_containers[value.payload()].keys] : std::span<const Value>();
    }
    [[nodiscard]] std::string_view text(Value value) const {
        return value.type() == Value::Type::Text ? m_texts[value.payload()] : std::string_view();
    }
    /// A negative number is given in two's complement, as pointers sometimes are.
    [[nodiscard]] std::uint64_t integer(Value value, std::uint64_t otherwise = 0) const {
        if (value.type() == Value::Type::Integer) return static_cast<std::uint64_t>(value.signedPayload());
        return value.type() == Value::Type::LargeInteger ? m_numbers[value.payload()] : otherwise;
    }
    /// A number, text or truth value as Python would print it.
    [[nodiscard]] std::string spelt(Value value) const;

    /// The value that is this text, if the pickle has it.
    [[nodiscard]] Value find(std::string_view text) const;
    [[nodiscard]] Value get(Value dict, std::string_view key) const;
    /// Lists and dicts, each counted once however often it is referred to.
    [[nodiscard]] std::size_t containerCount() const { return m_containers.size(); }

private:
    friend class Machine;

    struct Container {
        std::uint32_t items = 0;
        std::uint32_t keys = 0;
        std::uint8_t depth = 0;
        bool isHeld = false; ///< By another. A pickler fills a container before that, unless it is part of a cycle.
    };

    Value m_root;
    std::unique_ptr<std::pmr::monotonic_buffer_resource> m_arena =
        std::make_unique<std::pmr::monotonic_buffer_resource>();
    std::vector<Container> m_containers;
    std::vector<std::span<const Value>> m_runs{1};
    HashMap<std::uint32_t, std::vector<Value>> m_grownRuns; ///< Those that were added to more than once.
    std::vector<std::string_view> m_texts;
    boost::unordered_flat_map<std::string_view, Value, TextHash> m_textValues;
    std::vector<std::uint64_t> m_numbers;
};

/// Takes the same few keys from many dicts, looking for them once for each layout.
template <std::size_t Count> class Fields {
public:
    Fields(const Document& document, const std::array<std::string_view, Count>& names) : m_document(&document) {
        for (std::size_t field = 0; field < Count; ++field) m_names[field] = document.find(names[field]);
    }

    std::array<Value, Count> operator()(Value dict) {
        const auto keys = m_document->keys(dict);
        if (keys.data() != m_layout) {
            m_layout = keys.data();
            for (std::size_t field = 0; field < Count; ++field)
                m_places[field] = m_names[field]
                                      ? static_cast<std::size_t>(std::ranges::find(keys, m_names[field]) - keys.begin())
                                      : keys.size();
        }
        std::array<Value, Count> values;
        const auto items = m_document->items(dict);
        for (std::size_t field = 0; field < Count; ++field) {
            if (m_places[field] < keys.size()) values[field] = items[m_places[field]];
        }
        return values;
    }

private:
    const Document* m_document;
    std::array<Value, Count> m_names;
    const Value* m_layout = nullptr;
    std::array<std::size_t, Count> m_places{};
};

} // namespace tenure::pickle
