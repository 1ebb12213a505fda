#include "plan.hpp"
#include "plugins/registry/mapping/wire.hpp"
#include "plugins/support/decimal.hpp"

namespace graft::registry::avro {
namespace {

class Reader {
 public:
  Reader(std::string_view bytes, Arena arena) : in_(bytes), allowance_(bytes.size()), arena_(arena) {}

  Value whole(const Node& node) {
    const Value found = value(node, 0);
    if (!in_.is_done()) refuse("bytes are left after the value");
    return found;
  }

 private:
  // The commonest types are read in the caller's loop.
  [[gnu::always_inline]] Value value(const Node& declared, int depth) {
    const Node* node = &declared;
    if (node->op == Op::nullable) {
      if (index_among(2) == node->null_branch) return with_schema(null_value, node->schema);
      node = node->items;
    }
    if (node->op == Op::string) return with_schema(make_string(string()), declared.schema);
    if (node->op == Op::int64 && !node->is_read_as_time) {
      return with_schema(make_int(in_.signed_varint()), declared.schema);
    }
    if (node->op == Op::float64) return with_schema(make_float(in_.fixed<double>()), declared.schema);
    if (node->op == Op::choice) return choice(*node, depth);
    return with_schema(content(*node, depth), declared.schema);
  }

  Value content(const Node& node, int depth) {
    switch (node.op) {
      case Op::boolean:
        return boolean();
      case Op::int32:
      case Op::int64: {
        const int64_t number = in_.signed_varint();
        if (node.op == Op::int32 && !std::in_range<int32_t>(number)) refuse("an int has more than 32 bits");
        return node.is_read_as_time ? node.time.value_of(number, arena_) : make_int(number);
      }
      case Op::float32:
        return make_float(widen(in_.fixed<float>()));
      case Op::bytes:
      case Op::fixed: {
        const std::string_view bytes = node.op == Op::fixed ? in_.take(node.size) : sized();
        if (!node.is_decimal) return make_bytes(bytes);
        const std::string digits = decimal_from_bytes(bytes, node.scale);
        allowance_.spend(digits.size() / sizeof(Value));
        return make_decimal(arena_.copy(digits));
      }
      case Op::enumeration:
        return make_string(node.names[index_among(node.names.size())]);
      case Op::array:
        return make_list(blocks<Value>(depth, [&](int inner) { return value(*node.items, inner); }));
      case Op::map:
        return make_map(blocks<Member>(depth, [&](int inner) {
          const std::string_view name = string();
          return member(name, value(*node.items, inner));
        }));
      case Op::pairs:
        return make_pairs(
            pairs(depth, [&](size_t part, int inner) { return value(*node.items->fields[part].type, inner); }));
      case Op::record:
        return record(node, deeper(depth));
      case Op::anything:
        return anything(depth);
      default:
        return {};
    }
  }

  Value boolean() {
    const auto byte = in_.fixed<uint8_t>();
    if (byte > 1) refuse("a boolean is neither 0 nor 1");
    return make_bool(byte == 1);
  }

  std::string_view sized() {
    const int64_t size = in_.signed_varint();
    if (size < 0) refuse("a length is negative");
    return in_.take(size);
  }

  std::string_view string() { return checked_utf8(sized()); }

  size_t index_among(size_t count) {
    const auto index = static_cast<uint64_t>(in_.signed_varint());
    if (index >= count) refuse("the index of a union or an enum is out of range");
    return index;
  }

  Value record(const Node& node, int depth) {
    allowance_.spend(node.fields.size());
    const auto all = arena_.allocate<Member>(node.fields.size());
    Member* next = all.data();
    for (const Field& field : node.fields) {
      *next = {field.name, within(view(field.name), [&] { return value(*field.type, depth); })};
      if (!is_null(field.instead_of_null) && is_null(next->value)) next->value = field.instead_of_null;
      ++next;
    }
    return make_map(all);
  }

  [[gnu::noinline]] Value choice(const Node& node, int depth) {
    const size_t index = index_among(node.branches.size());
    if (index == node.null_branch) return with_schema(null_value, node.schema);
    if (node.blank_choice.empty()) return value(*node.branches[index], depth);
    allowance_.spend(node.blank_choice.size());
    const auto all = arena_.copy(node.blank_choice);
    all[index > node.null_branch ? index - 1 : index].value = value(*node.branches[index], deeper(depth));
    return with_schema(make_map(all), node.schema);
  }

  template <class T, class Read>
  std::span<T> blocks(int depth, Read read_item) {
    depth = deeper(depth);
    std::span<T> room;
    size_t size = 0;
    while (const int64_t written = in_.signed_varint()) {
      // A negative count is followed by the size of the block.
      const uint64_t count = written < 0 ? 0 - static_cast<uint64_t>(written) : written;
      if (written < 0) in_.varint();
      allowance_.spend(count);
      if (size + count > room.size()) {
        const auto larger = arena_.allocate<T>(std::max(size + count, 2 * size));
        std::ranges::copy(room.first(size), larger.begin());
        room = larger;
      }
      for (const size_t end = size + count; size < end; ++size) {
        room[size] = within(size, [&] { return read_item(depth); });
      }
    }
    return room.first(size);
  }

  template <class Read>
  std::span<const Value> pairs(int depth, Read read_part) {
    const auto all = blocks<std::array<Value, 2>>(
        depth, [&](int inner) { return std::array<Value, 2>{read_part(0, inner), read_part(1, inner)}; });
    return {reinterpret_cast<const Value*>(all.data()), 2 * all.size()};
  }

  Value anything(int depth) {
    Value found{};
    for (size_t field = 0; field < anything_fields.size(); ++field) {
      if (index_among(2) == 1) found = anything_field(static_cast<Anything>(field), depth);
    }
    return found;
  }

  Value anything_field(Anything field, int depth) {
    switch (field) {
      case Anything::boolean:
        return boolean();
      case Anything::bytes:
        return make_bytes(sized());
      case Anything::float64:
        return make_float(in_.fixed<double>());
      case Anything::float32:
        return make_float(widen(in_.fixed<float>()));
      case Anything::string:
        return make_string(string());
      case Anything::array:
        return make_list(blocks<Value>(depth, [&](int inner) { return anything(inner); }));
      case Anything::map:
        return as_map(pairs(depth, [&](size_t /*part*/, int inner) { return anything(inner); }));
      default:
        return make_int(in_.signed_varint());
    }
  }

  Value as_map(std::span<const Value> pairs) const {
    const auto all = arena_.allocate<Member>(pairs.size() / 2);
    for (size_t index = 0; index < all.size(); ++index) {
      if (pairs[2 * index].kind != GRAFT_STRING) return make_pairs(pairs);
      all[index] = member(view(pairs[2 * index]), pairs[2 * index + 1]);
    }
    return make_map(all);
  }

  Cursor in_;
  Allowance allowance_;
  Arena arena_;
};

}  // namespace

Value read(const Node& node, std::string_view bytes, Arena arena) { return Reader(bytes, arena).whole(node); }

}  // namespace graft::registry::avro
