// Kafka Connect's schemas, as the formats make and describe them.
#pragma once

#include <map>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "graft/arena.hpp"
#include "graft/outputs.hpp"
#include "plugins/support/schemas.hpp"
#include "scalars.hpp"

namespace graft::registry {

// Whoever walks a schema takes it for a tree. So a part that is recursive or vast stands as a struct without fields;
// a value of that part still has its own schema in full.
class SchemaMaker {
 public:
  explicit SchemaMaker(Arena arena) : arena_(arena) {}

  const Schema* make(Schema schema, std::span<const graft_field> fields = {});
  const Schema* optional(const Schema* schema);
  const Schema* with_default(const Schema* schema, const Value& fallback);

  const Schema* decimal(int64_t scale);
  static const Schema* of_time(uint32_t kind);

 private:
  struct Extent {
    size_t parts = 1;
    size_t height = 1;
  };

  const Schema* as_part(const Schema* part, Extent& whole);
  const Schema* variant(const Schema* original, const Schema& changed);

  Arena arena_;
  std::unordered_map<const Schema*, Extent> extents_;
};

// A null for each field.
std::span<Member> blank_members(const Schema& schema, Arena arena);

// The map that the schema's JSON holds as connect.parameters, if it is one of strings.
Value connect_parameters(const Value& json);

inline bool has_text_keys(const Schema& map) {
  return map.keys != nullptr && map.keys->type == GRAFT_SCHEMA_STRING && map.keys->optional == 0;
}

// Of Date, Time and Timestamp; its kind is GRAFT_NULL for any other name.
TimeUnit time_unit_of(std::string_view schema_name);

// The value's own, or else one for a scalar, or else null.
const Schema* schema_or_guess(const Value& value);

// Equal for equal schemas.
void append_fingerprint(std::string& out, const Schema* schema);

// Gives each different struct a name of its own.
class TypeNames {
 public:
  struct Named {
    std::string name;
    bool is_new;
  };

  // If `wanted` is another's, a number is added to it.
  Named name(const Schema& schema, const std::string& wanted);

 private:
  std::map<std::string, std::string> by_fingerprint_;
  std::map<std::string, int> uses_;
};

// A dotted name whose parts are all valid. Throws bad_record.
std::string valid_full_name(std::string_view name, bool may_scrub);

inline std::string_view last_part(std::string_view name) { return name.substr(name.rfind('.') + 1); }

// A JSON object that is being put together.
class JsonObject {
 public:
  explicit JsonObject(Arena arena) : arena_(arena), members_(arena) {}

  JsonObject& add(std::string_view name, const Value& value) {
    members_.push_back(member(arena_.copy(name), value));
    return *this;
  }
  JsonObject& add(std::string_view name, std::string_view content) {
    return add(name, make_string(arena_.copy(content)));
  }

  size_t size() const { return members_.size(); }
  Value value() const { return make_map(members_.span()); }

 private:
  Arena arena_;
  ArenaVector<Member> members_;
};

}  // namespace graft::registry
