#include "plan.hpp"
#include "plugins/registry/mapping/connect_schemas.hpp"
#include "plugins/registry/mapping/wire.hpp"
#include "plugins/support/decimal.hpp"
#include "plugins/support/json.hpp"

namespace graft::registry::avro {
namespace {

// In a default, each byte is the code point of its number.
std::string latin1(std::string_view utf8) {
  std::string bytes;
  for (size_t at = 0; at < utf8.size(); ++at) {
    const auto lead = static_cast<unsigned char>(utf8[at]);
    if (lead > 0xC3 || (lead >= 0x80 && at + 1 == utf8.size())) refuse("a default is not made of bytes");
    bytes += static_cast<char>(lead < 0x80 ? lead : (lead << 6U) | (utf8[++at] & 0x3F));
  }
  return bytes;
}

bool can_be_left_out(const Field& field) {
  return field.default_bytes || field.type->op == Op::null || field.type->null_branch != FieldNames::none;
}

class Writer {
 public:
  Writer(Writing writing, std::string& out, Arena arena) : writing_(writing), out_(out), arena_(arena) {}

  void value(const Node& node, const Value& value) {
    if (writing_ == Writing::evolved && schema_name(value) == union_name && node.name != union_name) {
      const auto branch = std::ranges::find_if_not(members(value), is_null, &Member::value);
      return this->value(node, branch != members(value).end() ? branch->value : null_value);
    }
    switch (node.op) {
      case Op::null:
        if (!is_null(value)) refuse_kind(value, "null");
        return;
      case Op::boolean:
        return out_.byte(to_bool(value) ? 1 : 0);
      case Op::int32:
        return number(to_integer(counted(node, value), INT32_MIN, INT32_MAX));
      case Op::int64:
        return number(to_integer(counted(node, value)));
      case Op::float32:
        return out_.fixed(to_float(value));
      case Op::float64:
        return out_.fixed(to_double(value));
      case Op::string:
        return sized(value.kind == GRAFT_STRING ? view(value) : to_text(value, arena_));
      case Op::bytes:
      case Op::fixed:
        return bytes(node, value);
      case Op::enumeration:
        return symbol(node, value);
      case Op::array:
        return list(value, [&](const Value& item) { part(*node.items, item); });
      case Op::map:
        return entries(value, [&](const Value& key, const Value& item) {
          if (key.kind == GRAFT_STRING && key.size <= short_key_size) {
            out_.up_to(1 + key.size, [&](char* at) { return put_short_key(at, zigzag(key.size), view(key)); });
          } else {
            sized(to_text(key, arena_));
          }
          part(*node.items, item);
        });
      case Op::pairs:
        return entries(value, [&](const Value& key, const Value& item) {
          this->value(*node.items->fields[0].type, key);
          this->value(*node.items->fields[1].type, item);
        });
      case Op::record:
        return record(node, value);
      case Op::nullable:
        out_.byte(is_null(value) == (node.null_branch == 0) ? 0 : 2);
        if (!is_null(value)) this->value(*node.items, value);
        return;
      case Op::choice:
        return choice(node, value);
      case Op::anything:
        return anything(value);
    }
  }

 private:
  void number(int64_t content) { out_.varint(zigzag(content)); }

  // An integer takes less time to write than the call for any value.
  [[gnu::always_inline]] void part(const Node& node, const Value& item) {
    const bool fits = item.kind == GRAFT_INT &&
                      (node.op == Op::int64 || (node.op == Op::int32 && std::in_range<int32_t>(item.as.integer)));
    fits&& writing_ != Writing::evolved ? number(item.as.integer) : value(node, item);
  }

  void nulls(size_t count) { std::fill_n(out_.extend(count), count, 0); }

  void sized(std::string_view content) {
    number(std::ssize(content));
    out_.bytes(content);
  }

  static Value counted(const Node& node, const Value& value) {
    return node.time.kind == GRAFT_NULL ? value : make_int(node.time.count_of(value));
  }

  template <class Write>
  void list(const Value& value, Write write_item) {
    if (!items(value).empty()) number(value.size);
    for_each_item(value, write_item);
    number(0);
  }

  template <class Write>
  void entries(const Value& map, Write write_entry) {
    if (const size_t count = entry_count(map)) number(static_cast<int64_t>(count));
    for_each_entry(map, write_entry);
    number(0);
  }

  void bytes(const Node& node, const Value& value) {
    std::string made;
    const bool is_default = writing_ == Writing::schema_default;
    const bool is_decimal = node.is_decimal && !is_default && value.kind != GRAFT_BYTES;
    if (is_default) made = latin1(to_bytes(value));
    if (is_decimal) made = decimal(node, to_decimal(value));
    const std::string_view content = is_default || is_decimal ? made : to_bytes(value);
    if (node.op == Op::bytes) return sized(content);
    if (std::ssize(content) != node.size) refuse("bytes are not of their fixed size");
    out_.bytes(content);
  }

  static std::string decimal(const Node& node, std::string_view digits) {
    std::string bytes = decimal_to_bytes(digits, node.scale);
    const bool is_short = std::ssize(digits) + node.scale <= node.precision;
    if (const size_t first = is_short ? digits.size() : digits.find_first_not_of("-0."); first < digits.size()) {
      const std::string_view significant = digits.substr(first);
      const int64_t count = std::ssize(significant) - (significant.contains('.') ? 1 : 0);
      if (count - decimal_scale(digits) + node.scale > node.precision)
        refuse("a decimal has more digits than its precision");
    }
    if (node.op == Op::fixed && node.size > std::ssize(bytes) && node.size <= max_decimal_digits) {
      bytes.insert(0, node.size - bytes.size(), static_cast<signed char>(bytes.front()) < 0 ? '\xFF' : '\0');
    }
    return bytes;
  }

  void symbol(const Node& node, const Value& value) {
    if (value.kind != GRAFT_STRING) refuse_kind(value, "an enum");
    size_t index = node.names.find(view(value));
    if (index == FieldNames::none && writing_ == Writing::evolved) index = node.default_symbol;
    if (index == FieldNames::none) refuse("a string is none of its enum's symbols");
    number(static_cast<int64_t>(index));
  }

  void record(const Node& node, const Value& map) {
    if (!node.is_complete) refuse("a default holds its own record");
    if (writing_ != Writing::data) spend(node.fields.size());
    const auto is_named = [](const Member& each, const Field& field) { return view(each.name) == view(field.name); };
    const bool is_in_order = map.kind == GRAFT_MAP && std::ranges::equal(members(map), node.fields, is_named);
    const auto arranged =
        is_in_order ? std::span<const Value*>() : node.names.arrange(map, writing_ != Writing::data, arena_);
    for (size_t index = 0; index < node.fields.size(); ++index) {
      const Field& each = node.fields[index];
      within(view(each.name), [&] { field(each, is_in_order ? &map.as.members[index].value : arranged[index]); });
    }
  }

  void field(const Field& field, const Value* given) {
    if (given != nullptr && !is_null(*given)) return value(*field.type, *given);
    const bool keeps_null =
        given != nullptr && is_null(field.instead_of_null) && field.type->null_branch != FieldNames::none;
    if (field.default_bytes && !keeps_null) {
      if (writing_ != Writing::data) spend(field.default_bytes->size());
      out_.bytes(*field.default_bytes);
    } else if (can_be_left_out(field) || field.type->op == Op::anything) {
      value(*field.type, null_value);
    } else {
      refuse("the field is missing or null, but is not optional and has no default");
    }
  }

  // Where the value came from outside, and defaults could multiply it.
  void spend(size_t amount) {
    constexpr size_t most = size_t{16} << 20U;
    if ((spent_ += amount) > most) throw bad_record("defaults and absent fields add more than 16 MiB to the value");
  }

  void choice(const Node& node, const Value& value) {
    size_t best = 0;
    int best_fit = 0;
    for (size_t index = 0; index < node.branches.size(); ++index) {
      const int own = fit(*node.branches[index], value);
      if (own > best_fit) std::tie(best, best_fit) = std::pair(index, own);
    }
    if (best_fit == 0) refuse_kind(value, "a union that has no such branch");
    number(static_cast<int64_t>(best));
    this->value(*node.branches[best], value);
  }

  // 0 if the branch cannot hold the value. The same type is better, and the same name better still.
  int fit(const Node& branch, const Value& value) const {
    const Schema* own = schema_or_guess(value);
    const bool is_same_type = own != nullptr && branch.schema != nullptr && own->type == branch.schema->type;
    const bool is_same_name = is_same_type && last_part(view(own->name)) == last_part(view(branch.schema->name));
    if (!can_hold(branch, value) && !(is_same_name && branch.op == Op::record)) return 0;
    // A default is of the first branch that can hold it.
    return writing_ == Writing::schema_default ? 1 : 1 + (is_same_type ? 1 : 0) + (is_same_name ? 1 : 0);
  }

  static bool can_hold(const Node& node, const Value& value) {
    const bool is_text = value.kind == GRAFT_STRING;
    switch (node.op) {
      case Op::null:
        return is_null(value);
      case Op::boolean:
        return value.kind == GRAFT_BOOL;
      case Op::int32:
      case Op::int64:
        if (value.kind != GRAFT_INT) return is_temporal(value) && node.time.matches(value);
        return node.op == Op::int64 || std::in_range<int32_t>(value.as.integer);
      case Op::float32:
      case Op::float64:
        return is_number(value);
      case Op::bytes:
      case Op::fixed:
        if (node.is_decimal && is_number(value)) return true;
        return (is_text || value.kind == GRAFT_BYTES) && (node.op == Op::bytes || value.size == node.size);
      case Op::string:
        return is_text || is_temporal(value) || value.kind == GRAFT_DECIMAL;
      case Op::enumeration:
        return is_text && node.names.find(view(value)) != FieldNames::none;
      case Op::array:
        return value.kind == GRAFT_LIST;
      case Op::record:
        return value.kind == GRAFT_MAP && has_fields_of(node, value);
      case Op::anything:
        return !is_null(value);
      default:
        return value.kind == GRAFT_MAP || value.kind == GRAFT_PAIRS;
    }
  }

  static bool has_fields_of(const Node& record, const Value& map) {
    auto lacking = std::ranges::count_if(record.fields, std::not_fn(can_be_left_out));
    for (const Member& each : members(map)) {
      if (is_null(each.value)) continue;
      const size_t place = record.names.find_field(view(each.name), FieldNames::none);
      if (place == FieldNames::none) return false;
      if (!can_be_left_out(record.fields[place])) --lacking;
    }
    return lacking <= 0;
  }

  void anything(const Value& value) {
    const auto in_field = [&](Anything field, auto write_content) {
      nulls(std::to_underlying(field));
      number(1);
      write_content();
      nulls(anything_fields.size() - std::to_underlying(field) - 1);
    };
    switch (value.kind) {
      case GRAFT_NULL:
        nulls(anything_fields.size());
        return;
      case GRAFT_BOOL:
        return in_field(Anything::boolean, [&] { out_.byte(to_bool(value) ? 1 : 0); });
      case GRAFT_INT:
        return in_field(Anything::int64, [&] { number(value.as.integer); });
      case GRAFT_FLOAT:
        return in_field(Anything::float64, [&] { out_.fixed(value.as.real); });
      case GRAFT_BYTES:
        return in_field(Anything::bytes, [&] { sized(view(value)); });
      case GRAFT_LIST:
        return in_field(Anything::array, [&] { list(value, [&](const Value& item) { anything(item); }); });
      case GRAFT_MAP:
      case GRAFT_PAIRS:
        return in_field(Anything::map, [&] {
          entries(value, [&](const Value& key, const Value& item) {
            anything(key);
            anything(item);
          });
        });
      case GRAFT_POINT:
        return anything(parse_json(to_json(value), arena_));
      default:
        return in_field(Anything::string, [&] { sized(to_text(value, arena_)); });
    }
  }

  Writing writing_;
  Appender out_;
  Arena arena_;
  size_t spent_ = 0;
};

}  // namespace

void write(const Node& node, const Value& value, Writing writing, std::string& out, Arena arena) {
  Writer(writing, out, arena).value(node, value);
}

}  // namespace graft::registry::avro
