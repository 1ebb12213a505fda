// The value of sasl.jaas.config: <login module> required name="value" ...;
#pragma once

#include "core/config/config.hpp"

namespace graft::core {

struct Login {
  std::string module;  // without its package
  Config options;
};

// Throws std::invalid_argument, which gives a place and never quotes the text.
Login parse_jaas(std::string_view text);

}  // namespace graft::core
