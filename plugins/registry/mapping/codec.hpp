// What each of the registry's formats provides.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "graft/arena.hpp"

namespace graft::registry {

struct NamedText {
  std::string name;
  std::string text;
};

struct SchemaSource {
  std::string type;  // AVRO, JSON or PROTOBUF
  std::string text;
  std::vector<NamedText> references;  // direct and indirect, each after those that it needs
};

// Which message of a Protobuf file is meant: the one of this name, or else the one that the indexes lead to.
struct MessageChoice {
  std::vector<int64_t> indexes{0};
  std::string_view name;
};

// One schema, compiled. What does not fit it throws Misfit or bad_record.
class Codec {
 public:
  virtual ~Codec() = default;

  // The value points into the body, the arena and this codec.
  virtual Value read(std::string_view body, Arena arena) const = 0;
  virtual void write(const Value& value, std::string& out, Arena arena) const = 0;

  // Reads what another version of the schema wrote.
  virtual Value read_evolved(const Codec& /*writer*/, std::string_view body, Arena arena) const {
    return read(body, arena);
  }

  std::string record_name;       // empty unless the schema is a record with a name
  std::vector<int64_t> indexes;  // of a Protobuf message
};

// Both functions throw bad_record.
class Format {
 public:
  virtual ~Format() = default;

  // As the registry names it.
  virtual std::string_view type() const = 0;
  virtual std::unique_ptr<Codec> compile(const SchemaSource& source, const MessageChoice& choice) const = 0;

  // The text to register for a Kafka Connect schema, or for values that have none.
  virtual std::string describe(const Schema* schema) const = 0;
};

}  // namespace graft::registry
