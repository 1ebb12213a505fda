// Between plain JSON and the values that a schema makes of it.
#include <cmath>

#include "graft/outputs.hpp"
#include "plan.hpp"
#include "plugins/converters/json_schema.hpp"
#include "plugins/support/base64.hpp"
#include "plugins/support/decimal.hpp"
#include "plugins/support/json.hpp"

namespace graft::registry::json_schema {
namespace {

const Node any_json;

const Node& or_any(const Node* node) { return node != nullptr ? *node : any_json; }

bool takes_null(const Node& node) { return node.kind <= Kind::null || node.kind >= Kind::nullable; }

// JSON Schema counts 5.0 as an integer.
std::optional<int64_t> whole_number(const Value& json) {
  if (json.kind == GRAFT_INT) return json.as.integer;
  const auto real = is_number(json) ? as_float(json) : std::nullopt;
  if (!real || *real != std::trunc(*real) || std::abs(*real) >= 0x1p53) return std::nullopt;
  return static_cast<int64_t>(*real);
}

// Only text, integers and booleans are compared.
bool is_among(std::span<const Value> constants, const Value& value) {
  const bool is_text = value.kind == GRAFT_STRING;
  if (constants.empty() || (!is_text && value.kind != GRAFT_INT && value.kind != GRAFT_BOOL)) return true;
  return std::ranges::any_of(constants, [&](const Value& each) {
    return each.kind == value.kind && (is_text ? view(each) == view(value) : each.as.integer == value.as.integer);
  });
}

// A union that was read is a struct with one field set.
Value chosen_in(const Value& value) {
  if (schema_name(value) != union_name) return value;
  const auto set = std::ranges::find_if(members(value), [](const Member& each) { return !is_null(each.value); });
  return set == members(value).end() ? null_value : set->value;
}

// What reading and writing share: the choice of a union's branch, and the walk through lists and maps.
class Walker {
 protected:
  Walker(size_t size, Arena arena) : allowance_(size), arena_(arena) {}

  size_t branch_for(const Node& node, const Value& value, int depth) {
    for (size_t index = 0; index < node.branches.size(); ++index) {
      if (node.kind == Kind::nullable || fits(*node.branches[index], value, true, depth)) return index;
    }
    refuse_kind(value, "a union that has no such branch");
  }

  template <class Convert>
  Value each_item(const Value& list, Convert convert) const {
    const auto all = arena_.allocate<Value>(items(list).size());
    Value* next = all.data();
    for_each_item(list, [&](const Value& item) { *next++ = convert(item); });
    return make_list(all);
  }

  template <class Convert>
  Value each_member(const Value& map, Convert convert) const {
    const auto all = arena_.allocate<Member>(entry_count(map));
    Member* next = all.data();
    for_each_entry(map,
                   [&](const Value& key, const Value& item) { *next++ = member(to_text(key, arena_), convert(item)); });
    return make_map(all);
  }

  Allowance allowance_;
  Arena arena_;

 private:
  // An object is told by its properties' names and types, one level down.
  bool fits(const Node& node, const Value& value, bool looks_inside, int depth) {
    allowance_.spend(1);
    if (!is_among(node.constants, value)) return false;
    switch (node.kind) {
      case Kind::any:
        return true;
      case Kind::null:
        return is_null(value);
      case Kind::boolean:
        return value.kind == GRAFT_BOOL;
      case Kind::integer:
        return whole_number(value) || (is_temporal(value) && node.time.matches(value));
      case Kind::number:
        return is_number(value);
      case Kind::string:
        return value.kind == GRAFT_STRING || value.kind == GRAFT_BYTES || is_temporal(value) ||
               (node.is_decimal && is_number(value));
      case Kind::array:
        return value.kind == GRAFT_LIST &&
               (value.size == 0 || !looks_inside || fits(or_any(node.items), value.as.items[0], true, deeper(depth)));
      case Kind::pairs:
        return value.kind == GRAFT_LIST || value.kind == GRAFT_PAIRS;
      case Kind::object:
        return value.kind == GRAFT_MAP && (!looks_inside || has_properties_of(node, value, depth));
      default:
        return is_null(value) || std::ranges::any_of(node.branches, [&](const Node* branch) {
                 return fits(*branch, chosen_in(value), looks_inside, deeper(depth));
               });
    }
  }

  bool has_properties_of(const Node& node, const Value& map, int depth) {
    auto lacking = std::ranges::count_if(node.properties, &Property::is_required);
    for (const Member& each : members(map)) {
      const size_t place = node.names.find(view(each.name));
      if (place >= node.properties.size()) {
        if (node.is_closed) return false;
      } else if (is_null(each.value) || fits(*node.properties[place].type, each.value, false, depth)) {
        lacking -= node.properties[place].is_required ? 1 : 0;
      } else {
        return false;
      }
    }
    return lacking <= 0;
  }
};

// The members by property, and then those that the schema does not declare.
struct Sorted {
  Sorted(const Node& node, const Value& map, Arena arena)
      : declared(arena.allocate<const Value*>(node.properties.size())),
        all(arena, node.properties.size() + 1),
        others(arena) {
    if (map.kind != GRAFT_MAP) refuse_kind(map, "an object");
    std::ranges::fill(declared, nullptr);
    for (size_t index = 0; index < map.size; ++index) {
      const Member& each = map.as.members[index];
      const size_t place = node.names.find(view(each.name), index);
      if (place < declared.size()) {
        declared[place] = &each.value;
      } else {
        others.push_back(each);
      }
    }
  }

  std::span<const Value*> declared;
  ArenaVector<Member> all;
  ArenaVector<Member> others;
};

class Reader : Walker {
 public:
  Reader(size_t size, Mapping mapping, Arena arena) : Walker(size, arena), mapping_(mapping) {}

  Value value(const Node& node, const Value& json, int depth, int unions = 0) {
    if (node.kind < Kind::nullable) return with_schema(content(node, json, depth), node.schema);
    if (is_null(json)) return with_schema(json, node.schema);
    const size_t index = branch_for(node, json, 0);
    if (node.blank_choice.empty()) return value(*node.branches[index], json, depth, deeper(unions));
    allowance_.spend(node.blank_choice.size());
    const auto all = arena_.copy(node.blank_choice);
    all[index].value = value(*node.branches[index], json, deeper(depth));
    return with_schema(make_map(all), node.schema);
  }

 private:
  Value content(const Node& node, const Value& json, int depth) {
    if (node.is_decimal && is_number(json)) return make_decimal(arena_.copy(plain_decimal(graft::to_json(json))));
    const auto inner = [&](const Value& item) { return value(or_any(node.items), item, deeper(depth)); };
    switch (node.kind) {
      case Kind::null:
        if (!is_null(json)) refuse_kind(json, "null");
        return json;
      case Kind::boolean:
        return make_bool(to_bool(json));
      case Kind::integer:
        return integer(node, json);
      case Kind::number:
        return node.is_decimal ? decoded(node, json) : make_float(to_double(json));
      case Kind::string:
        if (json.kind != GRAFT_STRING) refuse_kind(json, "a string");
        return node.is_bytes ? decoded(node, json) : json;
      case Kind::array:
        return each_item(json, inner);
      case Kind::pairs:
        return pairs(each_item(json, inner));
      case Kind::object:
        return node.properties.empty() ? each_member(json, inner) : object(node, json, deeper(depth));
      default:
        if (json.kind == GRAFT_LIST) return each_item(json, inner);
        if (json.kind == GRAFT_MAP) return each_member(json, inner);
        if (json.kind != GRAFT_DECIMAL) return json;
        return view(json).find_first_of(".eE") == std::string_view::npos ? integer(node, json)
                                                                         : make_float(to_double(json));
    }
  }

  Value integer(const Node& node, const Value& json) const {
    const auto number = whole_number(json);
    if (!number && is_number(json)) refuse("a number is no 64-bit integer");
    if (!number) refuse_kind(json, "an integer");
    return node.time.kind != GRAFT_NULL ? node.time.value_of(*number, arena_) : make_int(*number);
  }

  Value decoded(const Node& node, const Value& json) const {
    const auto bytes = json.kind == GRAFT_STRING ? decode_base64(view(json), arena_) : std::nullopt;
    if (!bytes) refuse_kind(json, "base64");
    if (!node.is_decimal) return make_bytes(*bytes);
    return make_decimal(arena_.copy(decimal_from_bytes(*bytes, converters::scale_of(*node.schema))));
  }

  Value pairs(const Value& entries) const {
    const auto all = arena_.allocate<Value>(size_t{2} * entries.size);
    for (size_t index = 0; index < all.size(); ++index)
      all[index] = entries.as.items[index / 2].as.members[index % 2].value;
    return make_pairs(all);
  }

  Value object(const Node& node, const Value& json, int depth) {
    allowance_.spend(node.properties.size());
    Sorted sorted(node, json, arena_);
    for (size_t index = 0; index < node.properties.size(); ++index) {
      const Property& each = node.properties[index];
      sorted.all.push_back(
          {each.name, within(view(each.name), [&] { return property(each, sorted.declared[index], depth); })});
    }
    for (const Member& each : sorted.others.span()) {
      sorted.all.push_back(
          {each.name, within(view(each.name), [&] { return value(or_any(node.items), each.value, depth); })});
    }
    return make_map(sorted.all.span());
  }

  Value property(const Property& property, const Value* json, int depth) {
    if (json != nullptr && !is_null(*json)) return value(*property.type, *json, depth);
    if (!is_null(property.fallback) && (json == nullptr || mapping_.null_takes_default)) {
      allowance_.spend(property.fallback_cost);
      check_depth(property.fallback, depth);
      return property.fallback;
    }
    if (property.is_required && (json == nullptr || !takes_null(*property.type)))
      refuse("a required property is missing or null");
    return {};
  }

  static void check_depth(const Value& fallback, int depth) {
    for (const Value& item : items(fallback)) check_depth(item, deeper(depth));
    for (const Member& each : members(fallback)) check_depth(each.value, deeper(depth));
  }

  Mapping mapping_;
};

class Writer : Walker {
 public:
  // A value's size is not known, so it gets the allowance of a large one.
  explicit Writer(Arena arena) : Walker(size_t{16} << 20U, arena) {}

  Value json(const Node& node, const Value& value, int unions = 0) {
    if (is_null(value) && takes_null(node)) return value;
    const auto inner = [&](const Value& item) { return json(or_any(node.items), item); };
    if (node.is_decimal) {
      const std::string digits = to_decimal(value);
      return node.is_bytes ? make_bytes(arena_.copy(decimal_to_bytes(digits, converters::scale_of(*node.schema))))
                           : make_decimal(arena_.copy(digits));
    }
    switch (node.kind) {
      case Kind::any:
        return value;
      case Kind::null:
        refuse_kind(value, "null");
      case Kind::boolean:
        return make_bool(to_bool(value));
      case Kind::integer:
        return make_int(node.time.kind != GRAFT_NULL ? node.time.count_of(value) : to_integer(value));
      case Kind::number:
        if (!is_number(value)) refuse_kind(value, "a number");
        return value;
      case Kind::string:
        return node.is_bytes || value.kind == GRAFT_BYTES ? make_bytes(to_bytes(value))
                                                          : make_string(to_text(value, arena_));
      case Kind::array:
        return each_item(value, inner);
      case Kind::pairs:
        return each_item(entries(value), inner);
      case Kind::object:
        return node.properties.empty() && !node.is_closed ? each_member(value, inner) : object(node, value);
      default: {
        const Value chosen = chosen_in(value);
        return json(*node.branches[branch_for(node, chosen, 0)], chosen, deeper(unions));
      }
    }
  }

 private:
  Value entries(const Value& map) const {
    ArenaVector<Value> all(arena_, entry_count(map));
    for_each_entry(map, [&](const Value& key, const Value& item) {
      all.push_back(make_map(arena_.array({member("key", key), member("value", item)})));
    });
    return make_list(all.span());
  }

  Value object(const Node& node, const Value& map) {
    Sorted sorted(node, map, arena_);
    for (size_t index = 0; index < node.properties.size(); ++index) {
      const Property& each = node.properties[index];
      const Value* given = sorted.declared[index];
      within(view(each.name), [&] {
        if (given != nullptr && (!is_null(*given) || takes_null(*each.type))) {
          sorted.all.push_back({each.name, json(*each.type, *given)});
        } else if (each.is_required) {
          refuse("a required property is missing or null");
        }
      });
    }
    for (const Member& each : sorted.others.span()) {
      within(view(each.name), [&] {
        if (!node.is_closed) sorted.all.push_back({each.name, json(or_any(node.items), each.value)});
        if (node.is_closed && !is_null(each.value)) refuse("the schema has no such property");
      });
    }
    return make_map(sorted.all.span());
  }
};

}  // namespace

Value from_json(const Node* node, const Value& json, size_t size, Mapping mapping, Arena arena) {
  return Reader(size, mapping, arena).value(or_any(node), json, 0);
}

Value to_json(const Node& node, const Value& value, Arena arena) { return Writer(arena).json(node, value); }

}  // namespace graft::registry::json_schema
