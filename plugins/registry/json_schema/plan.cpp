#include "plan.hpp"

#include <fmt/format.h>

#include "plugins/registry/mapping/connect_schemas.hpp"
#include "plugins/support/json.hpp"

namespace graft::registry::json_schema {
namespace {

// From Kind::null on.
constexpr std::array<std::string_view, 7> type_names{"null",   "boolean", "integer", "number",
                                                     "string", "array",   "object"};

struct Document {
  std::string_view name;
  Value json;
};

// A schema, and the document that its references start from.
struct Place {
  const Value* json;
  const Document* document;

  Place operator[](std::string_view name) const { return {&get(*json, name), document}; }
};

std::string_view file_name(std::string_view url) { return url.substr(url.rfind('/') + 1); }

// A step of a JSON pointer, as it stands in a URL.
std::string unescaped(std::string_view step) {
  std::string plain;
  for (size_t at = 0; at < step.size(); ++at) {
    uint8_t byte = step[at];
    if (byte == '%' && at + 2 < step.size() &&
        std::from_chars(&step[at + 1], &step[at + 2] + 1, byte, 16).ec == std::errc()) {
      at += 2;
    } else if (byte == '~' && at + 1 < step.size()) {
      byte = step[++at] == '1' ? '/' : '~';
    }
    plain += static_cast<char>(byte);
  }
  return plain;
}

const Value* with_anchor(const Value& json, std::string_view anchor) {
  const std::string_view id = text_of(json, "$id");
  if (text_of(json, "$anchor") == anchor || (id.starts_with('#') && id.substr(1) == anchor)) return &json;
  for (const Member& each : members(json)) {
    if (const Value* found = with_anchor(each.value, anchor)) return found;
  }
  return nullptr;
}

const Value* pointed_at(const Value& root, std::string_view fragment) {
  if (!fragment.empty() && !fragment.starts_with('/')) return with_anchor(root, fragment);
  const Value* json = &root;
  for (const auto part : std::views::split(fragment, '/') | std::views::drop(1)) {
    const std::string step = unescaped(std::string_view(part));
    size_t index = SIZE_MAX;
    std::from_chars(step.data(), step.data() + step.size(), index);
    json = index < items(*json).size() ? &items(*json)[index] : find(*json, step);
    if (json == nullptr) break;
  }
  return json;
}

class Compiler {
 public:
  Compiler(Plan& plan, Mapping mapping) : plan_(plan), mapping_(mapping), arena_(plan.storage.arena()) {}

  const Node* compile(const SchemaSource& source) {
    for (const NamedText& reference : source.references) add(reference.name, reference.text);
    const Document& root = add("", source.text);
    return type({&root.json, &root}, 0);
  }

 private:
  const Document& add(std::string_view name, std::string_view content) {
    const auto parsed = try_parse_json(content, arena_, JsonNumbers::as_written);
    if (!parsed) throw bad_record(parsed.error().message());
    return documents_.emplace_back(name, *parsed);
  }

  // Nothing is fetched from where a reference points: the registry has to hold it.
  Place referent(Place place) const {
    const std::string_view reference = text_of(*place.json, "$ref");
    const std::string_view url = reference.substr(0, reference.find('#'));
    const Document* document = url.empty() ? place.document : nullptr;
    for (const Document& each : documents_) {
      if (document == nullptr && (each.name == url || text_of(each.json, "$id") == url)) document = &each;
    }
    for (const Document& each : documents_) {
      if (document == nullptr && !each.name.empty() && file_name(each.name) == file_name(url)) document = &each;
    }
    const Value* json = document != nullptr
                            ? pointed_at(document->json, reference.substr(std::min(url.size() + 1, reference.size())))
                            : nullptr;
    if (json == nullptr) throw bad_record(fmt::format("\"{:.200}\" is not in it or in its references", reference));
    return {json, document};
  }

  void step(int depth) {
    if (depth > 1000) throw bad_record("its references lead more than 1000 deep, or in a circle");
    if (++steps_ > 1'000'000) throw bad_record("it has more than a million parts");
  }

  const Node* type(Place place, int depth) {
    step(depth);
    if (const auto found = compiled_.find(place.json); found != compiled_.end()) return found->second;
    const Value& json = *place.json;
    const bool has_properties = find(json, "properties") != nullptr;
    const Value& declared = get(json, "type");
    if (!has_properties && !text_of(json, "$ref").empty())
      return compiled_[place.json] = type(referent(place), depth + 1);
    const auto all_of = items(get(json, "allOf"));
    if (!has_properties && all_of.size() == 1)
      return compiled_[place.json] = type({all_of.data(), place.document}, depth + 1);

    Node& node = plan_.nodes.emplace_back();
    compiled_[place.json] = &node;
    const auto listed = items(get(json, find(json, "oneOf") != nullptr ? "oneOf" : "anyOf"));
    std::vector<const Node*> branches;
    if (!listed.empty() && !has_properties) {
      for (const Value& each : listed) branches.push_back(type({&each, place.document}, depth + 1));
    } else {
      for (const Value& each : items(declared)) {
        if (each.kind == GRAFT_STRING) branches.push_back(&typed(plan_.nodes.emplace_back(), view(each), place, depth));
      }
    }
    if (branches.empty()) return &typed(node, text_of(json, "type"), place, depth);
    unite(node, branches);
    return &node;
  }

  void unite(Node& node, std::span<const Node* const> branches) {
    std::ranges::copy_if(branches, std::back_inserter(node.branches),
                         [](const Node* each) { return each->kind != Kind::null; });
    node.kind = node.branches.size() == 1 ? Kind::nullable : Kind::choice;
    if (node.kind == Kind::nullable) node.schema = schemas_.optional(node.branches[0]->schema);
    if (node.kind == Kind::nullable || mapping_.flattens_unions) return;
    std::vector<graft_field> described;
    for (const Node* branch : node.branches) {
      described.push_back({text(arena_.copy(fmt::format("{}.field.{}", union_name, described.size()))),
                           schemas_.optional(branch->schema)});
    }
    node.schema = schemas_.make({.type = GRAFT_SCHEMA_STRUCT, .optional = 1, .name = text(union_name)}, described);
    node.blank_choice = blank_members(*node.schema, arena_);
  }

  Node& typed(Node& node, std::string_view name, Place place, int depth) {
    const Value& json = *place.json;
    std::vector<Place> parts;
    gather_parts(place, parts, depth);
    const auto has_properties = [](Place part) { return find(*part.json, "properties") != nullptr; };
    if (name.empty() && std::ranges::any_of(parts, has_properties)) name = "object";
    const auto* known = std::ranges::find(type_names, name);
    node.kind = known == type_names.end() ? Kind::any : static_cast<Kind>(known - type_names.begin() + 1);
    const Value* constant = find(json, "const");
    node.constants = constant != nullptr ? std::span(constant, 1) : items(get(json, "enum"));
    node.title = text_of(json, "title");

    Schema schema{.version = static_cast<int32_t>(integer_of(json, "connect.version"))};
    if (!node.title.empty()) schema.name = text(node.title);
    if (node.kind == Kind::object) {
      object(node, parts, schema, depth);
    } else if (node.kind == Kind::array) {
      array(node, place, schema, depth);
    } else if (node.kind > Kind::null) {
      scalar(node, json, schema);
    }
    return node;
  }

  // The schemas that all hold for one value.
  void gather_parts(Place place, std::vector<Place>& parts, int depth) {
    step(depth);
    parts.push_back(place);
    if (!text_of(*place.json, "$ref").empty()) gather_parts(referent(place), parts, depth + 1);
    for (const Value& each : items(get(*place.json, "allOf"))) gather_parts({&each, place.document}, parts, depth + 1);
  }

  void scalar(Node& node, const Value& json, Schema schema) {
    const std::string_view width = text_of(json, "connect.type");
    node.is_bytes = node.kind == Kind::string && width == "bytes";
    node.is_decimal = node.title == decimal_schema_name && (node.is_bytes || node.kind == Kind::number);
    if (node.kind == Kind::integer) node.time = time_unit_of(node.title);
    if (node.kind == Kind::boolean) schema.type = GRAFT_SCHEMA_BOOLEAN;
    if (node.kind == Kind::string) schema.type = node.is_bytes ? GRAFT_SCHEMA_BYTES : GRAFT_SCHEMA_STRING;
    if (node.kind == Kind::number) schema.type = width == "float32" ? GRAFT_SCHEMA_FLOAT32 : GRAFT_SCHEMA_FLOAT64;
    if (node.kind == Kind::integer) {
      schema.type = width == "int8"    ? GRAFT_SCHEMA_INT8
                    : width == "int16" ? GRAFT_SCHEMA_INT16
                    : width == "int32" ? GRAFT_SCHEMA_INT32
                                       : GRAFT_SCHEMA_INT64;
    }
    if (node.is_decimal) schema.type = GRAFT_SCHEMA_BYTES;
    schema.parameters = connect_parameters(json);
    node.schema = schemas_.make(schema);
  }

  // A tuple's items are read as any JSON.
  void array(Node& node, Place place, Schema schema, int depth) {
    if (find(*place.json, "prefixItems") == nullptr) node.items = part(place["items"], depth);
    const Node* entry = node.items;
    if (text_of(*place.json, "connect.type") == "map" && entry != nullptr && entry->properties.size() == 2 &&
        entry->names.find("key") == 0 && entry->names.find("value") == 1 && entry->schema->field_count == 2) {
      node.kind = Kind::pairs;
      schema.type = GRAFT_SCHEMA_MAP;
      schema.keys = entry->properties[0].type->schema;
      schema.items = entry->properties[1].type->schema;
      node.schema = schemas_.make(schema);
    } else if (entry != nullptr && entry->schema != nullptr) {
      schema.type = GRAFT_SCHEMA_ARRAY;
      schema.items = entry->schema;
      node.schema = schemas_.make(schema);
    }
  }

  const Node* part(Place place, int depth) { return place.json->kind == GRAFT_MAP ? type(place, depth + 1) : nullptr; }

  void object(Node& node, std::span<const Place> parts, Schema schema, int depth) {
    schema.type = GRAFT_SCHEMA_STRUCT;
    node.schema = schemas_.make(schema);
    std::vector<std::pair<Text, Place>> declared;
    std::set<std::string_view> required;
    for (const Place each : parts) {
      for (const Member& property : members(get(*each.json, "properties"))) {
        step(depth);
        declared.emplace_back(property.name, Place{&property.value, each.document});
      }
      for (const Value& name : items(get(*each.json, "required"))) {
        step(depth);
        if (name.kind == GRAFT_STRING) required.insert(view(name));
      }
    }
    std::ranges::stable_sort(
        declared, {}, [](const auto& each) { return integer_of(*each.second.json, "connect.index", INT64_MAX); });
    std::vector<graft_field> described;
    for (const auto& [name, place] : declared) {
      if (!node.names.add(view(name))) continue;
      Property property{name, type(place, depth + 1), required.contains(view(name))};
      take_default(property, place);
      node.properties.push_back(property);
      const Schema* own = property.is_required ? property.type->schema : schemas_.optional(property.type->schema);
      described.push_back(
          {name, schemas_.with_default(own, property.fallback_cost == 0 ? property.fallback : null_value)});
    }
    if (find(*parts[0].json, "patternProperties") == nullptr) {
      const Place others = parts[0]["additionalProperties"];
      node.is_closed = others.json->kind == GRAFT_BOOL && others.json->as.integer == 0;
      node.items = part(others, depth);
    }
    if (described.empty() && node.items != nullptr && node.items->schema != nullptr) {
      schema.type = GRAFT_SCHEMA_MAP;
      schema.keys = &required_schema<GRAFT_SCHEMA_STRING>;
      schema.items = node.items->schema;
    }
    node.schema = described.empty() && schema.type == GRAFT_SCHEMA_STRUCT && !node.is_closed
                      ? nullptr
                      : schemas_.make(schema, described);
  }

  // One that does not fit counts as none. A list or an object is taken as it is, since its type may not be complete.
  void take_default(Property& property, Place place) {
    const Value* json = find(*place.json, "default");
    if (json == nullptr) return;
    const bool is_scalar = json->kind != GRAFT_LIST && json->kind != GRAFT_MAP;
    const size_t size = graft::to_json(*json).size();
    try {
      property.fallback = from_json(is_scalar ? property.type : nullptr, *json, size, mapping_, arena_);
      property.fallback_cost = is_scalar ? 0 : size;
    } catch (const Error&) {
      property.fallback = {};
    }
  }

  Plan& plan_;
  Mapping mapping_;
  Arena arena_;
  SchemaMaker schemas_{arena_};
  std::deque<Document> documents_;
  std::unordered_map<const Value*, const Node*> compiled_;
  size_t steps_ = 0;
};

}  // namespace

Plan::Plan(const SchemaSource& source, Mapping mapping) : root(Compiler(*this, mapping).compile(source)) {}

}  // namespace graft::registry::json_schema
