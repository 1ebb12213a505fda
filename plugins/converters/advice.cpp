#include "advice.hpp"

#include <fmt/format.h>

#include <array>

#include "graft/abi.h"
#include "plugins/support/utf8.hpp"

namespace graft::converters {
namespace {

using namespace std::string_view_literals;

struct Signature {
  std::string_view start;
  std::string_view format;
};

constexpr std::array<Signature, 4> compressions{{
    {"\x1F\x8B", "gzip"},
    {"\x28\xB5\x2F\xFD", "zstd"},
    {"\x04\x22\x4D\x18", "LZ4"},
    {"\x82SNAPPY", "Snappy"},
}};

constexpr std::array<Signature, 3> framings{{
    {"\x03\x00"sv, "AWS Glue Schema Registry framing"},
    {"\x03\x05", "AWS Glue Schema Registry framing"},
    {"Obj\x01", "an Avro container file"},
}};

std::string binary_advice(std::string_view format, std::string_view role) {
  return fmt::format(
      ". The bytes look like {0}: set {1}.converter to a converter of that format, or to "
      "org.apache.kafka.connect.converters.ByteArrayConverter to pass them on unread",
      format, role);
}

std::string registry_advice(std::string_view bytes, std::string_view role) {
  uint32_t id = 0;
  for (const unsigned char byte : bytes.substr(1, 4)) id = (id << 8U) | byte;
  return fmt::format(
      ". The bytes look like Schema Registry framing (schema id {0}): set {1}.converter to {2}, and "
      "{1}.converter.schema.registry.url",
      id, role, bytes[5] == '{' ? "JsonSchemaConverter" : "AvroConverter or ProtobufConverter");
}

}  // namespace

std::string_view role_name(uint32_t role) {
  return role == GRAFT_ROLE_KEY ? "key" : role == GRAFT_ROLE_HEADER ? "header" : "value";
}

std::string advice_on(std::string_view bytes, uint32_t role_code) {
  const std::string_view role = role_name(role_code);
  // Ids are counted up from 1, and a number in Kafka's binary form starts with more zeros than they do.
  if (bytes.size() > 5 && bytes.starts_with("\0\0"sv) && bytes.substr(1, 4) != "\0\0\0\0"sv) {
    return registry_advice(bytes, role);
  }
  for (const auto& [start, format] : framings) {
    if (bytes.starts_with(start)) return binary_advice(format, role);
  }
  for (const auto& [start, format] : compressions) {
    if (!bytes.starts_with(start)) continue;
    return fmt::format(
        ". The bytes look compressed with {}: have the producer set compression.type and send them plain", format);
  }
  if (bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF")) {
    return fmt::format(
        ". The bytes look like UTF-16: set {0}.converter=org.apache.kafka.connect.storage.StringConverter and "
        "{0}.converter.converter.encoding=UTF-16",
        role);
  }
  const bool is_text = !bytes.contains('\0');
  if (is_text && !is_utf8(bytes)) {
    return fmt::format(
        ". The bytes are binary, or text in another encoding: set "
        "{0}.converter=org.apache.kafka.connect.converters.ByteArrayConverter, or StringConverter with "
        "{0}.converter.converter.encoding",
        role);
  }
  if (!is_text) return binary_advice("a binary format", role);
  const size_t first = bytes.find_first_not_of(" \t\r\n\xEF\xBB\xBF");
  if (first != std::string_view::npos && "{[\""sv.contains(bytes[first])) return "";
  return fmt::format(
      ". The bytes look like plain text: set {}.converter=org.apache.kafka.connect.storage.StringConverter", role);
}

}  // namespace graft::converters
