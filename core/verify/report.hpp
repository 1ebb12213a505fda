// Findings and totals, as lines for people or as one JSON document. Each is written as it comes.
#pragma once

#include <iosfwd>

#include "core/verify/comparison.hpp"

namespace graft::core {

class Report {
 public:
  Report(std::ostream& out, bool writes_json, int64_t most_listed);

  void add(const Finding& finding);
  void finish(const Totals& totals);

 private:
  std::ostream& out_;
  bool writes_json_;
  int64_t most_listed_;
  int64_t listed_ = 0;
};

}  // namespace graft::core
