// Users' own tests of a connector: sample records, and what must come of them. Faults are std::invalid_argument.
#pragma once

#include "core/preview/preview.hpp"

namespace graft::core::checks {

struct ExpectedBad {
  size_t record = 0;
  std::string stage;
  std::string cause;  // a part of it
};

struct Case {
  std::string name;
  int line = 0;
  Config config;  // over the connector file's
  std::vector<preview::SampleRecord> records;
  std::optional<std::vector<std::string>> graph;
  std::vector<ExpectedBad> bad;
  std::vector<std::string> sends;  // parts of the statements, or of a source's messages
};

struct CaseFile {
  std::vector<std::string> config_files;  // a worker's and a connector's, where they are named
  std::vector<Case> cases;
};

CaseFile read_case_file(const std::filesystem::path& path);

// A line for each thing that is missing (-) or unexpected (+).
std::vector<std::string> differences(const Case& expected, const preview::Outcome& outcome);

}  // namespace graft::core::checks
