#include <fmt/format.h>
#include <rapidjson/writer.h>

#include <cmath>

#include "base64.hpp"
#include "json.hpp"
#include "temporal.hpp"

namespace graft {
namespace {

struct StringStream {
  using Ch = char;
  void Put(char letter) { out.push_back(letter); }
  void Flush() {}
  std::string& out;
};

void append_quoted(std::string& out, std::string_view content) {
  const auto is_plain = [](unsigned char letter) { return letter >= ' ' && letter != '"' && letter != '\\'; };
  if (std::ranges::all_of(content, is_plain)) {
    out.append(1, '"').append(content).push_back('"');
    return;
  }
  StringStream stream{out};
  rapidjson::Writer<StringStream>(stream).String(content.data(), static_cast<rapidjson::SizeType>(content.size()));
}

template <class T, class Append>
void append_joined(std::string& out, std::string_view brackets, std::span<const T> parts, size_t step, Append append) {
  out += brackets.front();
  for (size_t index = 0; index + step <= parts.size(); index += step) {
    if (index > 0) out += ',';
    append(parts.subspan(index, step));
  }
  out += brackets.back();
}

void append_point(std::string& out, const graft_point& point) {
  const std::array parts{member("srid", make_int(point.srid)), member("x", make_float(point.x)),
                         member("y", make_float(point.y)), member("z", make_float(point.z))};
  append_json(out, make_map(std::span(parts).first(point.dimensions == 3 ? 4 : 3)));
}

}  // namespace

void append_float(std::string& out, double number) {
  if (!std::isfinite(number)) {
    out += std::isnan(number) ? "NaN" : number > 0 ? "Infinity" : "-Infinity";
    return;
  }
  const size_t start = out.size();
  fmt::format_to(std::back_inserter(out), "{}", number);
  if (out.find_first_of(".e", start) == std::string::npos) out += ".0";
}

void append_json(std::string& out, const Value& value) {
  const auto quoted = [&](auto append) {
    out += '"';
    append();
    out += '"';
  };
  switch (value.kind) {
    case GRAFT_NULL:
      out += "null";
      return;
    case GRAFT_BOOL:
      out += value.as.integer != 0 ? "true" : "false";
      return;
    case GRAFT_INT: {
      const fmt::format_int digits(value.as.integer);
      out.append(digits.data(), digits.size());
      return;
    }
    case GRAFT_FLOAT:
      if (std::isfinite(value.as.real)) return append_float(out, value.as.real);
      return quoted([&] { append_float(out, value.as.real); });
    case GRAFT_STRING:
      return append_quoted(out, view(value));
    case GRAFT_BYTES:
      return quoted([&] { append_base64(out, view(value)); });
    case GRAFT_DECIMAL:
      out += view(value);
      return;
    case GRAFT_LIST:
      return append_joined(out, "[]", items(value), 1, [&](auto item) { append_json(out, item[0]); });
    case GRAFT_PAIRS:
      return append_joined(out, "[]", items(value), 2, [&](auto pair) { append_json(out, make_list(pair)); });
    case GRAFT_MAP:
      return append_joined(out, "{}", members(value), 1, [&](auto each) {
        append_quoted(out, view(each[0].name));
        out += ':';
        append_json(out, each[0].value);
      });
    case GRAFT_POINT:
      return append_point(out, *value.as.point);
    default:
      return append_quoted(out, temporal_text(value));
  }
}

std::string to_json(const Value& value) {
  std::string json;
  append_json(json, value);
  return json;
}

}  // namespace graft
