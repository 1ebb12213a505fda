// The JSON of the REST API, of config files and of stored state.
#pragma once

#include <rapidjson/document.h>
#include <rapidjson/writer.h>

#include <concepts>
#include <string>
#include <string_view>

namespace graft::core {

// These throw std::invalid_argument, with the line and column.
rapidjson::Document parse_json(std::string_view text);
// For what people type. Numbers stay text, and a string may hold raw line ends and tabs, and a backslash before them
// or before a blank: that is how queries get pasted.
rapidjson::Document parse_typed_json(std::string_view text);

inline std::string_view string_of(const rapidjson::Value& string) {
  return {string.GetString(), string.GetStringLength()};
}

// Null when `object` is no object or lacks the member.
const rapidjson::Value& member_of(const rapidjson::Value& object, const char* name);

class JsonWriter {
 public:
  void value(std::string_view text) { writer_.String(text.empty() ? "" : text.data(), text.size()); }
  void value(std::same_as<bool> auto truth) { writer_.Bool(truth); }
  void value(std::signed_integral auto number) { writer_.Int64(number); }
  void value(std::floating_point auto number) { writer_.Double(number); }
  void null() { writer_.Null(); }
  void raw(std::string_view json) { writer_.RawValue(json.data(), json.size(), rapidjson::kObjectType); }

  // The value comes next.
  JsonWriter& key(std::string_view name) {
    value(name);
    return *this;
  }

  void object(const std::invocable auto& write_members) {
    writer_.StartObject();
    write_members();
    writer_.EndObject();
  }

  void array(const auto& items, const auto& write_item) {
    writer_.StartArray();
    for (const auto& item : items) write_item(item);
    writer_.EndArray();
  }

  void array(const auto& scalars) {
    array(scalars, [this](const auto& scalar) { value(scalar); });
  }

  void map(const auto& scalars_by_name) {
    object([&] {
      for (const auto& [name, scalar] : scalars_by_name) key(name).value(scalar);
    });
  }

  std::string text() const { return {buffer_.GetString(), buffer_.GetSize()}; }

 private:
  rapidjson::StringBuffer buffer_;
  rapidjson::Writer<rapidjson::StringBuffer> writer_{buffer_};
};

}  // namespace graft::core
