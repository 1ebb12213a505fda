#include "core/base/json.hpp"

#include <fmt/format.h>
#include <rapidjson/error/en.h>

#include <algorithm>
#include <stdexcept>
#include <vector>

#include "core/base/json_fault.hpp"
#include "core/base/text.hpp"

namespace graft::core {
namespace {

constexpr unsigned strict = rapidjson::kParseIterativeFlag | rapidjson::kParseValidateEncodingFlag;

// The parser's own words do not name what people type out of habit.
std::string_view habit_at(std::string_view before, std::string_view rest) {
  if (rest.starts_with("//") || rest.starts_with("/*") || rest.starts_with('#')) return " JSON has no comments.";
  if (trim(before).ends_with(',') && rest.find_first_of("}]") == 0) return " Remove the comma before it.";
  if (rest.starts_with("NaN") || rest.starts_with("Infinity")) return " JSON has no NaN or Infinity.";
  return rest.starts_with('\'') || rest.starts_with("“") ? " JSON needs plain double quotes." : "";
}

// Strict JSON, and for each of its bytes the place in the typed text.
struct Mended {
  std::string json;
  std::vector<uint32_t> places;

  void add(std::string_view bytes, size_t place) {
    json += bytes;
    places.resize(json.size(), static_cast<uint32_t>(place));
  }
};

Mended mend_strings(std::string_view typed) {
  Mended mended;
  bool in_string = false;
  for (size_t place = 0; place < typed.size(); ++place) {
    const char letter = typed[place];
    if (in_string && letter == '\\' && place + 1 < typed.size()) {
      if (!std::string_view(" \t\r\n").contains(typed[place + 1])) {
        mended.add(typed.substr(place, 2), place);
        ++place;
      }
    } else if (in_string && letter == '\r') {
      if (!typed.substr(place).starts_with("\r\n")) mended.add("\\n", place);
    } else if (in_string && (letter == '\n' || letter == '\t')) {
      mended.add(letter == '\n' ? "\\n" : "\\t", place);
    } else {
      if (letter == '"') in_string = !in_string;
      mended.add(typed.substr(place, 1), place);
    }
  }
  mended.places.push_back(static_cast<uint32_t>(typed.size()));
  return mended;
}

}  // namespace

void refuse_deep_json(std::string_view text) {
  constexpr int deepest = 256;
  int depth = 0;
  bool in_string = false;
  for (size_t at = 0; at < text.size(); ++at) {
    const char letter = text[at];
    if (letter == '"') {
      in_string = !in_string;
    } else if (in_string) {
      if (letter == '\\') ++at;
    } else if (letter == ']' || letter == '}') {
      --depth;
    } else if ((letter == '[' || letter == '{') && ++depth > deepest) {
      throw std::invalid_argument(fmt::format("JSON may nest at most {} deep, and in line {} it goes deeper", deepest,
                                              std::ranges::count(text.substr(0, at), '\n') + 1));
    }
  }
}

void refuse_json(std::string_view text, size_t offset, rapidjson::ParseErrorCode code) {
  const std::string_view before = text.substr(0, offset);
  throw std::invalid_argument(fmt::format("invalid JSON at line {}, column {}: {}{}",
                                          std::ranges::count(before, '\n') + 1, before.size() - before.rfind('\n'),
                                          rapidjson::GetParseError_En(code),
                                          habit_at(before, text.substr(before.size()))));
}

rapidjson::Document parse_json(std::string_view text) {
  refuse_deep_json(text);
  rapidjson::Document document;
  document.Parse<strict | rapidjson::kParseFullPrecisionFlag>(text.data(), text.size());
  if (document.HasParseError()) refuse_json(text, document.GetErrorOffset(), document.GetParseError());
  return document;
}

rapidjson::Document parse_typed_json(std::string_view text) {
  refuse_deep_json(text);
  const Mended mended = mend_strings(text);
  rapidjson::Document document;
  document.Parse<strict | rapidjson::kParseNumbersAsStringsFlag>(mended.json.data(), mended.json.size());
  if (document.HasParseError()) refuse_json(text, mended.places[document.GetErrorOffset()], document.GetParseError());
  return document;
}

const rapidjson::Value& member_of(const rapidjson::Value& object, const char* name) {
  static const rapidjson::Value null;
  if (!object.IsObject()) return null;
  const auto found = object.FindMember(name);
  return found == object.MemberEnd() ? null : found->value;
}

}  // namespace graft::core
