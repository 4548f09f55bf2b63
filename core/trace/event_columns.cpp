#include <tenure/trace/event_columns.h>

#include <zstd.h>

#include <algorithm>
#include <bit>
#include <stdexcept>

namespace tenure {
namespace {

/// The first fields hold ids, which are written as differences. The rest repeat as they are.
constexpr std::size_t kIdFields = 3;

/// Makes a difference near zero a small number, whatever its sign.
std::uint64_t zigzag(std::uint64_t difference) {
    return (difference << 1) ^ -(difference >> 63);
}

std::uint64_t unzigzag(std::uint64_t number) {
    return (number >> 1) ^ -(number & 1);
}

} // namespace

void EventColumns::append(const Event& event) {
    const auto& row = event.row;
    const auto kind = variantOf(row.kind) % 32U;
    const auto time = std::max(event.time, m_context.time);
    ++m_count;
    putNumber(m_times, static_cast<std::uint64_t>(time - std::exchange(m_context.time, time)));
    putNumber(m_ids, zigzag(row.id - m_context.lastPut[kind]));
    m_fields += static_cast<char>((kind * 4) + variantOf(event.op));
    if (event.op == Op::Drop) return;
    m_context.lastPut[kind] = row.id;

    const auto age =
        row.since == 0 ? 0 : zigzag(static_cast<std::uint64_t>(time) - static_cast<std::uint64_t>(row.since)) + 1;
    const Fields fields{row.parent, row.owner, row.target, row.key, row.amount,
                        row.label,  row.stack, row.detail, age,     row.flags};
    auto& last = m_context.last[(kind * 8) + (row.variant % 8)];
    unsigned changed = 0;
    for (std::size_t field = 0; field < kFields; ++field) changed |= (fields[field] != last[field] ? 1U : 0U) << field;
    std::array<char, 10 * (kFields + 2)> buffer;
    auto* out = putNumber(putNumber(buffer.data(), row.variant), changed);
    for (; changed != 0; changed &= changed - 1) {
        const auto field = static_cast<std::size_t>(std::countr_zero(changed));
        out = putNumber(out, field < kIdFields ? zigzag(fields[field] - last[field]) : fields[field]);
    }
    last = fields;
    m_fields.append(buffer.data(), static_cast<std::size_t>(out - buffer.data()));
}

void EventColumns::clear() {
    m_context = {};
    m_count = 0;
    for (auto* column : {&m_times, &m_ids, &m_fields}) column->clear();
}

void EventColumns::decode(std::size_t count, std::string_view times, std::string_view ids, std::string_view fields,
                          std::vector<Event>& events) {
    Context context;
    ByteReader timeReader(times);
    ByteReader idReader(ids);
    ByteReader reader(fields);
    events.clear();
    events.reserve(count);
    while (events.size() < count) {
        const auto elapsed = timeReader.number();
        if (std::cmp_greater(elapsed, kLatestTime - context.time)) throw Undecodable{"an event has an impossible time"};
        context.time += static_cast<Time>(elapsed);
        const auto head = reader.number();
        const auto op = static_cast<Op>(head % 4);
        const auto kind = static_cast<Kind>(head / 4 % 32);
        if (op > Op::Mark || !(op == Op::Mark ? isMark(kind) : isState(kind)))
            throw Undecodable{"an event is of no known kind"};
        const Id id = context.lastPut[variantOf(kind)] + unzigzag(idReader.number());
        if (op == Op::Drop) {
            events.push_back({context.time, op, {.id = id, .kind = kind}});
            continue;
        }
        context.lastPut[variantOf(kind)] = id;

        const auto variant = static_cast<std::uint8_t>(reader.number());
        auto& last = context.last[(variantOf(kind) * 8) + (variant % 8)];
        for (auto changed = reader.number() % (1U << kFields); changed != 0; changed &= changed - 1) {
            const auto field = static_cast<std::size_t>(std::countr_zero(changed));
            const auto number = reader.number();
            last[field] = field < kIdFields ? last[field] + unzigzag(number) : number;
        }
        const auto [parent, owner, target, key, amount, label, stack, detail, age, flags] = last;
        const auto since =
            age == 0 ? 0 : static_cast<Time>(static_cast<std::uint64_t>(context.time) - unzigzag(age - 1));
        events.push_back(
            {context.time,
             op,
             {id, parent, owner, target, std::clamp<Time>(since, 0, kLatestTime), key, amount, static_cast<Ref>(label),
              static_cast<Ref>(detail), static_cast<Ref>(stack), kind, variant, static_cast<std::uint16_t>(flags)}});
    }
}

std::string EventColumns::pack(std::string_view extra) const {
    thread_local const std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> kCompressor(ZSTD_createCCtx(),
                                                                                        ZSTD_freeCCtx);
    std::string head;
    for (const auto number : {m_count, m_times.size(), m_ids.size(), m_fields.size()}) putNumber(head, number);
    putText(head, extra);
    const std::array<std::string_view, 4> parts{head, m_times, m_ids, m_fields};
    const auto total = head.size() + m_times.size() + m_ids.size() + m_fields.size();
    ZSTD_CCtx_reset(kCompressor.get(), ZSTD_reset_session_only);
    ZSTD_CCtx_setParameter(kCompressor.get(), ZSTD_c_compressionLevel, 1);
    ZSTD_CCtx_setParameter(kCompressor.get(), ZSTD_c_checksumFlag, 1);
    ZSTD_CCtx_setPledgedSrcSize(kCompressor.get(), total);

    std::string packed(ZSTD_compressBound(total) + 256, '\0');
    ZSTD_outBuffer out{packed.data(), packed.size(), 0};
    // Each column ends a block, and so gets statistics of its own.
    for (const auto& part : parts) {
        ZSTD_inBuffer in{part.data(), part.size(), 0};
        const auto left =
            ZSTD_compressStream2(kCompressor.get(), &out, &in, &part == &parts.back() ? ZSTD_e_end : ZSTD_e_flush);
        if (left != 0) throw std::runtime_error(std::string("cannot compress: ") + ZSTD_getErrorName(left));
    }
    packed.resize(out.pos);
    return packed;
}

std::string EventColumns::unpack(std::string_view packed, std::vector<Event>& events) {
    thread_local const std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> kExpander(ZSTD_createDCtx(), ZSTD_freeDCtx);
    const auto size = ZSTD_getFrameContentSize(packed.data(), packed.size());
    if (size > kMostUnpackedBytes) throw Undecodable{"a record has an impossible size"};
    std::string bytes(size, '\0');
    if (ZSTD_decompressDCtx(kExpander.get(), bytes.data(), bytes.size(), packed.data(), packed.size()) != size)
        throw Undecodable{"a record fails its checksum"};
    ByteReader reader(bytes);
    const std::array numbers{reader.number(), reader.number(), reader.number(), reader.number()};
    if (numbers[0] > kMostEvents) throw Undecodable{"a record claims too many events"};
    const std::array parts{reader.text(), reader.take(numbers[1]), reader.take(numbers[2]), reader.take(numbers[3])};
    decode(numbers[0], parts[1], parts[2], parts[3], events);
    return std::string(parts[0]);
}

} // namespace tenure
