#include <fmt/format.h>

#include <optional>
#include <unordered_map>
#include <utility>

#include "advice.hpp"
#include "converters.hpp"
#include "graft/plugin.hpp"
#include "json_payload.hpp"
#include "json_schema.hpp"
#include "plugins/support/json.hpp"

namespace graft::converters {
namespace {

constexpr std::string_view blanks = " \t\r\n";

bool is_envelope(const Value& json) {
  return members(json).size() == 2 && find(json, "schema") != nullptr && find(json, "payload") != nullptr;
}

// Takes the tokens, and the blanks around them, off the front.
bool skip(std::string_view& json, std::initializer_list<std::string_view> tokens) {
  const auto trim = [&] { json.remove_prefix(std::min(json.find_first_not_of(blanks), json.size())); };
  for (const std::string_view token : tokens) {
    trim();
    if (!json.starts_with(token)) return false;
    json.remove_prefix(token.size());
  }
  trim();
  return true;
}

// The object that the text starts with, judged by its braces alone; empty if there is none.
std::string_view leading_object(std::string_view json) {
  if (!json.starts_with('{')) return {};
  size_t depth = 0;
  bool quoted = false;
  for (size_t at = 0; at < json.size(); ++at) {
    const char letter = json[at];
    if (letter == '\\') ++at;
    if (letter == '"') quoted = !quoted;
    if (!quoted && letter == '{') ++depth;
    if (!quoted && letter == '}' && --depth == 0) return json.substr(0, at + 1);
  }
  return {};
}

// Schemas by their text, which is most of an envelope and the same in record after record.
// Values in flight point at them, so none is ever evicted: a full cache takes no more.
class SchemaCache {
 public:
  explicit SchemaCache(size_t capacity) : capacity_(capacity) {}

  // Takes the schema off the front. Null if it is not JSON, or if there is no room for it.
  const Schema* take(std::string_view& json, Arena scratch) {
    if (last_ == nullptr || !json.starts_with(last_->first)) last_ = find_or_add(leading_object(json), scratch);
    if (last_ == nullptr) return nullptr;
    json.remove_prefix(last_->first.size());
    return last_->second;
  }

  const Schema* keep(std::string_view json) {
    const auto parsed = try_parse_json(json, storage_.arena(), JsonNumbers::as_written);
    if (!parsed) throw bad_record(parsed.error().message());
    return schema_from_json(*parsed, storage_.arena());
  }

 private:
  using Schemas = std::unordered_map<std::string_view, const Schema*>;
  static constexpr size_t max_bytes = size_t{8} << 20U;

  const Schemas::value_type* find_or_add(std::string_view json, Arena scratch) {
    if (const auto found = schemas_.find(json); found != schemas_.end()) return &*found;
    if (schemas_.size() >= capacity_ || storage_.bytes() + json.size() > max_bytes) return nullptr;
    // Tried elsewhere first, so that bad schemas do not use up the cache.
    const auto trial = try_parse_json(json, scratch, JsonNumbers::as_written);
    if (!trial) return nullptr;
    schema_from_json(*trial, scratch);
    return &*schemas_.emplace(storage_.arena().copy(json), keep(json)).first;
  }

  size_t capacity_;
  ArenaStorage storage_;
  Schemas schemas_;
  const Schemas::value_type* last_ = nullptr;
};

class JsonConverter {
 public:
  static constexpr const char* name = "org.apache.kafka.connect.json.JsonConverter";
  static constexpr const char* doc = "JSON, plain or in an envelope with its schema.";

  static Options options() {
    return {
        Option::boolean("schemas.enable", "Whether a message is an envelope of schema and payload.").fallback("true"),
        Option::integer("schemas.cache.size", "How many schemas are kept parsed.").fallback("1000").minimum("0"),
        Option::text("decimal.format", "How a Decimal is written. Both forms are read.")
            .choices("BASE64,NUMERIC")
            .fallback("BASE64"),
        Option::boolean(
            "replace.null.with.default",
            "Whether an optional field that is null or absent takes its default. Unless set, only an absent one does."),
        Option::text("schema.content",
                     "With schemas.enable: the schema of messages that are read without an envelope."),
    };
  }

  JsonConverter(const Settings& settings, Host host)
      : host_(host),
        role_(role_name(host.role())),
        has_schemas_(settings.boolean("schemas.enable")),
        format_{settings.boolean("replace.null.with.default"), settings.text("decimal.format") == "NUMERIC"},
        absent_takes_default_(settings.text("replace.null.with.default") != "false"),
        cache_(static_cast<size_t>(settings.integer("schemas.cache.size"))) {
    if (!has_schemas_ || settings.text("schema.content").empty()) return;
    try {
      fixed_schema_ = cache_.keep(settings.text("schema.content"));
    } catch (const Error& error) {
      settings.complain("schema.content", error.what());
    }
  }

  void begin_batch() { written_schema_ = nullptr; }

  Value read(Call call, const graft_encoded& input) {
    const std::string_view bytes = view(input.bytes);
    if (is_absent(input.bytes) || (bytes.empty() && host_.role() != GRAFT_ROLE_VALUE)) return null_value;
    if (bytes.empty()) throw bad_record("the value is empty, which is not JSON; a tombstone has a null value");
    const Arena arena = call.arena();
    if (!has_schemas_) return read_plain(bytes, arena);
    if (fixed_schema_ != nullptr) return typed(parse(bytes, JsonNumbers::as_written, arena), *fixed_schema_, arena);
    if (const auto value = read_usual_envelope(bytes, arena)) return *value;
    return read_any_envelope(bytes, arena);
  }

  void write(Call call, const Value& value, graft_encoded& output) {
    output.bytes = {};
    if (is_null(value) && value.schema == nullptr) return;
    buffer_.clear();
    if (has_schemas_)
      buffer_.append("{\"schema\":").append(schema_text(value.schema, call.arena())).append(",\"payload\":");
    append_json(buffer_, payload_to_json(value, nullptr, format_, call.arena()));
    if (has_schemas_) buffer_ += '}';
    output.bytes = text(call.arena().copy(buffer_));
  }

 private:
  Value parse(std::string_view bytes, JsonNumbers numbers, Arena arena) const {
    const auto json = try_parse_json(bytes, arena, numbers);
    if (json) return *json;
    throw bad_record(fmt::format("the {} is {}{}", role_, json.error().message(),
                                 json.error().is_syntax ? advice_on(bytes, host_.role()) : ""));
  }

  Value read_plain(std::string_view bytes, Arena arena) {
    const Value json = parse(bytes, JsonNumbers::binary, arena);
    if (!noticed_envelope_ && is_envelope(json) && find(get(json, "schema"), "type") != nullptr) {
      noticed_envelope_ = true;
      host_.notice(fmt::format("{}-envelope", role_),
                   fmt::format("A {0} looks like an envelope, and was read as a map of schema and payload. To read its "
                               "payload, set {0}.converter.schemas.enable=true.",
                               role_));
    }
    return json;
  }

  // The schema first and then the payload, as converters write them. Only the payload has to be parsed.
  std::optional<Value> read_usual_envelope(std::string_view rest, Arena arena) {
    if (!skip(rest, {"{", "\"schema\"", ":"})) return std::nullopt;
    const Schema* schema = cache_.take(rest, arena);
    if (schema == nullptr || !skip(rest, {",", "\"payload\"", ":"})) return std::nullopt;
    const size_t last = rest.find_last_not_of(blanks);
    if (last == std::string_view::npos || rest[last] != '}') return std::nullopt;
    const auto payload = try_parse_json(rest.substr(0, last), arena, JsonNumbers::as_written);
    return payload ? std::optional(typed(*payload, *schema, arena)) : std::nullopt;
  }

  Value read_any_envelope(std::string_view bytes, Arena arena) {
    const Value json = parse(bytes, JsonNumbers::as_written, arena);
    if (!is_envelope(json)) {
      throw bad_record(fmt::format(
          "JsonConverter with schemas.enable requires \"schema\" and \"payload\" fields and no others. The {0} is "
          "JSON without that envelope: set {0}.converter.schemas.enable=false",
          role_));
    }
    const Schema* schema = schema_from_json(get(json, "schema"), arena);
    if (schema == nullptr) return get(parse(bytes, JsonNumbers::binary, arena), "payload");
    return typed(get(json, "payload"), *schema, arena);
  }

  Value typed(const Value& payload, const Schema& schema, Arena arena) {
    // A schema in the config may be meant to select fields. One in an envelope is meant to describe them all.
    PayloadReader reader({format_.null_takes_default, absent_takes_default_, fixed_schema_ != nullptr}, arena);
    const Value value = reader.read("payload", payload, schema);
    if (reader.dropped_members() && !std::exchange(noticed_dropped_, true)) {
      host_.notice(
          fmt::format("{}-undeclared", role_),
          fmt::format("A {}'s payload has members that schema.content does not declare. They are left out.", role_));
    }
    return value;
  }

  std::string_view schema_text(const Schema* schema, Arena arena) {
    if (schema == nullptr) return "null";
    if (schema != written_schema_) {
      written_schema_text_ = to_json(schema_to_json(*schema, format_.numeric_decimals, arena));
      written_schema_ = schema;
    }
    return written_schema_text_;
  }

  Host host_;
  std::string_view role_;
  bool has_schemas_;
  PayloadFormat format_;
  bool absent_takes_default_;
  SchemaCache cache_;
  const Schema* fixed_schema_ = nullptr;
  bool noticed_envelope_ = false;
  bool noticed_dropped_ = false;
  std::string buffer_;
  const Schema* written_schema_ = nullptr;
  std::string written_schema_text_;
};

}  // namespace

const graft_plugin* json_converter() { return converter<JsonConverter>(); }

}  // namespace graft::converters
