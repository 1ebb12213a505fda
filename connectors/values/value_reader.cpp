#include "value_reader.hpp"

#include "named_types.hpp"
#include "plugins/support/decimal.hpp"
#include "plugins/support/json.hpp"

namespace graft::neo4j {
namespace {

char first_letter(std::string_view content) {
  const size_t start = content.find_first_not_of(" \t\r\n\xEF\xBB\xBF");
  return start == std::string_view::npos ? ' ' : content[start];
}

}  // namespace

Options ValueReader::options() {
  return {
      Option::text("decimals", "How a decimal is stored: as a float if that loses no digit, or always as text.")
          .choices("float-if-exact,text")
          .fallback("float-if-exact"),
      Option::text("json.in.text",
                   "When a key, value or header that is text or bytes is read as JSON: if it holds an object or a "
                   "list (containers), if it holds any JSON (any), as any but a value must hold JSON (required), or "
                   "never.")
          .choices("containers,any,required,never")
          .fallback("containers"),
      Option::boolean("named.types",
                      "Read the named schemas of Neo4j's source connector and of Protobuf as temporals, points, "
                      "decimals and lists.")
          .fallback("true"),
  };
}

Options ValueReader::options_after(Options own) {
  for (const Option& option : options()) own.push_back(option);
  return own;
}

ValueReader::ValueReader(const Settings& settings)
    : decimals_as_text_(settings.text("decimals") == "text"), named_types_(settings.boolean("named.types")) {
  const std::string_view when = settings.text("json.in.text");
  json_in_text_ = when == "never"      ? JsonInText::never
                  : when == "any"      ? JsonInText::any
                  : when == "required" ? JsonInText::required
                                       : JsonInText::containers;
}

Value ValueReader::headers(const Value& headers, Arena arena) const {
  const auto all = arena.copy(members(headers));
  for (Member& header : all) header.value = key(header.value, arena);
  return make_map(all);
}

Value ValueReader::read(const Value& part, bool is_value, Arena arena) const {
  const bool is_text = part.kind == GRAFT_STRING || part.kind == GRAFT_BYTES;
  return is_text && schema_name(part).empty() ? read_text(part, is_value, arena) : convert(part, arena);
}

Value ValueReader::read_text(const Value& part, bool is_value, Arena arena) const {
  const bool must_parse = is_value && json_in_text_ == JsonInText::required;
  // Text without a schema has been through a JSON converter already, which found it to be a string.
  const bool takes_scalars = json_in_text_ != JsonInText::containers && part.schema != nullptr;
  if (json_in_text_ == JsonInText::never || (json_in_text_ == JsonInText::any && part.schema == nullptr)) return part;

  const char first = first_letter(view(part));
  const bool is_container = first == '{' || first == '[';
  const bool may_be_scalar = std::string_view("\"-0123456789tfn").contains(first);
  if (!must_parse && !is_container && !(takes_scalars && may_be_scalar)) return part;

  const auto parsed = try_parse_json(view(part), arena);
  if (parsed) {
    // A key such as 007 is a code, and as a number it would meet the key 7.
    const std::string_view digits = view(part).substr(view(part).find(first) + (first == '-' ? 1 : 0));
    const bool is_padded = digits.size() > 1 && digits[0] == '0' && digits[1] >= '0' && digits[1] <= '9';
    return is_padded ? part : *parsed;
  }
  const bool is_broken_object = is_value && first == '{' && json_in_text_ == JsonInText::containers;
  if (must_parse || is_broken_object || (is_container && !parsed.error().is_syntax)) {
    throw bad_record((is_value ? "the value holds " : "the key or a header holds ") + parsed.error().message());
  }
  return part;
}

Value ValueReader::convert(const Value& value, Arena arena) const {
  Value converted = convert_children(value, arena);
  if (named_types_) converted = from_named_type(converted, arena);
  if (converted.kind != GRAFT_DECIMAL) return converted;
  const auto number = decimals_as_text_ ? std::nullopt : exact_float(view(converted));
  return number ? make_float(*number) : make_string(view(converted));
}

Value ValueReader::convert_children(const Value& value, Arena arena) const {
  Value converted = value;
  if (value.kind == GRAFT_MAP) {
    const auto all = arena.copy(members(value));
    for (Member& each : all) {
      if (!is_null(each.value)) each.value = convert(each.value, arena);
    }
    converted.as.members = all.data();
  } else if (value.kind == GRAFT_LIST) {
    const auto all = arena.copy(items(value));
    for (Value& item : all) item = convert(item, arena);
    converted.as.items = all.data();
  } else if (value.kind == GRAFT_PAIRS) {
    // A graph's maps have only text for keys.
    const auto all = arena.allocate<Member>(value.size / 2);
    for (size_t index = 0; index < all.size(); ++index) {
      const Value& name = value.as.items[2 * index];
      all[index] = member(name.kind == GRAFT_STRING ? view(name) : arena.copy(to_json(name)),
                          convert(value.as.items[2 * index + 1], arena));
    }
    converted = make_map(all);
  }
  return converted;
}

}  // namespace graft::neo4j
