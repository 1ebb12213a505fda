// Reads PackStream into values.
#pragma once

#include <string_view>

#include "graft/arena.hpp"

namespace graft::bolt {

// Graph elements arrive as maps whose `schema_name` is one of these. Bolt 4.4 has no element ids: they are null.
inline constexpr std::string_view node_schema = "bolt.Node";  // id, labels, properties, element_id
// id, start_id, end_id, type, properties, element_id, start_element_id, end_element_id
inline constexpr std::string_view relationship_schema = "bolt.Relationship";
inline constexpr std::string_view path_schema = "bolt.Path";  // nodes, relationships; both in the order walked

// Texts point into `packed`. Bytes that are not PackStream, or nest beyond GRAFT_MAX_DEPTH, are a fatal error.
class Reader {
 public:
  Reader(std::string_view packed, Arena arena) : rest_(packed), room_(packed.size()), arena_(arena) {}

  Value value() { return read(0); }

  // The start of a message: its tag. Its fields follow as values.
  uint8_t message_tag();
  bool is_at_end() const { return rest_.empty(); }

 private:
  Value read(int depth);
  std::span<const Value> read_items(size_t count, int depth);
  Value read_map(size_t count, int depth);
  std::string_view take(size_t count);
  uint64_t number(size_t width);

  std::string_view rest_;
  size_t room_;  // for values, each of which takes a byte: nested lists cannot all claim the same bytes
  Arena arena_;
};

}  // namespace graft::bolt
