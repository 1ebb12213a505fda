#include "plan.hpp"

#include <fmt/format.h>

#include "plugins/converters/json_schema.hpp"
#include "plugins/registry/mapping/connect_schemas.hpp"
#include "plugins/support/json.hpp"

namespace graft::registry::avro {
namespace {

struct TimeType {
  std::string_view name;
  Op op;
  TimeUnit unit;
  bool is_in_connect = false;
};

constexpr std::array<TimeType, 9> time_types{{
    {"date", Op::int32, {GRAFT_DATE}, true},
    {"time-millis", Op::int32, {GRAFT_LOCAL_TIME}, true},
    {"timestamp-millis", Op::int64, {GRAFT_LOCAL_DATE_TIME}, true},
    {"time-micros", Op::int64, {GRAFT_LOCAL_TIME, 1'000'000}},
    {"timestamp-micros", Op::int64, {GRAFT_LOCAL_DATE_TIME, 1'000'000}},
    {"timestamp-nanos", Op::int64, {GRAFT_LOCAL_DATE_TIME, 1'000'000'000}},
    {"local-timestamp-millis", Op::int64, {GRAFT_LOCAL_DATE_TIME}},
    {"local-timestamp-micros", Op::int64, {GRAFT_LOCAL_DATE_TIME, 1'000'000}},
    {"local-timestamp-nanos", Op::int64, {GRAFT_LOCAL_DATE_TIME, 1'000'000'000}},
}};

// From Op::null to Op::record.
constexpr std::array<uint32_t, type_names.size()> connect_types{
    GRAFT_SCHEMA_STRUCT,  GRAFT_SCHEMA_BOOLEAN, GRAFT_SCHEMA_INT32,  GRAFT_SCHEMA_INT64, GRAFT_SCHEMA_FLOAT32,
    GRAFT_SCHEMA_FLOAT64, GRAFT_SCHEMA_BYTES,   GRAFT_SCHEMA_STRING, GRAFT_SCHEMA_BYTES, GRAFT_SCHEMA_STRING,
    GRAFT_SCHEMA_ARRAY,   GRAFT_SCHEMA_MAP,     GRAFT_SCHEMA_STRUCT};

const Value& required(const Value& json, std::string_view name, uint32_t kind) {
  const Value& found = get(json, name);
  if (found.kind != kind) throw bad_record(fmt::format("\"{}\" must be {}", name, kind_name(Value{kind})));
  return found;
}

class Compiler {
 public:
  Compiler(Plan& plan, Mapping mapping) : plan_(plan), mapping_(mapping), arena_(plan.storage.arena()) {}

  const Node* compile(std::string_view json) {
    const auto parsed = try_parse_json(json, arena_, JsonNumbers::as_written);
    if (!parsed) throw bad_record(parsed.error().message());
    return type(*parsed, "");
  }

  // A union with a record that was not complete yet.
  void finish() {
    for (Node* node : unfinished_) node->schema = schemas_.optional(node->items->schema);
  }

 private:
  const Node* type(const Value& json, std::string_view space) {
    if (json.kind == GRAFT_LIST) return union_of(items(json), space);
    if (const Value& inner = get(json, "type"); inner.kind == GRAFT_LIST || inner.kind == GRAFT_MAP) {
      return type(inner, space);
    }
    const std::string_view name = view(json.kind == GRAFT_STRING ? json : required(json, "type", GRAFT_STRING));
    const auto* known = std::ranges::find(type_names, name == "error" ? "record" : name);
    const auto op = static_cast<Op>(known - type_names.begin());
    if (known == type_names.end() || (json.kind == GRAFT_STRING && op > Op::string)) return named(name, space);

    Node& node = plan_.nodes.emplace_back(op);
    if (op == Op::fixed || op == Op::enumeration || op == Op::record) define(node, json, space);
    Schema schema = base_schema(node, json);
    if (op == Op::record) return record(node, json, schema);
    if (op == Op::fixed) node.size = required(json, "size", GRAFT_INT).as.integer;
    if (node.size < 0) throw bad_record("\"size\" is negative");
    if (op == Op::enumeration) symbols(node, json);
    if (op == Op::array || op == Op::map) container(node, json, space, schema);
    node.schema = op == Op::null ? nullptr : schemas_.make(schema);
    logical_type(node, json);
    return &node;
  }

  const Node* named(std::string_view name, std::string_view space) {
    auto found = named_.find(full_name(name, space));
    if (found == named_.end()) found = named_.find(name);
    if (found == named_.end()) throw bad_record(fmt::format("the type \"{:.100}\" is not defined", name));
    return found->second;
  }

  std::string_view full_name(std::string_view name, std::string_view space) const {
    constexpr size_t longest = 1000;
    if (space.size() > longest) throw bad_record("a namespace is longer than 1000 bytes");
    if (name.starts_with('.')) return name.substr(1);
    return name.contains('.') || space.empty() ? name : arena_.copy(fmt::format("{}.{}", space, name));
  }

  // References may each bring their own copy of a type, so a later definition takes the name over.
  void define(Node& node, const Value& json, std::string_view space) {
    if (get(json, "namespace").kind == GRAFT_STRING) space = text_of(json, "namespace");
    node.name = full_name(view(required(json, "name", GRAFT_STRING)), space);
    named_[node.name] = &node;
  }

  static Schema base_schema(const Node& node, const Value& json) {
    Schema schema{.type = connect_types[std::to_underlying(node.op)],
                  .version = static_cast<int32_t>(integer_of(json, "connect.version"))};
    if (node.op == Op::int32 && text_of(json, "connect.type") == "int8") schema.type = GRAFT_SCHEMA_INT8;
    if (node.op == Op::int32 && text_of(json, "connect.type") == "int16") schema.type = GRAFT_SCHEMA_INT16;
    std::string_view name = text_of(json, "connect.name");
    if (name.empty() && !node.name.starts_with(default_record_name)) name = node.name;
    if (!name.empty()) schema.name = text(name);
    if (!text_of(json, "connect.doc").empty()) schema.doc = text(text_of(json, "connect.doc"));
    schema.parameters = connect_parameters(json);
    return schema;
  }

  void logical_type(Node& node, const Value& json) {
    const std::string_view logical = text_of(json, "logicalType");
    const std::string_view connect_name = text_of(json, "connect.name");
    if ((node.op == Op::bytes || node.op == Op::fixed) &&
        (logical == "decimal" || connect_name == decimal_schema_name)) {
      node.is_decimal = true;
      node.scale = logical == "decimal" ? integer_of(json, "scale") : converters::scale_of(*node.schema);
      node.precision = integer_of(json, "precision", INT64_MAX);
      node.schema = schemas_.decimal(node.scale);
    }
    for (const TimeType& each : time_types) {
      const bool is_named = each.is_in_connect && logical.empty() && time_unit_of(connect_name).kind == each.unit.kind;
      if (each.op != node.op || (each.name != logical && !is_named)) continue;
      node.time = each.unit;
      node.is_read_as_time = each.is_in_connect || mapping_.reads_all_times;
      if (node.is_read_as_time) node.schema = SchemaMaker::of_time(each.unit.kind);
    }
  }

  static void symbols(Node& node, const Value& json) {
    for (const Value& symbol : items(required(json, "symbols", GRAFT_LIST))) {
      if (symbol.kind != GRAFT_STRING || !node.names.add(view(symbol))) {
        throw bad_record("\"symbols\" must be strings that differ");
      }
    }
    node.default_symbol = node.names.find(text_of(json, "default"));
  }

  void container(Node& node, const Value& json, std::string_view space, Schema& schema) {
    const Value& content = get(json, node.op == Op::map ? "values" : "items");
    node.items = type(content, space);
    schema.items = node.items->schema;
    const Node& entry = *node.items;
    const bool is_entry = entry.name == map_entry_name || text_of(content, "connect.internal.type") == "MapEntry" ||
                          entries_.contains(&entry);
    if (node.op == Op::map) {
      schema.keys = &required_schema<GRAFT_SCHEMA_STRING>;
    } else if (is_entry && entry.is_complete && entry.fields.size() == 2) {
      entries_.insert(&entry);
      node.op = Op::pairs;
      schema.type = GRAFT_SCHEMA_MAP;
      schema.keys = entry.fields[0].type->schema;
      schema.items = entry.fields[1].type->schema;
    }
  }

  const Node* record(Node& node, const Value& json, const Schema& schema) {
    const std::string_view space = node.name.substr(0, node.name.contains('.') ? node.name.rfind('.') : 0);
    node.schema = schemas_.make(schema);
    node.is_complete = false;
    std::vector<graft_field> described;
    for (const Value& each : items(required(json, "fields", GRAFT_LIST))) {
      const std::string_view name = view(required(each, "name", GRAFT_STRING));
      if (!node.names.add(name)) throw bad_record(fmt::format("two fields are named \"{:.64}\"", name));
      for (const Value& alias : items(get(each, "aliases"))) {
        if (alias.kind == GRAFT_STRING) node.names.add_alias(view(alias));
      }
      Field field{text(name), type(get(each, "type"), space)};
      const Value fallback = take_default(field, find(each, "default"));
      if (mapping_.null_takes_default) field.instead_of_null = fallback;
      node.fields.push_back(field);
      described.push_back({field.name, schemas_.with_default(field.type->schema, fallback)});
    }
    node.is_complete = true;
    node.schema = schemas_.make(schema, described);
    const auto field_name = [](const Field& field) { return view(field.name); };
    if (node.name == anything_name && std::ranges::equal(node.fields, anything_fields, {}, field_name)) {
      node.op = Op::anything;
      node.schema = nullptr;
    }
    return &node;
  }

  // Gives the default if it is a scalar. Registries hold schemas whose defaults are wrong, and those count as none.
  Value take_default(Field& field, const Value* json) {
    if (json == nullptr) return {};
    try {
      std::string bytes;
      scratch_.reset();
      write(*field.type, *json, Writing::schema_default, bytes, scratch_.arena());
      // One default may hold others many times over.
      if (bytes.size() > room_for_defaults_) throw fatal("its defaults take more than 1 MiB");
      room_for_defaults_ -= bytes.size();
      field.default_bytes = arena_.copy(bytes);
      const Value value = json->kind == GRAFT_LIST || json->kind == GRAFT_MAP
                              ? null_value
                              : read(*field.type, *field.default_bytes, arena_);
      return value.kind == GRAFT_MAP ? null_value : value;
    } catch (const Error& error) {
      if (error.status() == GRAFT_FATAL) throw bad_record(error.what());
      return {};
    }
  }

  const Node* union_of(std::span<const Value> listed, std::string_view space) {
    Node& node = plan_.nodes.emplace_back(Op::choice);
    std::vector<graft_field> described;
    for (const Value& each : listed) {
      const Node* branch = type(each, space);
      const bool is_null_branch = branch->op == Op::null;
      if (!branch->branches.empty() || (is_null_branch && node.null_branch != FieldNames::none)) {
        throw bad_record("a union holds another union, or null twice");
      }
      if (is_null_branch) {
        node.null_branch = node.branches.size();
      } else {
        node.items = branch;
        described.push_back({text(branch_name(*branch)), schemas_.optional(branch->schema)});
      }
      node.branches.push_back(branch);
    }
    if (node.branches.empty()) throw bad_record("a union has no branches");
    if (node.branches.size() == 2 && described.size() == 1) {
      node.op = Op::nullable;
      node.schema = described[0].schema;
      if (!node.items->is_complete) unfinished_.push_back(&node);
    } else if (!mapping_.flattens_unions) {
      node.schema = schemas_.make({.type = GRAFT_SCHEMA_STRUCT,
                                   .optional = node.null_branch != FieldNames::none ? 1U : 0U,
                                   .name = text(union_name)},
                                  described);
      node.blank_choice = blank_members(*node.schema, arena_);
    }
    return &node;
  }

  std::string_view branch_name(const Node& node) const {
    if (!node.name.empty()) return mapping_.has_full_branch_names ? node.name : last_part(node.name);
    return type_names[std::to_underlying(node.op == Op::pairs ? Op::array : node.op)];
  }

  Plan& plan_;
  Mapping mapping_;
  Arena arena_;
  SchemaMaker schemas_{arena_};
  ArenaStorage scratch_;
  std::unordered_map<std::string_view, const Node*> named_;
  std::set<const Node*> entries_;
  std::vector<Node*> unfinished_;
  size_t room_for_defaults_ = size_t{1} << 20U;
};

}  // namespace

Plan::Plan(const SchemaSource& source, Mapping mapping) {
  Compiler compiler(*this, mapping);
  for (const NamedText& reference : source.references) compiler.compile(reference.text);
  root = compiler.compile(source.text);
  compiler.finish();
}

}  // namespace graft::registry::avro
