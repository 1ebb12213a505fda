// Sample records. Faults are std::invalid_argument, with the place.
#pragma once

#include <optional>

#include "core/preview/tree.hpp"

namespace graft::core::preview {

// A key, a value or a header.
struct Payload {
  enum Form : uint8_t { null, text, json, binary };
  Form form = null;
  std::string bytes;
};

struct SampleRecord {
  int line = 0;
  std::string topic;  // empty for the connector's first
  int32_t partition = 0;
  int64_t timestamp = 0;
  Payload key;
  Payload value;
  std::vector<std::pair<std::string, Payload>> headers;
};

// A map of `value` and no more than a record's other parts, or else the value itself.
SampleRecord read_sample(const Tree& tree);

// JSON lines, a JSON array or YAML. A path helps to tell which.
std::vector<SampleRecord> read_samples(std::string_view content, const std::filesystem::path& path = {});

// `-` is standard input. A file without records is refused. Those that name no topic get `topic`.
std::vector<SampleRecord> read_sample_file(const std::filesystem::path& path, std::string_view topic = {});

}  // namespace graft::core::preview
