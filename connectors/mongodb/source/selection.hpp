// Which collections, changes and fields a source reads.
#pragma once

#include <functional>
#include <map>
#include <string>

#include "graft/options.hpp"

namespace graft::mongodb {

// Dotted paths as a tree. A path covers all that lies under it.
struct Paths {
  std::map<std::string, Paths, std::less<>> below;
  bool is_end = false;
};

struct FieldFilter {
  Paths paths;
  bool includes = false;  // otherwise the paths are left out

  explicit FieldFilter(const Settings& settings);
  FieldFilter() = default;
};

// It owns its texts, since the thread that reads may outlive the settings.
struct Selection {
  std::string database;    // empty for all
  std::string collection;  // empty for all
  // Regular expressions for database.collection, which RE2 and the server read alike. Empty if not set.
  std::string included;
  std::string excluded;
  std::string copied;
  // Members of the $changeStream stage, each before a comma.
  std::string stream_options;
  // Stages, each after a comma.
  std::string pipeline;
  std::string snapshot_pipeline;
  int64_t batch_size = 0;

  explicit Selection(const Settings& settings);

  // The stage that leaves out other collections' events, after a comma. May be empty.
  std::string namespace_stage() const;
  using Test = std::function<bool(std::string_view database, std::string_view collection)>;
  // Whether a collection is selected, and `narrower` is found in its namespace.
  Test test(const std::string& narrower = "") const;
  // Changes with the collections that a snapshot has.
  int64_t snapshot_print() const;
};

}  // namespace graft::mongodb
