// Says what the sink's scan should give for an element, for `graft verify`.
#pragma once

#include "connectors/neptune/mapping/mapping.hpp"
#include "graft/call.hpp"

namespace graft::gremlin {

class Inspector {
 public:
  static constexpr const char* name = "gremlin";
  static constexpr const char* doc = "Says how the sink gremlin stores an element.";

  Inspector(const Settings& settings, Host host);

  Change predict(Call call, const Change& change) const;

 private:
  neptune::Mapping mapping_;
};

}  // namespace graft::gremlin
