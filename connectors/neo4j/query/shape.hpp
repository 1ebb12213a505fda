// The type that a column has had so far, so that rows with nulls and absent keys share one schema.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "graft/arena.hpp"

namespace graft::neo4j {

// Takes lists and maps without a schema, nulls, and leaves, which are values with a schema that lives for ever.
class Shape {
 public:
  // As the schema of a map: it is a struct, whatever it holds.
  static constexpr Schema always_struct{.type = GRAFT_SCHEMA_STRUCT};

  // False if the value is of another type. The shape may then have grown, but still fits all that it did before.
  // Adds the number of new fields to `growth`.
  bool widen(const Value& value, size_t& growth);

  // Gives the schema: null while nothing but nulls was seen. Valid until the shape changes. `empty_list` is what stands
  // for a list without a type; maps of one type of leaf stay maps if `keeps_maps`.
  const Schema* settle(const Value& empty_list, bool keeps_maps, Arena arena);

  // After `settle`, for a value that has widened the shape: gives it its schemas, and its structs all their fields.
  Value fit(const Value& value, const Value& empty_list, Arena arena) const;

 private:
  enum class Kind : uint8_t { unknown, leaf, list, map };

  bool is_untyped_list() const { return kind_ == Kind::list && !has_items_; }
  size_t place_of(std::string_view name, size_t guess) const;
  const Schema* settle_map(const Value& empty_list, bool keeps_maps, Arena arena);

  Kind kind_ = Kind::unknown;
  bool is_struct_ = false;
  bool has_items_ = false;
  const Schema* schema_ = nullptr;
  uint32_t field_ = 0;  // its place in the schema of the struct that holds it
  // A list's items, or a map's fields.
  std::vector<Shape> parts_;
  std::vector<std::string> names_;
  std::map<std::string, size_t, std::less<>> places_;
};

}  // namespace graft::neo4j
