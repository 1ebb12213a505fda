#include <fmt/format.h>

#include "plan.hpp"
#include "plugins/registry/mapping/scalars.hpp"
#include "plugins/registry/mapping/wire.hpp"
#include "plugins/support/decimal.hpp"
#include "plugins/support/short_decimal.hpp"
#include "plugins/support/temporal.hpp"

namespace graft::registry::protobuf {
namespace {

constexpr uint64_t no_group = 0;

Wire wire_of(uint64_t tag) { return static_cast<Wire>(tag & 7U); }

[[gnu::always_inline]] inline uint64_t next_tag(Cursor& in) {
  const uint64_t tag = in.varint();
  if (tag >> 3U == 0 || tag > UINT32_MAX || wire_of(tag) > Wire::fixed32) refuse("a field's tag is not valid");
  return tag;
}

size_t packed_count(Wire wire, std::string_view bytes) {
  if (wire != Wire::varint) return bytes.size() / (wire == Wire::fixed32 ? 4 : 8);
  return std::ranges::count_if(bytes, [](unsigned char byte) { return byte < 0x80; });
}

// The fields of a time or a decimal, by their places.
struct Parts {
  std::string_view bytes;
  std::array<int64_t, 4> numbers{};
};

// As writers send them: in order, and with no others. False if they are not.
[[gnu::always_inline]] inline bool read_in_order(Form form, Cursor in, Parts& parts) {
  const auto number = [&](uint32_t field) { return in.skip(tag_of(field, Wire::varint)) ? in.varint() : 0; };
  if (form == Form::decimal) {
    if (in.skip(tag_of(1, Wire::sized))) parts.bytes = in.take(in.varint());
  } else {
    const uint64_t first = number(1);
    parts.numbers[0] = form == Form::timestamp ? static_cast<int64_t>(first) : static_cast<int32_t>(first);
  }
  parts.numbers[1] = static_cast<int32_t>(number(2));
  if (form != Form::timestamp) parts.numbers[2] = static_cast<int32_t>(number(3));
  if (form == Form::time_of_day) parts.numbers[3] = static_cast<int32_t>(number(4));
  return in.is_done();
}

class Reader {
 public:
  Reader(size_t size, Arena arena) : allowance_(size), arena_(arena) {}

  // A message that comes in several pieces is merged, so `before` is what there is so far.
  [[gnu::always_inline]] Value message(const Message& type, Cursor& in, uint64_t group, const Value& before,
                                       int depth) {
    Member* slots = nullptr;
    if (before.kind == GRAFT_MAP) {
      slots = const_cast<Member*>(before.as.members);
    } else {
      allowance_.spend(type.blank.size());
      slots = arena_.copy(type.blank).data();
    }
    fill(type, in, group, slots, deeper(depth));
    const Value map = make_map({slots, type.blank.size()});
    if (type.form == Form::plain) return with_schema(map, type.schema);
    if (type.form == Form::wrapper) return with_schema(slots[0].value, type.schema);
    Parts parts;
    for (size_t index = 0; const Member& each : members(map)) {
      if (each.value.kind == GRAFT_BYTES) parts.bytes = view(each.value);
      parts.numbers[index++] = each.value.kind == GRAFT_INT ? each.value.as.integer : 0;
    }
    const Value meant = meaning(type.form, parts);
    return is_null(meant) ? map : with_schema(meant, type.schema);
  }

 private:
  void fill(const Message& type, Cursor& in, uint64_t group, Member* slots, int depth) {
    while (group != no_group || !in.is_done()) {
      const uint64_t tag = next_tag(in);
      if (wire_of(tag) == Wire::end_of_group && tag >> 3U == group) break;
      if (const Field* known = type.field(tag >> 3U)) {
        within(known->name, [&] { field(*known, wire_of(tag), in, slots, depth); });
      } else {
        skip(tag, in, depth);
      }
    }
    if (type.has_required) check_required(type, slots);
  }

  [[gnu::always_inline]] void field(const Field& field, Wire wire, Cursor& in, Member* slots, int depth) {
    Value& slot = field.oneof == nullptr ? slots[field.slot].value : branch(field, slots);
    if (field.is_repeated) return repeated(field, wire, in, slot, deeper(depth));
    check_wire(field, wire);
    slot = field.message != nullptr ? nested(field, in, slot, field.oneof != nullptr ? deeper(depth) : depth)
                                    : with_schema(scalar(field, in), field.schema);
  }

  // Other readers would drop the field in silence.
  static void check_wire(const Field& field, Wire wire) {
    if (wire != field.wire) refuse("the field was written as another type");
  }

  // Setting one branch clears the others.
  [[gnu::noinline]] Value& branch(const Field& field, Member* slots) {
    const Oneof& oneof = *field.oneof;
    Member* branches = slots + oneof.slot;
    if (oneof.schema != nullptr) {
      Value& holder = branches->value;
      if (is_null(holder)) holder = with_schema(make_map(arena_.copy(oneof.blank)), oneof.schema);
      branches = const_cast<Member*>(holder.as.members);
    }
    if (is_null(branches[field.slot].value)) {
      allowance_.spend(oneof.blank.size());
      std::ranges::copy(oneof.blank, branches);
    }
    return branches[field.slot].value;
  }

  [[gnu::always_inline]] Value nested(const Field& field, Cursor& in, const Value& before, int depth) {
    const bool is_group = field.wire == Wire::group;
    Cursor own(in.take(is_group ? 0 : in.varint()));
    const Form form = field.message->form;
    if (Parts parts; form >= Form::timestamp && !is_group && is_null(before) && read_in_order(form, own, parts)) {
      if (const Value meant = meaning(form, parts); !is_null(meant)) return with_schema(meant, field.message->schema);
    }
    return message(*field.message, is_group ? in : own, is_group ? field.number : no_group, before, depth);
  }

  // Room for more items. A list has room up to the next power of two, so nothing else has to be kept.
  template <class T>
  [[gnu::always_inline]] T* extend(const T*& items, uint32_t& size, size_t more) {
    allowance_.spend(more);
    const auto room_for = [](size_t count) { return count == 0 ? 0 : std::bit_ceil(std::max<size_t>(count, 4)); };
    if (size + more > room_for(size)) {
      T* larger = arena_.allocate<T>(room_for(size + more)).data();
      std::copy_n(items, size, larger);
      items = larger;
    }
    size += static_cast<uint32_t>(more);
    return const_cast<T*>(items) + size - more;
  }

  [[gnu::noinline]] void repeated(const Field& field, Wire wire, Cursor& in, Value& list, int depth) {
    if (wire == Wire::sized && field.message == nullptr && field.wire != Wire::sized) {
      Cursor packed(in.take(in.varint()));
      const size_t count = packed_count(field.wire, packed.rest());
      for (Value& item : std::span(extend(list.as.items, list.size, count), count)) {
        item = with_schema(scalar(field, packed), field.schema);
      }
      if (!packed.is_done()) refuse("a packed list ends within an item");
      return;
    }
    check_wire(field, wire);
    if (field.is_map) return entry(field, in, list, depth);
    Value& item = *extend(list.as.items, list.size, 1);
    within(size_t{list.size} - 1, [&] {
      item = field.message != nullptr ? nested(field, in, null_value, depth)
                                      : with_schema(scalar(field, in), field.schema);
    });
  }

  // A text, then a scalar, and nothing else. False if it is another.
  [[gnu::always_inline]] bool usual_entry(const Message& type, Cursor in, Value& map) {
    const Field &key = type.fields[0], &content = type.fields[1];
    if (key.type != Type::string || content.message != nullptr || content.is_repeated) return false;
    if (!in.skip(tag_of(1, Wire::sized))) return false;
    const std::string_view name = within(key.name, [&] { return checked_utf8(in.take(in.varint())); });
    if (!in.skip(tag_of(2, content.wire))) return false;
    const Value value = within(content.name, [&] { return scalar(content, in); });
    if (!in.is_done()) return false;
    *extend(map.as.members, map.size, 1) = member(name, {value.kind, value.size, value.as, content.schema});
    return true;
  }

  void entry(const Field& field, Cursor& in, Value& map, int depth) {
    const Message& type = *field.message;
    Cursor own(in.take(in.varint()));
    if (map.kind == GRAFT_MAP && usual_entry(type, own, map)) return;
    std::array both{type.blank[0], type.blank[1]};
    fill(type, own, no_group, both.data(), depth);
    if (map.kind == GRAFT_MAP && is_null(both[0].value)) map = as_pairs(map);
    if (map.kind == GRAFT_MAP) {
      *extend(map.as.members, map.size, 1) = member(view(both[0].value), both[1].value);
      return;
    }
    Value* pair = extend(map.as.items, map.size, 2);
    pair[0] = both[0].value;
    pair[1] = both[1].value;
  }

  // An optional key may be absent, which no name can say.
  [[gnu::noinline]] Value as_pairs(const Value& map) {
    Value pairs = with_schema(make_pairs({}), map.schema);
    for (const Member& each : members(map)) {
      Value* pair = extend(pairs.as.items, pairs.size, 2);
      pair[0] = make_string(view(each.name));
      pair[1] = each.value;
    }
    return pairs;
  }

  [[gnu::always_inline]] Value scalar(const Field& field, Cursor& in) {
    switch (field.type) {
      case Type::string:
        return make_string(checked_utf8(in.take(in.varint())));
      case Type::bytes:
        return make_bytes(in.take(in.varint()));
      case Type::float64:
        return make_float(in.fixed<double>());
      case Type::float32:
        return make_float(widen(in.fixed<float>()));
      case Type::boolean:
        return make_bool(in.varint() != 0);
      case Type::int32:
        return make_int(static_cast<int32_t>(in.varint()));
      case Type::uint32:
        return make_int(static_cast<uint32_t>(in.varint()));
      case Type::uint64:
        return from_unsigned(in.varint(), arena_);
      case Type::sint32:
        return make_int(unzigzag(static_cast<uint32_t>(in.varint())));
      case Type::sint64:
        return make_int(in.signed_varint());
      case Type::fixed32:
        return make_int(in.fixed<uint32_t>());
      case Type::fixed64:
        return from_unsigned(in.fixed<uint64_t>(), arena_);
      case Type::sfixed32:
        return make_int(in.fixed<int32_t>());
      case Type::sfixed64:
        return make_int(in.fixed<int64_t>());
      case Type::enumeration:
        return symbol(field.symbols, static_cast<int32_t>(in.varint()));
      default:
        return make_int(static_cast<int64_t>(in.varint()));
    }
  }

  [[gnu::noinline]] Value symbol(const Symbols* symbols, int32_t number) {
    if (symbols == nullptr) return make_int(number);
    if (const auto found = symbols->by_number.find(number); found != symbols->by_number.end())
      return make_string(found->second);
    allowance_.spend(symbols->name.size() / sizeof(Value));
    return make_string(arena_.copy(fmt::format("{}{}_{}", unknown_symbol, symbols->name, number)));
  }

  static void skip(uint64_t tag, Cursor& in, int depth) {
    switch (wire_of(tag)) {
      case Wire::varint:
        in.varint();
        return;
      case Wire::group:
        for (uint64_t inner = next_tag(in); inner != tag + 1; inner = next_tag(in)) skip(inner, in, deeper(depth));
        return;
      case Wire::end_of_group:
        refuse("a group ends that has not begun");
      default:
        in.take(wire_of(tag) == Wire::sized ? in.varint() : wire_of(tag) == Wire::fixed32 ? 4 : 8);
    }
  }

  static void check_required(const Message& type, const Member* slots) {
    for (const Field& field : type.fields) {
      if (field.is_required && is_null(slots[field.slot].value)) {
        within(field.name, [] { refuse("a required field is missing"); });
      }
    }
  }

  // Null for a date or a time that is none, such as a birthday without its year. That stays a struct.
  [[gnu::always_inline]] Value meaning(Form form, const Parts& parts) {
    const auto number = [&](size_t index) { return parts.numbers[index]; };
    const auto is_below = [&](size_t index, int64_t limit) { return number(index) >= 0 && number(index) < limit; };
    switch (form) {
      case Form::timestamp:
        if (!is_below(1, nanos_per_second)) refuse("a timestamp's nanos are not within a second");
        return make_moment(GRAFT_LOCAL_DATE_TIME,
                           arena_.make(graft_moment{number(0), static_cast<int32_t>(number(1))}));
      case Form::date:
        return number(0) == 0 ? null_value : make_date(number(0), number(1), number(2)).value_or(null_value);
      case Form::time_of_day:
        if (!is_below(0, 24) || !is_below(1, 60) || !is_below(2, 60) || !is_below(3, nanos_per_second)) return {};
        return make_integral(GRAFT_LOCAL_TIME,
                             (number(0) * 3600 + number(1) * 60 + number(2)) * nanos_per_second + number(3));
      default: {
        const std::string_view bytes = parts.bytes;
        if (is_short_decimal(bytes, number(2))) {
          return make_decimal(short_decimal(bytes, number(2), arena_.allocate<char>(short_decimal_room)));
        }
        const std::string digits = decimal_from_bytes(bytes.empty() ? std::string_view("\0", 1) : bytes, number(2));
        allowance_.spend(digits.size() / sizeof(Value));
        return make_decimal(arena_.copy(digits));
      }
    }
  }

  Allowance allowance_;
  Arena arena_;
};

}  // namespace

Value read(const Message& message, std::string_view bytes, Arena arena) {
  Cursor in(bytes);
  return Reader(bytes.size(), arena).message(message, in, no_group, null_value, 0);
}

}  // namespace graft::registry::protobuf
