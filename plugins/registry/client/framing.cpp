#include "framing.hpp"

#include <fmt/format.h>

#include "plugins/registry/mapping/wire.hpp"

namespace graft::registry {

std::string_view SchemaId::leading(std::string_view bytes) {
  const size_t size = bytes.starts_with('\0') ? 5 : bytes.starts_with('\1') ? 17 : 0;
  return bytes.substr(0, size <= bytes.size() ? size : 0);
}

SchemaId SchemaId::of_number(int64_t number) {
  std::string bytes(1, '\0');
  Appender(bytes).fixed(std::byteswap(static_cast<uint32_t>(number)));
  return SchemaId(bytes);
}

SchemaId SchemaId::of_guid(std::string_view guid) {
  std::string digits(guid);
  std::erase(digits, '-');
  std::string bytes(1, '\1');
  for (size_t at = 0; at + 2 <= digits.size(); at += 2) {
    uint8_t byte = 0;
    if (std::from_chars(&digits[at], &digits[at + 2], byte, 16).ptr != &digits[at + 2]) return SchemaId("");
    bytes += static_cast<char>(byte);
  }
  return SchemaId(bytes);
}

std::string SchemaId::text() const {
  const std::string_view content = std::string_view(bytes_).substr(1);
  if (!is_guid()) return std::to_string(std::byteswap(Cursor(content).fixed<int32_t>()));
  std::string guid;
  for (const char byte : content) guid += fmt::format("{:02x}", static_cast<uint8_t>(byte));
  for (const size_t dash : {8, 13, 18, 23}) guid.insert(dash, 1, '-');
  return guid;
}

std::vector<int64_t> take_indexes(std::string_view& bytes) {
  Cursor in(bytes);
  const int64_t count = in.signed_varint();
  if (count < 0 || count > GRAFT_MAX_DEPTH) refuse("the count of its message indexes is out of range");
  std::vector<int64_t> indexes(count);
  for (int64_t& index : indexes) index = in.signed_varint();
  bytes = in.rest();
  return count == 0 ? std::vector<int64_t>{0} : indexes;
}

void append_indexes(std::string& out, const std::vector<int64_t>& indexes) {
  if (indexes.empty()) return;
  if (indexes != std::vector<int64_t>{0}) append_varint(out, zigzag(std::ssize(indexes)));
  for (const int64_t index : indexes) append_varint(out, zigzag(index));
}

}  // namespace graft::registry
