#include <tenure/sources/pickle.h>

#include <boost/endian/conversion.hpp>

#include <bit>
#include <cstring>
#include <format>

namespace tenure::pickle {
namespace {

using Type = Value::Type;

/// Python's pickletools describes each.
enum class Opcode : std::uint8_t {
    Mark = '(',
    EmptyTuple = ')',
    Stop = '.',
    BinBytes = 'B',
    ShortBinBytes = 'C',
    BinFloat = 'G',
    BinInt = 'J',
    BinInt1 = 'K',
    BinInt2 = 'M',
    None = 'N',
    PersId = 'P',
    BinPersId = 'Q',
    Reduce = 'R',
    BinUnicode = 'X',
    EmptyList = ']',
    Append = 'a',
    Build = 'b',
    Global = 'c',
    Dict = 'd',
    Appends = 'e',
    BinGet = 'h',
    Inst = 'i',
    LongBinGet = 'j',
    List = 'l',
    Obj = 'o',
    BinPut = 'q',
    LongBinPut = 'r',
    SetItem = 's',
    Tuple = 't',
    SetItems = 'u',
    EmptyDict = '}',
    Proto = 0x80,
    NewObj = 0x81,
    Ext1 = 0x82,
    Ext2 = 0x83,
    Ext4 = 0x84,
    Tuple1 = 0x85,
    Tuple2 = 0x86,
    Tuple3 = 0x87,
    NewTrue = 0x88,
    NewFalse = 0x89,
    Long1 = 0x8A,
    Long4 = 0x8B,
    ShortBinUnicode = 0x8C,
    BinUnicode8 = 0x8D,
    BinBytes8 = 0x8E,
    EmptySet = 0x8F,
    AddItems = 0x90,
    FrozenSet = 0x91,
    NewObjEx = 0x92,
    StackGlobal = 0x93,
    Memoize = 0x94,
    Frame = 0x95,
    ByteArray8 = 0x96,
};

/// Completes "PATH ...".
struct Refusal {
    std::string why;
};

std::string_view bytesOf(std::span<const Value> values) {
    return {reinterpret_cast<const char*>(values.data()), values.size_bytes()};
}

} // namespace

/// Runs those of pickle's opcodes that only build data.
class Machine {
public:
    Machine(InputFile& file, Document& document) : m_file(file), m_document(document) {}

    void run() {
        while (step(static_cast<Opcode>(fixed<std::uint8_t>()))) {
        }
        m_document.m_root = top(1).front();
        // Only at its end is a gzip file's checksum compared.
        std::array<char, 64> rest{};
        m_file.read(rest);
    }

private:
    [[gnu::always_inline]] bool step(Opcode opcode) {
        using enum Opcode;
        switch (opcode) {
        case BinGet: recall(fixed<std::uint8_t>()); break;
        case LongBinGet: recall(fixed<std::uint32_t>()); break;
        case Memoize: m_memo.push_back(top(1).front()); break;
        case BinPut: memoise(fixed<std::uint8_t>()); break;
        case LongBinPut: memoise(fixed<std::uint32_t>()); break;
        case Mark:
            if (m_marks.size() == kMostDepth) tooDeep();
            m_marks.push_back(m_stack.size());
            break;

        case None: m_stack.emplace_back(); break;
        case NewTrue:
        case NewFalse: m_stack.emplace_back(Type::Boolean, opcode == NewTrue ? 1 : 0); break;
        case BinInt: m_stack.emplace_back(Type::Integer, static_cast<std::int64_t>(fixed<std::int32_t>())); break;
        case BinInt1: m_stack.emplace_back(Type::Integer, fixed<std::uint8_t>()); break;
        case BinInt2: m_stack.emplace_back(Type::Integer, fixed<std::uint16_t>()); break;
        case Long1: pushLong(fixed<std::uint8_t>()); break;
        case Long4: pushLong(fixed<std::uint32_t>()); break;
        case BinFloat: pushNumber(Type::Real, std::byteswap(fixed<std::uint64_t>())); break;
        case ShortBinUnicode:
        case ShortBinBytes: pushText(fixed<std::uint8_t>()); break;
        case BinUnicode:
        case BinBytes: pushText(fixed<std::uint32_t>()); break;
        case BinUnicode8:
        case BinBytes8:
        case ByteArray8: pushText(fixed<std::uint64_t>()); break;

        case EmptyList:
        case EmptyTuple:
        case EmptySet: build(Type::List, 0); break;
        case EmptyDict: build(Type::Dict, 0); break;
        case Tuple1:
        case Tuple2:
        case Tuple3: build(Type::List, 1 + static_cast<std::size_t>(opcode) - static_cast<std::size_t>(Tuple1)); break;
        case Tuple:
        case List:
        case FrozenSet: build(Type::List, sinceMark()); break;
        case Dict: build(Type::Dict, sinceMark()); break;
        case Append: extend(Type::List, 1); break;
        case Appends:
        case AddItems: extend(Type::List, sinceMark()); break;
        case SetItem: extend(Type::Dict, 2); break;
        case SetItems: extend(Type::Dict, sinceMark()); break;

        case Proto:
            if (const auto protocol = fixed<std::uint8_t>(); protocol > 5)
                throw Refusal{std::format("is a pickle of protocol {}, and Tenure reads 2 to 5", protocol)};
            break;
        case Frame: take(8); break;
        case Stop: return false;
        default: refuse(opcode);
        }
        return true;
    }

    [[noreturn]] void damaged(std::string_view what) const {
        throw Refusal{std::format("is a damaged pickle: {} at byte {}", what, m_file.position() - m_rest.size())};
    }
    [[noreturn]] static void tooDeep() {
        throw Refusal{std::format("is a pickle nested over {} deep, which no memory snapshot is", kMostDepth)};
    }

    [[noreturn]] void refuse(Opcode opcode) {
        using enum Opcode;
        std::string name;
        if (opcode == Global || opcode == Inst) {
            const auto lines = m_rest.substr(0, 200);
            name = lines.substr(0, lines.find('\n', lines.find('\n') + 1));
            std::ranges::replace(name, '\n', '.');
        } else if (opcode == StackGlobal) {
            name = std::format("{}.{}", m_document.text(top(2)[0]).substr(0, 100),
                               m_document.text(top(2)[1]).substr(0, 100));
        } else if (std::ranges::count(
                       std::array{PersId, BinPersId, Reduce, Build, Obj, NewObj, Ext1, Ext2, Ext4, NewObjEx}, opcode) ==
                   0) {
            damaged(std::format("the unknown opcode {:#04x}", static_cast<unsigned>(opcode)));
        }
        const bool checkpoint = name.starts_with("torch") || name == "collections.OrderedDict" || opcode == BinPersId;
        throw Refusal{std::format("seems to be {}, not a memory snapshot: it {}, and Tenure reads only plain data",
                                  checkpoint ? "a model checkpoint" : "a pickle of Python objects",
                                  name.empty() ? "calls code" : "imports " + name)};
    }

    [[gnu::always_inline]] const char* take(std::size_t count) {
        if (count > m_rest.size()) [[unlikely]]
            refill(count);
        const auto* bytes = m_rest.data();
        m_rest.remove_prefix(count);
        return bytes;
    }
    [[gnu::noinline]] void refill(std::size_t count) {
        if (count > kMostTextBytes)
            throw Refusal{
                std::format("is a pickle with a value of {} bytes, where a memory snapshot has none over {} MiB", count,
                            kMostTextBytes >> 20)};
        if (m_file.position() > kMostBytes)
            throw Refusal{std::format("is larger than the {} GiB that a PyTorch snapshot may be", kMostBytes >> 30)};
        const auto kept = m_rest.size();
        if (kept > 0) std::memmove(m_buffer.data(), m_rest.data(), kept);
        m_buffer.resize(std::max({m_buffer.size(), count, std::size_t{1} << 18}));
        m_rest = {m_buffer.data(), kept + m_file.read(std::span(m_buffer).subspan(kept))};
        if (count > m_rest.size())
            throw Refusal{
                std::format("is cut short: it ends after {} bytes, in the middle of its pickle", m_file.position())};
    }
    template <typename T> [[gnu::always_inline]] T fixed() {
        return boost::endian::endian_load<T, sizeof(T), boost::endian::order::little>(
            reinterpret_cast<const unsigned char*>(take(sizeof(T))));
    }

    std::span<Value> top(std::size_t count) {
        if (count > m_stack.size() - (m_marks.empty() ? 0 : m_marks.back())) damaged("a missing value");
        return std::span(m_stack).last(count);
    }
    std::size_t sinceMark() {
        if (m_marks.empty()) damaged("a missing mark");
        const auto count = m_stack.size() - m_marks.back();
        m_marks.pop_back();
        return count;
    }
    [[gnu::always_inline]] void recall(std::size_t place) {
        if (place >= m_memo.size()) damaged("a reference to nothing");
        m_stack.push_back(m_memo[place]);
    }
    void memoise(std::size_t place) {
        if (place > m_file.position()) damaged("an absurd reference");
        if (place >= m_memo.size()) m_memo.resize(place + 1);
        m_memo[place] = top(1).front();
    }

    void pushNumber(Type type, std::uint64_t bits) {
        m_stack.emplace_back(type, m_document.m_numbers.size());
        m_document.m_numbers.push_back(bits);
    }
    void pushLong(std::size_t count) {
        const auto* bytes = take(count);
        if (count > 9 || (count == 9 && bytes[8] != 0)) {
            // torch.save began its files with this number before it made them zip archives.
            if (std::string_view(bytes, count) == "\x6c\xfc\x9c\x46\xf9\x20\x6a\xa8\x50\x19")
                throw Refusal{"seems to be a model checkpoint from torch.save, not a memory snapshot"};
            m_stack.emplace_back();
            return;
        }
        std::uint64_t bits = count > 0 && (bytes[count - 1] & 0x80) != 0 ? ~std::uint64_t{0} : 0;
        for (auto index = std::min<std::size_t>(count, 8); index-- > 0;)
            bits = (bits << 8) | static_cast<std::uint8_t>(bytes[index]);
        const Value small(Type::Integer, bits);
        if (std::bit_cast<std::uint64_t>(small.signedPayload()) != bits) return pushNumber(Type::LargeInteger, bits);
        m_stack.push_back(small);
    }
    void pushText(std::size_t count) {
        const std::string_view text(take(count), count);
        if (const auto* known = lookUp(m_document.m_textValues, text)) return m_stack.push_back(*known);
        auto* copy = static_cast<char*>(m_document.m_arena->allocate(count + 1, 1));
        text.copy(copy, count);
        m_stack.emplace_back(Type::Text, m_document.m_texts.size());
        m_document.m_textValues.emplace(m_document.m_texts.emplace_back(copy, count), m_stack.back());
    }

    void build(Type type, std::size_t count) {
        const Value container(type, m_document.m_containers.size());
        m_document.m_containers.emplace_back();
        if (count > 0) fill(container, top(count));
        m_stack.resize(m_stack.size() - count);
        m_stack.push_back(container);
    }
    void extend(Type type, std::size_t count) {
        const auto values = top(count + 1);
        if (values.front().type() != type) damaged("items for the wrong kind of value");
        if (count > 0) fill(values.front(), values.subspan(1));
        m_stack.resize(m_stack.size() - count);
    }

    void fill(Value target, std::span<Value> values) {
        auto& container = m_document.m_containers[target.payload()];
        if (target.type() == Type::Dict) {
            if (values.size() % 2 != 0) damaged("a key without a value");
            m_keys.resize(values.size() / 2);
            for (std::size_t pair = 0; pair < m_keys.size(); ++pair) {
                m_keys[pair] = values[2 * pair];
                values[pair] = values[(2 * pair) + 1];
            }
            values = values.first(m_keys.size());
            addShared(container, container.keys, m_keys);
            if (m_document.m_runs[container.keys].size() > kMostKeys)
                throw Refusal{
                    std::format("is a pickle with a dict of over {} keys, which no memory snapshot has", kMostKeys)};
            container.depth = std::max(container.depth, hold(values));
            add(container.items, values);
        } else {
            addShared(container, container.items, values);
        }
        if (container.isHeld) throw Refusal{"is a pickle that refers to itself, which no memory snapshot does"};
    }
    /// Returns the depth of a container of these.
    std::uint8_t hold(std::span<const Value> values) {
        unsigned depth = 0;
        for (const auto value : values) {
            if (!value.isContainer()) continue;
            auto& held = m_document.m_containers[value.payload()];
            held.isHeld = true;
            depth = std::max(depth, held.depth + 1U);
        }
        if (depth >= kMostDepth) tooDeep();
        return static_cast<std::uint8_t>(depth);
    }
    void addShared(Document::Container& container, std::uint32_t& run, std::span<const Value> values) {
        const bool isFirst = run == 0;
        if (const auto* known = isFirst ? lookUp(m_sharedRuns, bytesOf(values)) : nullptr) {
            run = known->first;
            container.depth = std::max(container.depth, known->second);
            return;
        }
        const auto depth = hold(values);
        container.depth = std::max(container.depth, depth);
        add(run, values);
        if (isFirst) m_sharedRuns.emplace(bytesOf(m_document.m_runs[run]), std::pair(run, depth));
    }
    void add(std::uint32_t& run, std::span<const Value> values) {
        auto& runs = m_document.m_runs;
        if (runs.size() == std::numeric_limits<std::uint32_t>::max()) damaged("too many values");
        if (run == 0) {
            auto* copy = static_cast<Value*>(m_document.m_arena->allocate(values.size_bytes(), alignof(Value)));
            std::ranges::uninitialized_copy(values, std::span(copy, values.size()));
            run = static_cast<std::uint32_t>(runs.size());
            runs.emplace_back(copy, values.size());
            return;
        }
        if (!m_document.m_grownRuns.contains(run)) {
            const auto former = runs[std::exchange(run, static_cast<std::uint32_t>(runs.size()))];
            m_document.m_grownRuns[run].assign(former.begin(), former.end());
            runs.emplace_back();
        }
        auto& grown = m_document.m_grownRuns[run];
        grown.insert(grown.end(), values.begin(), values.end());
        runs[run] = grown;
    }

    static constexpr std::size_t kMostKeys = 4096;

    InputFile& m_file;
    Document& m_document;
    std::string m_buffer;
    std::string_view m_rest;
    std::vector<Value> m_stack;
    std::vector<std::size_t> m_marks;
    std::vector<Value> m_memo;
    std::vector<Value> m_keys;
    boost::unordered_flat_map<std::string_view, std::pair<std::uint32_t, std::uint8_t>, TextHash> m_sharedRuns;
};

Result<Document> Document::read(InputFile& file) {
    if (file.sizeBytes() > kMostBytes)
        return file.refuse(std::format("is larger than the {} GiB that a PyTorch snapshot may be", kMostBytes >> 30));
    Document document;
    try {
        Machine(file, document).run();
    } catch (const Refusal& refusal) {
        return file.refuse(refusal.why);
    }
    return document;
}

std::string Document::spelt(Value value) const {
    if (value.isInteger()) return std::to_string(static_cast<std::int64_t>(integer(value)));
    if (value.type() == Type::Real) return std::format("{}", std::bit_cast<double>(m_numbers[value.payload()]));
    if (value.type() == Type::Boolean) return value.payload() != 0 ? "True" : "False";
    return std::string(text(value));
}

Value Document::find(std::string_view text) const {
    const auto* known = lookUp(m_textValues, text);
    return known != nullptr ? *known : Value();
}

Value Document::get(Value dict, std::string_view key) const {
    return Fields<1>(*this, {key})(dict).front();
}

} // namespace tenure::pickle
