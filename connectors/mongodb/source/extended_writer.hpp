// BSON as values in the shape of Extended JSON.
#pragma once

#include <utility>

#include "bson.hpp"
#include "graft/arena.hpp"
#include "selection.hpp"

namespace graft::mongodb {

enum class Dialect : uint8_t { relaxed, canonical, legacy, simplified };

// Values point into the BSON and the arena. They may nest deeper than the host allows.
class ExtendedWriter {
 public:
  ExtendedWriter(Dialect dialect, const FieldFilter& filter, Arena arena)
      : dialect_(dialect), filter_(filter), arena_(arena) {}

  Value whole(const bson_iter_t& element) { return convert(element, nullptr, 1); }
  Value filtered(const bson_iter_t& document) { return convert(document, &filter_.paths, 1); }

  // The deepest document or array since the last call.
  int take_depth() { return std::exchange(deepest_, 0); }
  int64_t mended_strings() const { return mended_strings_; }

 private:
  Value convert(const bson_iter_t& element, const Paths* paths, int depth);
  Value container(const bson_iter_t& element, const Paths* paths, int depth);
  Value contents(bson_iter_t& each, bool is_array, const Paths* paths, int depth);
  Value rare(const bson_iter_t& element);
  Value real(double number) const;
  Value date(int64_t millis) const;
  Value binary(const bson_iter_t& element) const;
  Value object_id(const bson_oid_t& id) const;
  Value string(std::string_view bytes);
  Value tagged(std::string_view tag, const Value& value) const;
  Value tagged_unless_simplified(std::string_view tag, const Value& value) const;
  Value tagged_digits(std::string_view tag, int64_t number) const;
  Value pair(Member first, Member second) const { return make_map(arena_.array({first, second})); }

  Dialect dialect_;
  const FieldFilter& filter_;
  Arena arena_;
  std::vector<Member> open_;  // of the containers that are being read
  int deepest_ = 0;
  int64_t mended_strings_ = 0;
};

// JSON with the spaces that MongoDB's connector writes, so that a key keeps its bytes and so its partition.
void append_spaced_json(std::string& out, const Value& value);

}  // namespace graft::mongodb
