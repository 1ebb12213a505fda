// Gives each topic the one way of writing that the config names for it.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "graft/options.hpp"
#include "graft/outputs.hpp"

namespace graft::neo4j {

// An option of a decoder, and the user's key that it comes from, if any.
struct NativeOption {
  std::string_view name;
  std::string_view value;
  std::string_view origin;
};

using NativeOptions = std::vector<NativeOption>;

class Strategies {
 public:
  // `values` are the options of `ValueReader`, which templates and every decoder get.
  Strategies(const Settings& own, const Settings& common, Translation& native, NativeOptions values);

  // From keys that are `prefix` and a topic.
  void add_templates(std::string_view prefix);
  void add_patterns(std::string_view prefix, const NativeOptions& options);

  // From a key that lists topics.
  void add_listed(std::string_view key, std::string_view decoder, const NativeOptions& options);

  // Complains of listed topics without a strategy. `others` names the keys that are not for templates.
  void finish(std::string_view template_prefix, std::string_view others);

 private:
  bool assign(std::string_view topic, std::string_view key);
  void set_decoder(std::string_view topic, std::string_view key, std::string_view decoder, NativeOptions options);

  const Settings& own_;
  Translation& native_;
  NativeOptions values_;
  std::vector<std::string_view> listed_;
  bool knows_topics_;  // false when a pattern or a transform decides which topics arrive
  std::map<std::string_view, std::string_view> key_by_topic_;
};

}  // namespace graft::neo4j
