#include "extended_writer.hpp"

#include <fmt/format.h>

#include <cmath>

#include "plugins/support/base64.hpp"
#include "plugins/support/json.hpp"
#include "plugins/support/temporal.hpp"
#include "plugins/support/utf8.hpp"

namespace graft::mongodb {
namespace {

// A server stores no more than 200.
constexpr int max_depth = 1000;
// Most are, and the full check is slow to start.
constexpr size_t short_string = 24;
constexpr int64_t millis_at_year_10000 = 253'402'300'800'000;

bool is_container(const bson_iter_t& element) {
  return BSON_ITER_HOLDS_DOCUMENT(&element) || BSON_ITER_HOLDS_ARRAY(&element);
}

}  // namespace

Value ExtendedWriter::convert(const bson_iter_t& element, const Paths* paths, int depth) {
  uint32_t size = 0;
  switch (bson_iter_type(&element)) {
    case BSON_TYPE_DOCUMENT:
    case BSON_TYPE_ARRAY:
      return container(element, paths, depth);
    case BSON_TYPE_UTF8: {
      const char* content = bson_iter_utf8(&element, &size);
      return string({content, size});
    }
    case BSON_TYPE_INT32:
      if (dialect_ == Dialect::canonical) return tagged_digits("$numberInt", bson_iter_int32(&element));
      return make_int(bson_iter_int32(&element));
    case BSON_TYPE_INT64:
      if (dialect_ == Dialect::relaxed || dialect_ == Dialect::simplified) return make_int(bson_iter_int64(&element));
      return tagged_digits("$numberLong", bson_iter_int64(&element));
    case BSON_TYPE_DOUBLE:
      return real(bson_iter_double(&element));
    case BSON_TYPE_BOOL:
      return make_bool(bson_iter_bool(&element));
    case BSON_TYPE_NULL:
      return null_value;
    case BSON_TYPE_OID:
      return object_id(*bson_iter_oid(&element));
    case BSON_TYPE_DATE_TIME:
      return date(bson_iter_date_time(&element));
    case BSON_TYPE_BINARY:
      return binary(element);
    case BSON_TYPE_CODEWSCOPE: {
      uint32_t scope_size = 0;
      const uint8_t* scope = nullptr;
      const char* code = bson_iter_codewscope(&element, &size, &scope_size, &scope);
      bson_iter_t fields;
      bson_iter_init_from_data(&fields, scope, scope_size);
      return pair(member("$code", string({code, size})), member("$scope", contents(fields, false, nullptr, depth + 1)));
    }
    default:
      return rare(element);
  }
}

Value ExtendedWriter::container(const bson_iter_t& element, const Paths* paths, int depth) {
  bson_iter_t each;
  if (!bson_iter_recurse(&element, &each)) throw fatal("MongoDB sent a document that is not BSON");
  return contents(each, BSON_ITER_HOLDS_ARRAY(&element), paths, depth);
}

// As in a projection, a path goes through arrays.
Value ExtendedWriter::contents(bson_iter_t& each, bool is_array, const Paths* paths, int depth) {
  if (depth > max_depth) throw fatal(fmt::format("MongoDB sent a document of more than {} levels", max_depth));
  deepest_ = std::max(deepest_, depth);
  const size_t first = open_.size();
  while (bson_iter_next(&each)) {
    const std::string_view name = is_array ? "" : view(string({bson_iter_key(&each), bson_iter_key_len(&each)}));
    const Paths* below = paths;
    if (paths != nullptr && !is_array) {
      const auto found = paths->below.find(name);
      const bool is_named = found != paths->below.end();
      below = is_named && !found->second.is_end ? &found->second : nullptr;
      if (below == nullptr && is_named != filter_.includes) continue;
    }
    if (below != nullptr && filter_.includes && !is_container(each)) continue;
    const Value value = convert(each, below, depth + 1);
    open_.push_back(member(name, value));
  }
  const auto read = std::span(open_).subspan(first);
  Value all{};
  if (is_array) {
    const auto values = arena_.allocate<Value>(read.size());
    std::ranges::transform(read, values.begin(), &Member::value);
    all = make_list(values);
  } else {
    all = make_map(arena_.copy(read));
  }
  open_.resize(first);
  return all;
}

Value ExtendedWriter::rare(const bson_iter_t& element) {
  uint32_t size = 0;
  const char* content = nullptr;
  switch (bson_iter_type(&element)) {
    case BSON_TYPE_TIMESTAMP: {
      uint32_t seconds = 0;
      uint32_t increment = 0;
      bson_iter_timestamp(&element, &seconds, &increment);
      return tagged("$timestamp", pair(member("t", make_int(seconds)), member("i", make_int(increment))));
    }
    case BSON_TYPE_DECIMAL128: {
      bson_decimal128_t number{};
      bson_iter_decimal128(&element, &number);
      char* digits = arena_.allocate<char>(BSON_DECIMAL128_STRING).data();
      bson_decimal128_to_string(&number, digits);
      return tagged_unless_simplified("$numberDecimal", make_string(digits));
    }
    case BSON_TYPE_REGEX: {
      const Value pattern = string(bson_iter_regex(&element, &content));
      if (dialect_ == Dialect::legacy) return pair(member("$regex", pattern), member("$options", string(content)));
      return tagged("$regularExpression", pair(member("pattern", pattern), member("options", string(content))));
    }
    case BSON_TYPE_CODE:
      content = bson_iter_code(&element, &size);
      return tagged("$code", string({content, size}));
    case BSON_TYPE_SYMBOL:
      content = bson_iter_symbol(&element, &size);
      return tagged_unless_simplified("$symbol", string({content, size}));
    case BSON_TYPE_DBPOINTER: {
      const bson_oid_t* id = nullptr;
      bson_iter_dbpointer(&element, &size, &content, &id);
      return tagged("$dbPointer", pair(member("$ref", string({content, size})), member("$id", object_id(*id))));
    }
    case BSON_TYPE_MINKEY:
      return tagged("$minKey", make_int(1));
    case BSON_TYPE_MAXKEY:
      return tagged("$maxKey", make_int(1));
    default:
      return tagged("$undefined", make_bool(true));
  }
}

Value ExtendedWriter::real(double number) const {
  if (std::isnan(number)) return tagged("$numberDouble", make_string("NaN"));
  if (std::isinf(number)) return tagged("$numberDouble", make_string(number > 0 ? "Infinity" : "-Infinity"));
  if (dialect_ != Dialect::canonical) return make_float(number);
  std::string digits;
  append_float(digits, number);
  return tagged("$numberDouble", make_string(arena_.copy(digits)));
}

Value ExtendedWriter::date(int64_t millis) const {
  if (dialect_ == Dialect::legacy) return tagged("$date", make_int(millis));
  const bool is_usual = millis >= 0 && millis < millis_at_year_10000;
  if (dialect_ == Dialect::canonical || (dialect_ == Dialect::relaxed && !is_usual)) {
    return tagged("$date", tagged_digits("$numberLong", millis));
  }
  const std::string iso = temporal_text(moment_from_millis(GRAFT_DATE_TIME, millis, arena_));
  return tagged_unless_simplified("$date", make_string(arena_.copy(iso)));
}

Value ExtendedWriter::binary(const bson_iter_t& element) const {
  bson_subtype_t subtype{};
  uint32_t size = 0;
  const uint8_t* bytes = nullptr;
  bson_iter_binary(&element, &subtype, &size, &bytes);
  std::string encoded;
  append_base64(encoded, {reinterpret_cast<const char*>(bytes), size});
  const Value base64 = make_string(arena_.copy(encoded));
  if (dialect_ == Dialect::simplified) return base64;
  const Value type = make_string(arena_.copy(fmt::format("{:02x}", static_cast<unsigned>(subtype))));
  if (dialect_ == Dialect::legacy) return pair(member("$binary", base64), member("$type", type));
  return tagged("$binary", pair(member("base64", base64), member("subType", type)));
}

Value ExtendedWriter::object_id(const bson_oid_t& id) const {
  constexpr size_t digit_count = 24;
  char* digits = arena_.allocate<char>(digit_count + 1).data();
  bson_oid_to_string(&id, digits);
  return tagged_unless_simplified("$oid", make_string({digits, digit_count}));
}

// The server does not check that a string is UTF-8.
Value ExtendedWriter::string(std::string_view bytes) {
  const auto is_ascii = [](unsigned char letter) { return letter < 0x80; };
  if ((bytes.size() < short_string && std::ranges::all_of(bytes, is_ascii)) || is_utf8(bytes))
    return make_string(bytes);
  ++mended_strings_;
  std::string mended;
  for (size_t valid = valid_utf8_prefix(bytes); valid < bytes.size(); valid = valid_utf8_prefix(bytes)) {
    mended.append(bytes.substr(0, valid)).append("\xEF\xBF\xBD");
    bytes.remove_prefix(valid + 1);
  }
  return make_string(arena_.copy(mended.append(bytes)));
}

Value ExtendedWriter::tagged(std::string_view tag, const Value& value) const {
  return make_map(arena_.array({member(tag, value)}));
}

Value ExtendedWriter::tagged_unless_simplified(std::string_view tag, const Value& value) const {
  return dialect_ == Dialect::simplified ? value : tagged(tag, value);
}

Value ExtendedWriter::tagged_digits(std::string_view tag, int64_t number) const {
  const fmt::format_int digits(number);
  return tagged(tag, make_string(arena_.copy(std::string_view(digits.data(), digits.size()))));
}

void append_spaced_json(std::string& out, const Value& value) {
  if (value.kind != GRAFT_MAP && value.kind != GRAFT_LIST) return append_json(out, value);
  out += value.kind == GRAFT_MAP ? '{' : '[';
  for (size_t index = 0; index < value.size; ++index) {
    if (index > 0) out += ", ";
    if (value.kind == GRAFT_MAP) {
      append_json(out, make_string(view(value.as.members[index].name)));
      out += ": ";
    }
    append_spaced_json(out, value.kind == GRAFT_MAP ? value.as.members[index].value : value.as.items[index]);
  }
  out += value.kind == GRAFT_MAP ? '}' : ']';
}

}  // namespace graft::mongodb
