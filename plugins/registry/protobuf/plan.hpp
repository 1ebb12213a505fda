// A Protobuf message and all that it holds, compiled. Nothing here needs libprotobuf.
#pragma once

#include <deque>

#include "plugins/registry/mapping/codec.hpp"
#include "plugins/registry/mapping/fields.hpp"

namespace graft::registry::protobuf {

// As descriptors number them.
enum class Type : uint8_t {
  float64 = 1,
  float32,
  int64,
  uint64,
  int32,
  fixed64,
  fixed32,
  boolean,
  string,
  group,
  message,
  bytes,
  uint32,
  enumeration,
  sfixed32,
  sfixed64,
  sint32,
  sint64,
};

enum class Wire : uint8_t { varint, fixed64, sized, group, end_of_group, fixed32 };

constexpr uint32_t tag_of(uint32_t number, Wire wire) { return (number << 3U) | static_cast<uint32_t>(wire); }

// What a message stands for. From timestamp on, it has at most four fields, which are numbered from 1.
enum class Form : uint8_t { plain, wrapper, timestamp, date, time_of_day, decimal };

inline constexpr std::string_view unknown_symbol = "UNKNOWN_ENUM_VALUE_";

struct Symbols {
  std::string_view name;
  FieldNames names;
  std::vector<int32_t> numbers;
  std::unordered_map<int32_t, std::string_view> by_number;
};

struct Message;

struct Oneof {
  size_t slot;                    // among the message's members
  std::span<const Member> blank;  // its branches
  const Schema* schema;           // null if the branches are members of the message, from `slot` on
};

struct Field {
  std::string_view name;
  uint32_t number;
  Type type;
  Wire wire;
  bool is_repeated;
  bool is_packed;
  bool is_required;
  bool has_presence;  // otherwise zero is left out
  bool is_map = false;
  size_t slot = 0;  // among the members of the message, or the branches of the oneof
  const Oneof* oneof = nullptr;
  const Message* message = nullptr;
  const Symbols* symbols = nullptr;  // null if an enum is read as a number
  const Schema* schema = nullptr;    // of one scalar
};

struct Message {
  std::string_view name;
  Form form = Form::plain;
  bool has_required = false;
  const Schema* schema = nullptr;
  std::span<const Member> blank;  // what no bytes mean
  std::vector<Field> fields;      // by number
  std::deque<Oneof> oneofs;
  FieldNames names;  // of the fields, and then of the oneofs

  const Field* field(uint64_t number) const {
    if (number - 1 < fields.size() && fields[number - 1].number == number) return &fields[number - 1];
    const auto found = std::ranges::lower_bound(fields, number, {}, &Field::number);
    return found != fields.end() && found->number == number ? &*found : nullptr;
  }
};

struct Mapping {
  bool flattens_unions = false;
  bool numbers_unions = true;
  bool reads_enums_as_numbers = false;
  bool has_wrappers = false;
  bool has_optionals = true;
  bool scrubs_names = false;
};

struct Plan {
  // The text is that of a .proto file, or its descriptor in base64. Throws bad_record.
  Plan(const SchemaSource& source, const MessageChoice& choice, Mapping mapping);

  ArenaStorage storage;
  std::deque<Message> messages;  // the first is the one chosen
  std::deque<Symbols> enums;
  std::vector<int64_t> indexes;
};

Value read(const Message& message, std::string_view bytes, Arena arena);
void write(const Message& message, const Value& value, std::string& out, Arena arena);

// A .proto file whose first message is for the Kafka Connect schema.
std::string describe(const Schema* schema, Mapping mapping);

// The text of a file that a registry lets schemas import without a reference, other than libprotobuf's own; or empty.
std::string built_in_file(std::string_view name);

}  // namespace graft::registry::protobuf
