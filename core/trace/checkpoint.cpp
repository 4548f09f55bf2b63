#include <tenure/trace/checkpoint.h>

#include <tenure/trace/event_columns.h>

#include <cstring>

namespace tenure {
namespace {

template <typename T> void store(std::string& out, const T& value) {
    if constexpr (std::ranges::range<T>) {
        putNumber(out, value.size());
        for (const auto& item : value) store(out, item);
    } else if constexpr (requires { value.second; }) {
        store(out, value.first);
        store(out, value.second);
    } else {
        static_assert(std::is_trivially_copyable_v<T>);
        out.append(reinterpret_cast<const char*>(&value), sizeof value);
    }
}

template <typename T> void restore(ByteReader& in, T& value) {
    if constexpr (requires { typename T::mapped_type; }) {
        for (auto left = in.number(); left > 0; --left) {
            typename T::key_type key{};
            restore(in, key);
            restore(in, value[key]);
        }
    } else if constexpr (std::ranges::range<T>) {
        value.resize(in.number());
        for (auto& item : value) restore(in, item);
    } else {
        in.take(sizeof value).copy(reinterpret_cast<char*>(&value), sizeof value);
    }
}

template <typename AnyMoment, typename Use> void eachButState(AnyMoment& moment, Use use) {
    auto& [incidents, gaps, steps, referenceChanges, missedKeys, unloadedKernels, lostEvents] = moment.journal;
    [&](auto&... parts) { (use(parts), ...); }(moment.events, moment.now, moment.observed, moment.recent,
                                               moment.catchingUpAt, incidents, gaps, steps, referenceChanges,
                                               missedKeys, unloadedKernels, lostEvents);
}

} // namespace

std::string packMoment(const Moment& moment) {
    std::string rest;
    eachButState(moment, [&](const auto& part) { store(rest, part); });
    std::string packed;
    putNumber(packed, moment.state.rows(Kind::Block).size());
    putText(packed, rest);
    EventColumns columns;
    for (const auto& table : moment.state.tables()) {
        for (const auto& [id, row] : table) {
            columns.append({0, Op::Put, row});
            if (columns.size() < EventColumns::kMostEvents) continue;
            putText(packed, columns.pack());
            columns.clear();
        }
    }
    putText(packed, columns.pack());
    putText(packed, {});
    return packed;
}

Moment unpackMoment(std::string_view packed) {
    Moment moment;
    ByteReader reader(packed);
    moment.state.reserve(Kind::Block, reader.number());
    ByteReader rest(reader.text());
    eachButState(moment, [&](auto& part) { restore(rest, part); });
    std::vector<Event> events;
    for (auto piece = reader.text(); !piece.empty(); piece = reader.text()) {
        EventColumns::unpack(piece, events);
        moment.state.inTurn(events, [&](const Event& event) { moment.state.put(event.row); });
    }
    return moment;
}

std::uint64_t weightOf(const Moment& moment) {
    std::uint64_t weight = 16 * (moment.journal.gaps.size() + moment.journal.referenceChanges.size());
    for (const auto& table : moment.state.tables()) weight += table.size();
    for (const auto& [cache, keys] : moment.journal.missedKeys) weight += 8 * keys.size();
    return weight;
}

} // namespace tenure
