#include "java_text.hpp"

#include <utility>

#include "base64.hpp"
#include "json.hpp"
#include "temporal.hpp"

namespace graft {

void append_unquoted(std::string& out, const Value& value) {
  if (value.kind == GRAFT_STRING) {
    out += view(value);
  } else if (value.kind == GRAFT_BYTES) {
    append_base64(out, view(value));
  } else if (value.kind == GRAFT_FLOAT) {
    append_float(out, value.as.real);
  } else if (value.kind >= GRAFT_DATE && value.kind <= GRAFT_DURATION) {
    out += temporal_text(value);
  } else {
    append_json(out, value);
  }
}

void append_java_text(std::string& out, const Value& value) {
  if (value.kind != GRAFT_LIST && value.kind != GRAFT_MAP && value.kind != GRAFT_PAIRS)
    return append_unquoted(out, value);
  const bool is_struct = value.schema != nullptr && value.schema->type == GRAFT_SCHEMA_STRUCT;
  out += is_struct ? "Struct{" : value.kind == GRAFT_LIST ? "[" : "{";
  std::string_view separator;
  for (const Member& each : members(value)) {
    if (is_struct && is_null(each.value)) continue;
    out.append(std::exchange(separator, is_struct ? "," : ", ")).append(view(each.name)).append("=");
    append_java_text(out, each.value);
  }
  for (const Value& item : items(value)) {
    out += separator;
    append_java_text(out, item);
    separator = value.kind == GRAFT_PAIRS && separator != "=" ? "=" : ", ";
  }
  out += value.kind == GRAFT_LIST ? ']' : '}';
}

}  // namespace graft
