#include "core/preview/samples.hpp"

#include <fmt/format.h>
#include <yaml-cpp/binary.h>

#include "core/base/files.hpp"
#include "core/base/text.hpp"
#include "core/config/documents.hpp"

namespace graft::core::preview {
namespace {

const std::vector<std::string> parts{"value",     "key",       "topic",        "headers",
                                     "partition", "timestamp", "value_base64", "key_base64"};

// A slip in a record's parts must not make the whole of it a value, unseen.
bool has_parts(const Tree& tree) {
  if (tree.kind != Tree::map) return false;
  bool has_value = false;
  for (const Tree& member : tree.children) {
    if (!std::ranges::contains(parts, member.name) && !near_spelling(member.name, parts)) return false;
    has_value = has_value || lower(trim(member.name)) == "value" || member.name == "value_base64";
  }
  return has_value;
}

Payload payload_of(const Tree& tree) {
  if (tree.kind == Tree::null) return {};
  return tree.kind == Tree::string ? Payload{Payload::text, tree.text} : Payload{Payload::json, tree.json()};
}

Payload read_part(const Tree& record, const std::string& name) {
  const Tree* plain = record.find(name);
  const Tree* coded = record.find(name + "_base64");
  if (coded == nullptr) return plain != nullptr ? payload_of(*plain) : Payload();
  if (plain != nullptr) coded->refuse(fmt::format("give {0} or {0}_base64, not both", name));
  const std::vector<unsigned char> bytes = YAML::DecodeBase64(coded->scalar());
  if (YAML::EncodeBase64(bytes.data(), bytes.size()) != trim(coded->text)) {
    coded->refuse(coded->name + " is not base64 on one line, with its padding");
  }
  return {Payload::binary, {bytes.begin(), bytes.end()}};
}

int64_t read_number(const Tree* tree, int64_t most) {
  if (tree == nullptr) return 0;
  const int64_t number = parse_integer(trim(tree->scalar())).value_or(-1);
  if (number < 0 || number > most) tree->refuse(tree->name + " must be a whole number from 0 up");
  return number;
}

}  // namespace

SampleRecord read_sample(const Tree& tree) {
  if (!has_parts(tree)) return {.line = tree.line, .value = payload_of(tree)};
  try {
    tree.allow_only(parts);
    const Tree* topic = tree.find("topic");
    SampleRecord sample{tree.line,
                        std::string(topic != nullptr ? trim(topic->scalar()) : ""),
                        static_cast<int32_t>(read_number(tree.find("partition"), INT32_MAX)),
                        read_number(tree.find("timestamp"), INT64_MAX),
                        read_part(tree, "key"),
                        read_part(tree, "value")};
    if (const Tree* headers = tree.find("headers"); headers != nullptr && headers->kind != Tree::null) {
      if (headers->kind != Tree::map) headers->refuse("headers must be a map");
      for (const Tree& header : headers->children) sample.headers.emplace_back(header.name, payload_of(header));
    }
    return sample;
  } catch (const std::invalid_argument& error) {
    throw std::invalid_argument(
        fmt::format(R"({} (If the whole map is the message, write it as {{"value": {{…}}}}.))", error.what()));
  }
}

std::vector<SampleRecord> read_samples(std::string_view content, const std::filesystem::path& path) {
  const std::string_view text = typed_text(content);
  const Syntax syntax = syntax_of(text, path);
  std::vector<SampleRecord> samples;
  read_each(text, syntax, [&](const Tree& tree) {
    // Any text at all is a YAML scalar.
    if (syntax == Syntax::yaml && tree.kind == Tree::string) {
      tree.refuse("expected JSON lines, a JSON array or a YAML list of maps; write plain text as \"- value: text\"");
    }
    samples.push_back(read_sample(tree));
  });
  return samples;
}

std::vector<SampleRecord> read_sample_file(const std::filesystem::path& path, std::string_view topic) {
  constexpr size_t most_mebibytes = 256;
  try {
    std::vector<SampleRecord> samples =
        read_samples(read_file(path == "-" ? "/dev/stdin" : path, most_mebibytes), path);
    if (samples.empty()) throw std::invalid_argument("it holds no records");
    for (SampleRecord& sample : samples) {
      if (sample.topic.empty()) sample.topic = topic;
    }
    return samples;
  } catch (const std::invalid_argument& error) {
    throw std::invalid_argument(fmt::format("{}: {}", path.string(), error.what()));
  }
}

}  // namespace graft::core::preview
