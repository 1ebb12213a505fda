// How a record names its schema: before its body, or in a header.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace graft::registry {

// A magic byte and then 4 bytes of id, or 16 of GUID.
class SchemaId {
 public:
  // Nothing, as an empty view, unless the bytes start with an id.
  static std::string_view leading(std::string_view bytes);

  explicit SchemaId(std::string_view bytes) : bytes_(bytes) {}
  static SchemaId of_number(int64_t number);
  static SchemaId of_guid(std::string_view guid);  // not valid unless the text is a GUID

  bool is_valid() const { return !bytes_.empty() && leading(bytes_).size() == bytes_.size(); }
  bool is_guid() const { return bytes_.starts_with('\1'); }
  const std::string& bytes() const { return bytes_; }

  // The number, or the GUID with its dashes.
  std::string text() const;

 private:
  std::string bytes_;
};

// The way to a Protobuf message in its file, which follows the id. Takes it off the front. Throws Misfit.
std::vector<int64_t> take_indexes(std::string_view& bytes);
void append_indexes(std::string& out, const std::vector<int64_t>& indexes);

}  // namespace graft::registry
