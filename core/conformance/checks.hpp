// The checks that run a plugin.
#pragma once

#include "core/conformance/subject.hpp"

namespace graft::core::conformance {

struct Check {
  std::string_view name;
  std::function<void(Subject&)> run;
};

// Of converters, transforms, predicates and decoders; none for other kinds.
std::vector<Check> stage_checks(const Plugin& plugin);
std::vector<Check> sink_checks(const Plugin& plugin);

}  // namespace graft::core::conformance
