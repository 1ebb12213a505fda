#include "ids.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <boost/container/small_vector.hpp>
#include <cmath>

#include "graft/error.hpp"
#include "plugins/support/base64.hpp"
#include "plugins/support/json.hpp"
#include "plugins/support/temporal.hpp"
#include "stored_values.hpp"

namespace graft::neptune {
namespace {

constexpr std::array<std::string_view, 6> temporal_names{"date",          "localtime", "time",
                                                         "localdatetime", "datetime",  "duration"};

bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

bool is_plain(char letter) {
  return is_digit(letter) || letter == '_' || ((letter | 0x20) >= 'a' && (letter | 0x20) <= 'z');
}

// A plain name, a JSON string, or one other character.
std::string_view first_token(std::string_view rest) {
  size_t size = 1;
  if (rest[0] == '"') {
    while (size < rest.size() && rest[size] != '"') size += rest[size] == '\\' ? 2 : 1;
    return rest.substr(0, size + 1);
  }
  while (is_plain(rest[0]) && size < rest.size() && is_plain(rest[size])) ++size;
  return rest.substr(0, size);
}

void append_name(std::string& id, std::string_view name) {
  std::ranges::all_of(name, is_plain) ? void(id += name) : append_json(id, make_string(name));
}

void append_key(std::string& id, const Value& value) {
  if (value.kind == GRAFT_FLOAT) {
    const double number = value.as.real;
    const bool is_whole = std::trunc(number) == number && number >= -0x1p63 && number < 0x1p63;
    id += is_whole ? fmt::to_string(static_cast<int64_t>(number)) : fmt::to_string(number);
  } else if (value.kind == GRAFT_LIST) {
    id += '[';
    for (const Value& item : items(value)) {
      if (&item != value.as.items) id += ',';
      append_key(id, item);
    }
    id += ']';
  } else if (value.kind == GRAFT_BYTES) {
    id += "bytes(";
    append_base64(id, view(value));
    id += ')';
  } else if (value.kind == GRAFT_POINT) {
    const graft_point& point = *value.as.point;
    const std::array coordinates{point.x, point.y, point.z};
    id += fmt::format("point({},{})", point.srid, fmt::join(std::span(coordinates).first(point.dimensions), ","));
  } else if (value.kind >= GRAFT_DATE) {
    id += fmt::format("{}({})", temporal_names.at(value.kind - GRAFT_DATE), temporal_text(value));
  } else {
    append_json(id, value);
  }
}

template <class Names>
void sort_names(Names& names) {
  std::ranges::sort(names);
  names.erase(std::ranges::unique(names).begin(), names.end());
}

// Of several labels that have keys, the first in alphabetical order counts.
const Text* keyed_label(const Identity& identity, const IdRule& rule) {
  const Text* first = nullptr;
  for (const Text& label : labels(identity)) {
    if (rule.keys.contains(view(label)) && (first == nullptr || view(label) < view(*first))) first = &label;
  }
  return first;
}

std::span<const Member> configured_keys(std::span<const Member> given, bool is_create, Text label, const IdRule& rule,
                                        Arena arena) {
  const std::vector<std::string>& names = rule.keys.find(view(label))->second;
  const auto refusal = [&](std::string_view fault) {
    return bad_record(fmt::format("sink.keys.{} makes the id of {}, but the change {}", view(label),
                                  fmt::join(names, " and "), fault));
  };
  const auto chosen = arena.allocate<Member>(names.size());
  for (size_t index = 0; index < names.size(); ++index) {
    const Value* value = find(given, names[index]);
    if (value == nullptr || is_null(*value)) throw refusal("lacks " + names[index]);
    chosen[index] = member(names[index], *value);
  }
  for (const Member& key : is_create ? std::span<const Member>() : given) {
    if (find(chosen, view(key.name)) == nullptr) throw refusal(fmt::format("also matches on {}", view(key.name)));
  }
  return chosen;
}

}  // namespace

std::string derived_id(std::span<const Text> labels, std::span<const Member> keys) {
  std::string id;
  boost::container::small_vector<std::string_view, 8> names;
  for (const Text label : labels) names.push_back(view(label));
  sort_names(names);
  for (const std::string_view label : names) {
    if (!id.empty()) id += ':';
    append_name(id, label);
  }
  names.clear();
  for (const Member& key : keys) names.push_back(view(key.name));
  sort_names(names);
  id += '{';
  for (const std::string_view& name : names) {
    if (&name != names.data()) id += ',';
    append_name(id, name);
    id += ':';
    append_key(id, *find(keys, name));
  }
  return id += '}';
}

std::optional<IdForm> form_of(std::string_view id, Arena arena) {
  if (!id.ends_with('}')) return std::nullopt;
  IdForm form;
  int depth = 0;
  bool is_value = false;
  for (std::string_view token; !id.empty(); id.remove_prefix(token.size())) {
    token = first_token(id);
    if (token == "{" || token == "[" || token == "(") ++depth;
    if (depth == 1 && (token == ":" || token == "," || token == "}")) is_value = token == ":";
    if (!is_value) form.text += token;
    if (depth == 0 && token != ":") {
      form.labels.push_back(token[0] == '"' ? view(try_parse_json(token, arena).value_or(make_string(token))) : token);
    }
    if (token == "]" || token == ")") --depth;
  }
  return form;
}

std::string derived_edge_id(std::string_view from, Text type, std::span<const Member> keys, std::string_view to) {
  const auto end = [](std::string_view id) {
    std::string shown;
    id.ends_with('}') ? void(shown = id) : append_name(shown, id);
    return shown;
  };
  return fmt::format("{}-{}->{}", end(from), derived_id({&type, 1}, keys), end(to));
}

std::string_view given_id(uint8_t entity, const Identity& identity, const IdRule& rule) {
  std::string_view id = view(identity.id);
  if (identity.by == GRAFT_BY_SOURCE_ID) {
    if (id.contains('{')) throw bad_record("a source id holds {, which only ids that derive from keys may");
    if (rule.continues_bulk_load && entity == GRAFT_NODE) id.remove_prefix(id.rfind(':') + 1);
  }
  if (id.empty()) throw bad_record("an id is empty");
  check_text(id, "an id");
  return id;
}

VertexName vertex_name(const Identity& identity, std::span<const Member> created, const IdRule& rule, Arena arena) {
  if (identity.by != GRAFT_BY_KEYS) return {given_id(GRAFT_NODE, identity, rule)};
  VertexName name{{}, labels(identity), keys(identity)};
  if (name.labels.empty()) throw bad_record("a node without a label has no id: ids derive from labels and keys");
  if (const Text* label = keyed_label(identity, rule)) {
    const bool is_create = name.keys.empty();
    name.labels = {label, 1};
    name.keys = configured_keys(is_create ? created : name.keys, is_create, *label, rule, arena);
  } else if (name.keys.empty()) {
    throw bad_record(fmt::format("the node has no keys to derive its id from: name its key properties in sink.keys.{}",
                                 view(name.labels[0])));
  }
  name.id = arena.copy(std::string_view(derived_id(name.labels, name.keys)));
  check_text(name.id, "an id");
  return name;
}

bool is_random_id(std::string_view id) {
  constexpr std::string_view form = "xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx";
  return std::ranges::equal(id, form, [](char letter, char wanted) {
    return wanted == '-' ? letter == '-' : is_digit(letter) || (letter >= 'a' && letter <= 'f');
  });
}

}  // namespace graft::neptune
